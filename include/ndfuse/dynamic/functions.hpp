// The functions that take a DArray directly. They run at once, and give what the typed function
// would. Each is a template, so only a file that calls it compiles its tables.
#pragma once

#include <concepts>

#include <ndfuse/dynamic/device_functions.hpp>
#include <ndfuse/dynamic/host_functions.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X>
concept Dynamic = std::same_as<X, DArray>;

// Arrays and expressions, with at least one DArray.
template <class... Xs>
concept DynamicOperands = ((Dynamic<Xs> || Expression<Xs>) && ...) && (Dynamic<Xs> || ...);

// The conversions that the functions below need. `Caller` is any type, and delays them until a use.
template <class Caller>
using promotions_t = compiled_set_t<Promotions<Caller>>;

// An operand as a DArray, with no copy of one that is.
template <class X>
decltype(auto) as_dynamic(const X& x) {
  if constexpr (Dynamic<X>) {
    return x;
  } else {
    return DArray(x);
  }
}

template <Dynamic X>
DArray dynamic_add(const X& a, const X& b) {
  return with_place("add", a.place(), [&]<class P>(const P& /*place*/) {
    if constexpr (std::same_as<P, Cpu>) {
      return add_on_host<promotions_t<X>>(a, b);
    } else {
      return add_on_device<P>(common_dtype(a, b), a, b);
    }
  });
}

template <Dynamic X, class... Parameters>
DArray dynamic_layer_norm(const LayerNormOptions& options, const X& x,
                          const Parameters&... parameters) {
  constexpr const char* name = "layer_norm";
  return with_place(name, x.place(), [&]<class P>(const P& /*place*/) {
    if constexpr (std::same_as<P, Cpu>) {
      return layer_norm_on_host<promotions_t<X>>(options, x, parameters...);
    } else {
      return norm_on_device<P>(name, norm_dtype(name, x, parameters...), TypedLayerNorm{options}, x,
                               parameters...);
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

template <class A, class B>
  requires detail::DynamicOperands<A, B>
[[nodiscard]] DArray add(const A& a, const B& b) {
  return detail::dynamic_add(detail::as_dynamic(a), detail::as_dynamic(b));
}

template <detail::Dynamic A, detail::Scalar S>
[[nodiscard]] DArray add(const A& a, S scalar) {
  return detail::with_place("add", a.place(), [&]<class P>([[maybe_unused]] const P& place) {
    return detail::with_element_type(a.dtype(), [&]<class T>() -> DArray {
      if constexpr (std::same_as<P, Cpu>) {
        using Result = detail::promote_scalar_t<T, S>;
        const auto value = detail::convert_scalar<detail::compute_t<Result>>("add", scalar);
        return detail::add_value_on_host<detail::promotions_t<A>>(a, &value, dtype_of<Result>);
      } else {
        return ndfuse::add(detail::typed_as<T>(a, place), scalar);
      }
    });
  });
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
  return detail::with_place("normalize", x.place(), [&]<class P>(const P& /*place*/) {
    if constexpr (std::same_as<P, Cpu>) {
      return detail::normalize_on_host<detail::promotions_t<X>>(x, options);
    } else {
      return detail::norm_on_device<P>("normalize", detail::norm_dtype("normalize", x),
                                       detail::TypedNormalize{options}, x);
    }
  });
}

template <detail::Dynamic X>
[[nodiscard]] DArray layer_norm(const X& x, const LayerNormOptions& options = {}) {
  return detail::dynamic_layer_norm(options, x);
}

template <class X, class Weight>
  requires detail::DynamicOperands<X, Weight>
[[nodiscard]] DArray layer_norm(const X& x, const Weight& weight,
                                const LayerNormOptions& options = {}) {
  return detail::dynamic_layer_norm(options, detail::as_dynamic(x), detail::as_dynamic(weight));
}

template <class X, class Weight, class Bias>
  requires detail::DynamicOperands<X, Weight, Bias>
[[nodiscard]] DArray layer_norm(const X& x, const Weight& weight, const Bias& bias,
                                const LayerNormOptions& options = {}) {
  return detail::dynamic_layer_norm(options, detail::as_dynamic(x), detail::as_dynamic(weight),
                                    detail::as_dynamic(bias));
}

}  // namespace ndfuse::inline NDFUSE_BUILD
