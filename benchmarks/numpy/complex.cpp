// Functions of complex numbers.
#include "calls.hpp"

namespace beside_numpy {
namespace {

CALL(complex_add, Complexes, x + y)
CALL(complex_multiply, Complexes, x* y)
CALL(complex_divide, Complexes, x / y)
CALL(complex_scale, Complexes, x * 0.5)
CALL(complex_abs, Complexes, nd::abs(x))
CALL(complex_formula, Complexes, nd::abs(x* x + x))
CALL(complex_square, Complexes, nd::pow(x, 2))
CALL(complex_exp, Complexes, nd::exp(x))
CALL(complex_log, Complexes, nd::log(x))
CALL(complex_sqrt, Complexes, nd::sqrt(x))
CALL(complex_sum, Complexes, nd::sum(x))
CALL(complex_sort, Complexes, nd::sort(x))
UNARY(conj, Complexes)
UNARY(angle, Complexes)

}  // namespace
}  // namespace beside_numpy
