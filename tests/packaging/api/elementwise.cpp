// The record of the elementwise functions and operators.
#include <complex>

#include "packaging/api/record.hpp"

namespace record::elementwise {

GIVES_LAZY(nd::negative(x), float, 2);
GIVES_LAZY(nd::positive(x), float, 2);
GIVES_LAZY(nd::abs(x), float, 2);
GIVES_LAZY(nd::sign(x), float, 2);
GIVES_LAZY(nd::square(x), float, 2);
GIVES_LAZY(nd::reciprocal(x), float, 2);
GIVES_LAZY(nd::sqrt(x), float, 2);
GIVES_LAZY(nd::rsqrt(x), float, 2);
GIVES_LAZY(nd::cbrt(x), float, 2);
GIVES_LAZY(nd::floor(x), float, 2);
GIVES_LAZY(nd::ceil(x), float, 2);
GIVES_LAZY(nd::trunc(x), float, 2);
GIVES_LAZY(nd::round(x), float, 2);
GIVES_LAZY(nd::exp(x), float, 2);
GIVES_LAZY(nd::exp2(x), float, 2);
GIVES_LAZY(nd::expm1(x), float, 2);
GIVES_LAZY(nd::log(x), float, 2);
GIVES_LAZY(nd::log2(x), float, 2);
GIVES_LAZY(nd::log10(x), float, 2);
GIVES_LAZY(nd::log1p(x), float, 2);
GIVES_LAZY(nd::sin(x), float, 2);
GIVES_LAZY(nd::cos(x), float, 2);
GIVES_LAZY(nd::tan(x), float, 2);
GIVES_LAZY(nd::asin(x), float, 2);
GIVES_LAZY(nd::acos(x), float, 2);
GIVES_LAZY(nd::atan(x), float, 2);
GIVES_LAZY(nd::sinh(x), float, 2);
GIVES_LAZY(nd::cosh(x), float, 2);
GIVES_LAZY(nd::tanh(x), float, 2);
GIVES_LAZY(nd::asinh(x), float, 2);
GIVES_LAZY(nd::acosh(x), float, 2);
GIVES_LAZY(nd::atanh(x), float, 2);
GIVES_LAZY(nd::relu(x), float, 2);
GIVES_LAZY(nd::sigmoid(x), float, 2);
GIVES_LAZY(nd::silu(x), float, 2);
GIVES_LAZY(nd::erf(x), float, 2);
GIVES_LAZY(nd::gelu(x), float, 2);
GIVES_LAZY(nd::gelu_tanh(x), float, 2);
GIVES_LAZY(nd::conj(x), float, 2);
GIVES_LAZY(nd::real(x), float, 2);
GIVES_LAZY(nd::imag(x), float, 2);
GIVES_LAZY(nd::angle(x), float, 2);

GIVES_LAZY(nd::add(x, v), float, 2);
GIVES_LAZY(nd::subtract(x, v), float, 2);
GIVES_LAZY(nd::multiply(x, v), float, 2);
GIVES_LAZY(nd::divide(x, v), float, 2);
GIVES_LAZY(nd::floor_divide(x, v), float, 2);
GIVES_LAZY(nd::remainder(x, v), float, 2);
GIVES_LAZY(nd::maximum(x, v), float, 2);
GIVES_LAZY(nd::minimum(x, v), float, 2);
GIVES_LAZY(nd::copysign(x, v), float, 2);
GIVES_LAZY(nd::nextafter(x, v), float, 2);
GIVES_LAZY(nd::pow(x, v), float, 2);
GIVES_LAZY(nd::fma(x, v, 1), float, 2);
GIVES_LAZY(nd::hypot(x, v), float, 2);
GIVES_LAZY(nd::atan2(x, v), float, 2);
GIVES_LAZY(nd::logaddexp(x, v), float, 2);

GIVES_LAZY(nd::bitwise_and(n, n), int, 2);
GIVES_LAZY(nd::bitwise_or(n, n), int, 2);
GIVES_LAZY(nd::bitwise_xor(n, n), int, 2);
GIVES_LAZY(nd::bitwise_left_shift(n, n), int, 2);
GIVES_LAZY(nd::bitwise_right_shift(n, n), int, 2);
GIVES_LAZY(nd::bitwise_invert(n), int, 2);

GIVES_LAZY(nd::equal(x, v), bool, 2);
GIVES_LAZY(nd::not_equal(x, v), bool, 2);
GIVES_LAZY(nd::less(x, v), bool, 2);
GIVES_LAZY(nd::less_equal(x, v), bool, 2);
GIVES_LAZY(nd::greater(x, v), bool, 2);
GIVES_LAZY(nd::greater_equal(x, v), bool, 2);
GIVES_LAZY(nd::isclose(x, v), bool, 2);
GIVES_LAZY(nd::isnan(x), bool, 2);
GIVES_LAZY(nd::isinf(x), bool, 2);
GIVES_LAZY(nd::isfinite(x), bool, 2);
GIVES_LAZY(nd::signbit(x), bool, 2);
GIVES_LAZY(nd::logical_and(mask, mask), bool, 2);
GIVES_LAZY(nd::logical_or(mask, mask), bool, 2);
GIVES_LAZY(nd::logical_xor(mask, mask), bool, 2);
GIVES_LAZY(nd::logical_not(mask), bool, 2);

GIVES_LAZY(x + v, float, 2);
GIVES_LAZY(x - v, float, 2);
GIVES_LAZY(x* v, float, 2);
GIVES_LAZY(x / v, float, 2);
GIVES_LAZY(x % v, float, 2);
GIVES_LAZY(-x, float, 2);
GIVES_LAZY(+x, float, 2);
GIVES_LAZY(1 - x, float, 2);
GIVES_LAZY(n& n, int, 2);
GIVES_LAZY(n | n, int, 2);
GIVES_LAZY(n ^ n, int, 2);
GIVES_LAZY(n << n, int, 2);
GIVES_LAZY(n >> n, int, 2);
GIVES_LAZY(~n, int, 2);
GIVES_LAZY(x == v, bool, 2);
GIVES_LAZY(x != v, bool, 2);
GIVES_LAZY(x < v, bool, 2);
GIVES_LAZY(x <= v, bool, 2);
GIVES_LAZY(x > v, bool, 2);
GIVES_LAZY(x >= v, bool, 2);
GIVES_LAZY(!mask, bool, 2);
GIVES(x += v, Array<float, 2>&);
GIVES(x -= v, Array<float, 2>&);
GIVES(x *= v, Array<float, 2>&);
GIVES(x /= v, Array<float, 2>&);
GIVES(x %= v, Array<float, 2>&);
GIVES(n &= n, Array<int, 2>&);
GIVES(n |= n, Array<int, 2>&);
GIVES(n ^= n, Array<int, 2>&);
GIVES(n <<= n, Array<int, 2>&);
GIVES(n >>= n, Array<int, 2>&);

GIVES_LAZY(nd::clip(x, 0, nd::none), float, 2);
GIVES_LAZY(nd::where(mask, x, 0), float, 2);
GIVES_LAZY(nd::masked_fill(x, mask, 0), float, 2);
GIVES_LAZY(nd::tril(x), float, 2);
GIVES_LAZY(nd::triu(x, 1), float, 2);
GIVES_LAZY(nd::cast<int>(x), int, 2);
GIVES_LAZY(nd::make_complex(x, v), std::complex<float>, 2);
GIVES_LAZY(x + dynamic, float, any_rank);
GIVES(nd::allclose(x, v, nd::CloseOptions{.rtol = 1e-3, .atol = 0, .equal_nan = true}), bool);
GIVES(nd::array_equal(x, x), bool);

}  // namespace record::elementwise
