// The functions that take a DArray directly. They run at once, and give what the typed function
// would. Each is a template, so only a file that calls it compiles it for every dtype.
#pragma once

#include <concepts>
#include <initializer_list>

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>
#include <ndfuse/ops/nn/normalization.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X>
concept Dynamic = std::same_as<X, DArray>;

// Arrays and expressions, with at least one DArray.
template <class... Xs>
concept DynamicOperands = ((Dynamic<Xs> || Expression<Xs>) && ...) && (Dynamic<Xs> || ...);

// The dtype that arithmetic on the arrays gives, promoting from the left as typed operands do.
template <Dynamic X, Dynamic... Rest>
DType common_dtype(const X& first, const Rest&... rest) {
  DType common = first.dtype();
  for (const DType next : std::initializer_list<DType>{rest.dtype()...}) {
    common = with_element_type(common, [&]<class A>() {
      // nvcc warns about this lambda if it has no capture.
      return with_element_type(next, [&]<class B>() { return dtype_of<promote_t<A, B>>; });
    });
  }
  return common;
}

// The array as elements of T, which its dtype promotes to. It is a copy only if the dtypes differ.
template <class T, class P>
NDArray<T, DDim, P> widened(const char* operation, const DArray& array) {
  const P place = typed_place<P>(operation, array.place());
  return with_element_type(array.dtype(), [&]<class From>() -> NDArray<T, DDim, P> {
    if constexpr (std::same_as<From, T>) {
      return typed_as<T>(array, place);
    } else if constexpr (std::same_as<promote_t<From, T>, T>) {
      return copy_as<T>(typed_as<From>(array, place));
    } else {
      fail<TypeError>(operation, ": ", dtype_name<From>(), " does not promote to ",
                      dtype_name<T>());
    }
  });
}

// Evaluates the function of the operands, for a result of type T. Operands of other types are
// converted to the type of T's arithmetic, so that a 16-bit result is rounded only once.
template <class T, class Function, class... Rest>
DArray evaluate_as(const char* operation, Function function, const DArray& first,
                   const Rest&... rest) {
  return with_place(operation, first.place(), [&]<class P>(const P& /*place*/) -> DArray {
    const auto run = [&]<class Input>() {
      return ndfuse::eval(
          function(widened<Input, P>(operation, first), widened<Input, P>(operation, rest)...));
    };
    if constexpr (Half<T>) {
      if (first.dtype() != dtype_of<T> || ((rest.dtype() != dtype_of<T>) || ...)) {
        return copy_as<T>(run.template operator()<float>());
      }
    }
    return run.template operator()<T>();
  });
}

template <class Function, class... Xs>
DArray dynamic_map(const char* operation, Function function, const Xs&... operands) {
  return with_element_type(common_dtype(operands...), [&]<class T>() {
    return evaluate_as<T>(operation, function, operands...);
  });
}

template <class Function, class... Xs>
DArray dynamic_norm(const char* operation, Function function, const Xs&... operands) {
  return with_element_type(common_dtype(operands...), [&]<class T>() -> DArray {
    if constexpr (ComplexNumber<T>) {
      fail<TypeError>(operation, ": it takes real numbers, not ", dtype_name<T>());
    } else {
      return evaluate_as<real_t<T>>(operation, function, operands...);
    }
  });
}

// Named types, so that every call shares one instantiation.
struct DynamicAdd {
  template <class X>
  auto operator()(const X& a, const X& b) const {
    return ndfuse::add(a, b);
  }
};

struct DynamicLayerNorm {
  LayerNormOptions options;

  template <class... Xs>
  auto operator()(const Xs&... operands) const {
    return layer_norm_of(options, operands...);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

template <class A, class B>
  requires detail::DynamicOperands<A, B>
[[nodiscard]] DArray add(const A& a, const B& b) {
  return detail::dynamic_map("add", detail::DynamicAdd{}, DArray(a), DArray(b));
}

template <detail::Dynamic A, detail::Scalar S>
[[nodiscard]] DArray add(const A& a, S scalar) {
  return detail::with_typed("add", a,
                            [&](const auto& typed) { return DArray(ndfuse::add(typed, scalar)); });
}

template <detail::Scalar S, detail::Dynamic B>
[[nodiscard]] DArray add(S scalar, const B& b) {
  return ndfuse::add(b, scalar);
}

template <class A, class B>
  requires(detail::Dynamic<A> || detail::Dynamic<B>) &&
          requires(const A& a, const B& b) { ndfuse::add(a, b); }
[[nodiscard]] DArray operator+(const A& a, const B& b) {
  return ndfuse::add(a, b);
}

template <detail::Dynamic X>
[[nodiscard]] DArray normalize(const X& x, const NormalizeOptions& options = {}) {
  return detail::dynamic_norm(
      "normalize", [&](const auto& typed) { return ndfuse::normalize(typed, options); }, x);
}

template <detail::Dynamic X>
[[nodiscard]] DArray layer_norm(const X& x, const LayerNormOptions& options = {}) {
  return detail::dynamic_norm("layer_norm", detail::DynamicLayerNorm{options}, x);
}

template <class X, class Weight>
  requires detail::DynamicOperands<X, Weight>
[[nodiscard]] DArray layer_norm(const X& x, const Weight& weight,
                                const LayerNormOptions& options = {}) {
  return detail::dynamic_norm("layer_norm", detail::DynamicLayerNorm{options}, DArray(x),
                              DArray(weight));
}

template <class X, class Weight, class Bias>
  requires detail::DynamicOperands<X, Weight, Bias>
[[nodiscard]] DArray layer_norm(const X& x, const Weight& weight, const Bias& bias,
                                const LayerNormOptions& options = {}) {
  return detail::dynamic_norm("layer_norm", detail::DynamicLayerNorm{options}, DArray(x),
                              DArray(weight), DArray(bias));
}

}  // namespace ndfuse::inline NDFUSE_BUILD
