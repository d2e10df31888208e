// The parts of complex numbers. Each function takes real numbers too.
#pragma once

#include <utility>

#include <ndfuse/functors/complex.hpp>
#include <ndfuse/ops/elementwise/elementwise.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <template <class> class Part, class X>
auto part_of(const char* operation, X&& z) {
  return apply_call<value_of<X>>(operation, Part<part_t<value_of<X>>>{}, std::forward<X>(z));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

NDFUSE_UNARY_FUNCTION(conj, Conjugate)

template <Expression X>
auto abs(X&& x) {
  if constexpr (detail::ComplexNumber<detail::value_of<X>>) {
    return detail::part_of<detail::math::Modulus>("abs", std::forward<X>(x));
  } else {
    return detail::apply_op<detail::math::Absolute>("abs", std::forward<X>(x));
  }
}

template <detail::VecOrMat X>
NDFUSE_FN auto abs(const X& x) {
  return detail::each_component<detail::math::Absolute>("abs", x);
}

template <Expression X>
auto real(X&& x) {
  detail::require_numbers<detail::value_of<X>>();
  return ndfuse::cast<detail::part_t<detail::value_of<X>>>(std::forward<X>(x));
}

template <Expression X>
auto imag([[maybe_unused]] X&& x) {
  detail::require_numbers<detail::value_of<X>>();
  using T = detail::value_of<X>;
  if constexpr (detail::ComplexNumber<T>) {
    return detail::part_of<detail::math::ImaginaryPart>("imag", std::forward<X>(x));
  } else {
    return detail::broadcast_lazy("imag", detail::make_constant(T{}), x);
  }
}

/// The phase angle, from -pi to pi.
template <Expression X>
auto angle(const X& x) {
  return ndfuse::atan2(ndfuse::imag(x), ndfuse::real(x));
}

/// Complex numbers from their real and imaginary parts.
template <class A, class B>
  requires detail::ExpressionArguments<A, B>
auto make_complex(A&& re, B&& im) {
  using T = detail::compute_t<detail::real_t<detail::common_t<A, B>>>;
  return detail::apply_call<T>("make_complex", detail::math::FromParts<T>{}, std::forward<A>(re),
                               std::forward<B>(im));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
