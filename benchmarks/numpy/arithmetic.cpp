// Arithmetic, comparisons and conversions.
#include "calls.hpp"

namespace beside_numpy {
namespace {

using Float = Types<float>;
using Bool = Types<bool>;
using Signed = Types<float, std::int32_t>;
using Divisible = Types<float, double, std::uint8_t, std::int32_t, std::int64_t>;

BINARY(add, Numbers)
BINARY(multiply, Integers)
BINARY(divide, Signed)
BINARY(maximum, Widths)
BINARY(floor_divide, Divisible)
BINARY(remainder, Divisible)
CALL(floor_divide_scalar, Integers, nd::floor_divide(x, n))
CALL(integer_power, Integers, nd::pow(x, n))
CALL(shift, Integers, x >> n)
CALL(clip, Widths, nd::clip(x, 1, 2))
UNARY(abs, Signed)
UNARY(sign, Signed)
UNARY(floor, Reals)
UNARY(round, Float)
BINARY(copysign, Float)
BINARY(nextafter, Float)

BINARY(less, Numbers)
CALL(equal_scalar, Widths, x == n)
UNARY(isnan, Reals)
BINARY(logical_and, Bool)
UNARY(logical_not, Bool)
CALL(where, Widths, nd::where(mask, x, y))

CALL(to_float32, Numbers, nd::astype<float>(x))
CALL(to_float64, Divisible, nd::astype<double>(x))
CALL(to_float16, Reals, nd::astype<nd::float16>(x))
CALL(to_int64, Reals, nd::astype<std::int64_t>(x))
CALL(to_int32, Reals, nd::astype<std::int32_t>(x))
CALL(to_uint8, Signed, nd::astype<std::uint8_t>(x))
CALL(to_bool, Widths, nd::astype<bool>(x))

}  // namespace
}  // namespace beside_numpy
