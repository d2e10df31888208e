// Arithmetic and elementwise functions. All are lazy.
#pragma once

#include <utility>

#include <ndfuse/functors/bitwise.hpp>
#include <ndfuse/functors/elementwise.hpp>
#include <ndfuse/functors/math/activations.hpp>
#include <ndfuse/functors/math/logarithm.hpp>
#include <ndfuse/functors/math/power.hpp>
#include <ndfuse/functors/math/rounding.hpp>
#include <ndfuse/functors/math/trigonometric.hpp>
#include <ndfuse/functors/multiply_add.hpp>
#include <ndfuse/ops/common/apply.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Applies the upper or the lower limit of clip(). An integer limit need not fit the element type if
// it has no effect, as in `clip(u8, -5, 300)`.
template <bool Upper, class X, class Limit>
auto clip_one_side(X&& x, [[maybe_unused]] Limit&& limit) {
  using T = value_of<X>;
  if constexpr (std::convertible_to<Limit, None>) {
    return apply_op<math::Positive>("clip", std::forward<X>(x));
  } else if constexpr (Integer<T> && Integer<std::remove_cvref_t<Limit>> &&
                       !std::same_as<std::remove_cvref_t<Limit>, T>) {
    const bool idle = side_of_range<T>(limit) == (Upper ? 1 : -1);
    const T widest = Upper ? largest<T> : lowest<T>;
    return clip_one_side<Upper>(std::forward<X>(x),
                                idle ? widest : convert_scalar<T>("clip", limit));
  } else if constexpr (Upper) {
    return apply_op<math::Minimum>("clip", std::forward<X>(x), std::forward<Limit>(limit));
  } else {
    return apply_op<math::Maximum>("clip", std::forward<X>(x), std::forward<Limit>(limit));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

NDFUSE_BINARY_OPERATOR(add, +, Add)
NDFUSE_BINARY_OPERATOR(subtract, -, Subtract)
NDFUSE_BINARY_OPERATOR(multiply, *, Multiply)
/// True division: integers give a floating result.
NDFUSE_BINARY_OPERATOR(divide, /, Divide)
/// Python's `//` and `%`. An integer divisor of 0 gives 0.
NDFUSE_BINARY_FUNCTION(floor_divide, FloorDivide)
NDFUSE_BINARY_OPERATOR(remainder, %, Remainder)

NDFUSE_BINARY_OPERATOR(bitwise_and, &, BitwiseAnd)
NDFUSE_BINARY_OPERATOR(bitwise_or, |, BitwiseOr)
NDFUSE_BINARY_OPERATOR(bitwise_xor, ^, BitwiseXor)
NDFUSE_BINARY_OPERATOR(bitwise_left_shift, <<, LeftShift)
NDFUSE_BINARY_OPERATOR(bitwise_right_shift, >>, RightShift)
NDFUSE_UNARY_FUNCTION(bitwise_invert, BitwiseInvert)
NDFUSE_UNARY_OPERATOR(bitwise_invert, ~)

/// A NaN in either operand gives NaN.
NDFUSE_BINARY_FUNCTION(maximum, Maximum)
NDFUSE_BINARY_FUNCTION(minimum, Minimum)

NDFUSE_UNARY_FUNCTION(negative, Negative)
NDFUSE_UNARY_OPERATOR(negative, -)
NDFUSE_UNARY_FUNCTION(positive, Positive)
NDFUSE_UNARY_OPERATOR(positive, +)
NDFUSE_UNARY_FUNCTION(sign, Sign)
NDFUSE_BINARY_FUNCTION(copysign, CopySign)

NDFUSE_UNARY_FUNCTION(floor, Floor)
NDFUSE_UNARY_FUNCTION(ceil, Ceil)
NDFUSE_UNARY_FUNCTION(trunc, Trunc)
/// A tie goes to the even number.
NDFUSE_UNARY_FUNCTION(round, Round)

NDFUSE_UNARY_FUNCTION(square, Square)
NDFUSE_UNARY_FUNCTION(reciprocal, Reciprocal)
NDFUSE_UNARY_FUNCTION(sqrt, Sqrt)
NDFUSE_UNARY_FUNCTION(rsqrt, Rsqrt)
NDFUSE_UNARY_FUNCTION(cbrt, Cbrt)
NDFUSE_BINARY_FUNCTION(pow, Power)
NDFUSE_BINARY_FUNCTION(hypot, Hypot)

NDFUSE_UNARY_FUNCTION(exp, Exp)
NDFUSE_UNARY_FUNCTION(exp2, Exp2)
NDFUSE_UNARY_FUNCTION(expm1, Expm1)
NDFUSE_UNARY_FUNCTION(log, Log)
NDFUSE_UNARY_FUNCTION(log2, Log2)
NDFUSE_UNARY_FUNCTION(log10, Log10)
NDFUSE_UNARY_FUNCTION(log1p, Log1p)
NDFUSE_BINARY_FUNCTION(logaddexp, LogAddExp)

NDFUSE_UNARY_FUNCTION(sin, Sin)
NDFUSE_UNARY_FUNCTION(cos, Cos)
NDFUSE_UNARY_FUNCTION(tan, Tan)
NDFUSE_UNARY_FUNCTION(asin, Asin)
NDFUSE_UNARY_FUNCTION(acos, Acos)
NDFUSE_UNARY_FUNCTION(atan, Atan)
NDFUSE_BINARY_FUNCTION(atan2, Atan2)
NDFUSE_UNARY_FUNCTION(sinh, Sinh)
NDFUSE_UNARY_FUNCTION(cosh, Cosh)
NDFUSE_UNARY_FUNCTION(tanh, Tanh)
NDFUSE_UNARY_FUNCTION(asinh, Asinh)
NDFUSE_UNARY_FUNCTION(acosh, Acosh)
NDFUSE_UNARY_FUNCTION(atanh, Atanh)

NDFUSE_UNARY_FUNCTION(relu, Relu)
NDFUSE_UNARY_FUNCTION(sigmoid, Sigmoid)
NDFUSE_UNARY_FUNCTION(silu, Silu)
NDFUSE_UNARY_FUNCTION(erf, Erf)
NDFUSE_UNARY_FUNCTION(gelu, Gelu)
NDFUSE_UNARY_FUNCTION(gelu_tanh, GeluTanh)

/// `a * b + c`, with one rounding for real numbers where the operators have two.
template <class A, class B, class C>
  requires detail::ExpressionArguments<A, B, C>
auto fma(A&& a, B&& b, C&& c) {
  return detail::apply_op<detail::math::FusedMultiplyAdd>("fma", std::forward<A>(a),
                                                          std::forward<B>(b), std::forward<C>(c));
}

template <class A, class B, class C>
  requires detail::ComponentValues<A, B, C>
NDFUSE_FN auto fma(const A& a, const B& b, const C& c) {
  return detail::each_component<detail::math::FusedMultiplyAdd>("fma", a, b, c);
}

/// The next number after `from` in the direction of `toward`.
template <class A, class B>
  requires detail::ExpressionArguments<A, B>
auto nextafter(A&& from, B&& toward) {
  using T = detail::real_t<detail::common_t<A, B>>;
  return detail::apply_call<T>("nextafter", detail::math::NextAfter<T>{}, std::forward<A>(from),
                               std::forward<B>(toward));
}

/// `minimum(maximum(x, low), high)`. Either limit may be `nd::none`.
template <Expression X, class Low, class High>
auto clip(X&& x, Low&& low, High&& high) {
  return detail::clip_one_side<true>(
      detail::clip_one_side<false>(std::forward<X>(x), std::forward<Low>(low)),
      std::forward<High>(high));
}

template <detail::VecOrMat X, class Low, class High>
  requires detail::ComponentValues<X, Low, High>
[[nodiscard]] NDFUSE_FN auto clip(const X& x, const Low& low, const High& high) {
  return ndfuse::minimum(ndfuse::maximum(x, low), high);
}

/// Converts each element to `T`. A float goes to an integer by rounding toward zero; one out of
/// range saturates, and NaN gives 0. An integer wraps around. Anything but zero is `true`.
/// A complex number loses its imaginary part. For Vec and Mat, `T` is the type of the components.
template <detail::Element T, Expression X>
auto cast(X&& x) {
  if constexpr (detail::HasComponents<X>) {
    return detail::componentwise(
        "cast", []<class Y>(Y&& part) { return ndfuse::cast<T>(std::forward<Y>(part)); },
        std::forward<X>(x));
  } else if constexpr (detail::is_narrowed<std::remove_cvref_t<X>> &&
                       std::same_as<detail::value_of<X>, T>) {
    // Later arithmetic may skip the rounding of a 16-bit expression, so make it an explicit
    // conversion, which is never skipped.
    return detail::broadcast_lazy(
        "cast", detail::convert_node<T>(detail::to_input<float>("cast", std::forward<X>(x))), x);
  } else {
    return detail::broadcast_lazy("cast", detail::to_node<T>("cast", std::forward<X>(x)), x);
  }
}

template <detail::Element T, detail::VecOrMat X>
[[nodiscard]] NDFUSE_FN detail::with_components_t<X, T> cast(const X& x) {
  detail::with_components_t<X, T> result;
  for (int index = 0; index < detail::component_count<X>; ++index) {
    detail::component(result, index) = static_cast<T>(detail::component_as<T>("cast", x, index));
  }
  return result;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
