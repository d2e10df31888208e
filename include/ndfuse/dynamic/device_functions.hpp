// The functions of DArrays on a device. There a kernel is compiled from a whole formula's type, so
// each dtype goes through the typed function.
#pragma once

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>
#include <ndfuse/ops/nn/normalization.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The array as elements of T, which its dtype promotes to. It is a copy only if the dtypes differ.
template <class T, class P>
NDArray<T, DDim, P> widened(const char* operation, const DArray& array) {
  const P place = typed_place<P>(operation, array.place());
  return with_element_type(array.dtype(), [&]<class From>() -> NDArray<T, DDim, P> {
    if constexpr (keeps_bits(dtype_of<From>, dtype_of<T>)) {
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
template <class T, class P, class Function, class... Xs>
DArray evaluate_as(const char* operation, Function function, const Xs&... operands) {
  const auto run = [&]<class Input>() {
    return ndfuse::eval(function(widened<Input, P>(operation, operands)...));
  };
  if constexpr (Half<T>) {
    if (((operands.dtype() != dtype_of<T>) || ...)) {
      return copy_as<T>(run.template operator()<float>());
    }
  }
  return run.template operator()<T>();
}

// The functions below are named types, not lambdas, so that all calls share one instantiation.

// Signed and unsigned sums have the same bits, and so one kernel.
struct TypedAdd {
  template <class T, class P>
  auto operator()(const NDArray<T, DDim, P>& a, const NDArray<T, DDim, P>& b) const {
    if constexpr (std::signed_integral<T>) {
      const auto sum = ndfuse::eval(
          ndfuse::add(typed_as<bits_t<T>>(a, a.place()), typed_as<bits_t<T>>(b, b.place())));
      return typed_as<T>(sum, sum.place());
    } else {
      return ndfuse::add(a, b);
    }
  }
};

struct TypedNormalize {
  NormalizeOptions options;

  template <class X>
  auto operator()(const X& x) const {
    return ndfuse::normalize(x, options);
  }
};

struct TypedLayerNorm {
  LayerNormOptions options;

  template <class... Xs>
  auto operator()(const Xs&... operands) const {
    return layer_norm_of(options, operands...);
  }
};

// In both functions below, `dtype` is that of the result.

template <class P>
DArray add_on_device(DType dtype, const DArray& a, const DArray& b) {
  return with_element_type(dtype,
                           [&]<class T>() { return evaluate_as<T, P>("add", TypedAdd{}, a, b); });
}

template <class P, class Function, class... Xs>
DArray norm_on_device(const char* operation, DType dtype, Function function,
                      const Xs&... operands) {
  switch (dtype) {
    case DType::float16:
      return evaluate_as<float16, P>(operation, function, operands...);
    case DType::bfloat16:
      return evaluate_as<bfloat16, P>(operation, function, operands...);
    case DType::float32:
      return evaluate_as<float, P>(operation, function, operands...);
    default:
      return evaluate_as<double, P>(operation, function, operands...);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
