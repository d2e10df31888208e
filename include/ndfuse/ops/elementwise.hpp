// Arithmetic and elementwise functions. All are lazy.
#pragma once

#include <utility>

#include <ndfuse/math/elementwise.hpp>
#include <ndfuse/ops/apply.hpp>

namespace ndfuse::inline NDFUSE_BUILD {

NDFUSE_BINARY_OPERATOR(add, +, Add)
NDFUSE_BINARY_OPERATOR(subtract, -, Subtract)
NDFUSE_BINARY_OPERATOR(multiply, *, Multiply)
/// True division: integers give a floating result.
NDFUSE_BINARY_OPERATOR(divide, /, Divide)

/// A NaN in either operand gives NaN.
NDFUSE_BINARY_FUNCTION(maximum, Maximum)
NDFUSE_BINARY_FUNCTION(minimum, Minimum)

NDFUSE_UNARY_FUNCTION(negative, Negative)
NDFUSE_UNARY_FUNCTION(sqrt, Sqrt)
NDFUSE_UNARY_FUNCTION(exp, Exp)

template <Expression X>
auto operator-(X&& x) {
  return ndfuse::negative(std::forward<X>(x));
}

/// Converts each element to `T`. A float goes to an integer by rounding toward zero; one out of
/// range saturates, and NaN gives 0. An integer wraps around. Anything but zero is `true`.
template <detail::Element T, Expression X>
auto cast(X&& x) {
  return detail::make_lazy(detail::to_node<T>("cast", std::forward<X>(x)), x.shape(), x.place());
}

}  // namespace ndfuse::inline NDFUSE_BUILD
