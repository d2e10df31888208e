// Elementary functions of real numbers.
#include "calls.hpp"

namespace beside_numpy {
namespace {

UNARY(sqrt, Reals)
UNARY(cbrt, Reals)
UNARY(exp, Reals)
UNARY(exp2, Reals)
UNARY(expm1, Reals)
UNARY(log, Reals)
UNARY(log2, Reals)
UNARY(log10, Reals)
UNARY(log1p, Reals)
UNARY(sin, Reals)
UNARY(cos, Reals)
UNARY(tan, Reals)
UNARY(asin, Reals)
UNARY(acos, Reals)
UNARY(atan, Reals)
UNARY(sinh, Reals)
UNARY(cosh, Reals)
UNARY(tanh, Reals)
UNARY(asinh, Reals)
UNARY(acosh, Reals)
UNARY(atanh, Reals)
BINARY(pow, Reals)
BINARY(hypot, Reals)
BINARY(logaddexp, Reals)
BINARY(atan2, Reals)
CALL(pow_scalar, Reals, nd::pow(x, static_cast<double>(n) / 2))

}  // namespace
}  // namespace beside_numpy
