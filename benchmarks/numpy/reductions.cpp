// Reductions, running totals and products with a vector.
#include "calls.hpp"

namespace beside_numpy {
namespace {

using Bool = Types<bool>;
using Totalled = Types<float, double, std::uint8_t, std::int64_t>;

UNARY(sum, Totalled)
UNARY(max, Totalled)
UNARY(argmax, Totalled)
UNARY(mean, Widths)
UNARY(stddev, Reals)
UNARY(any, Bool)
UNARY(count_nonzero, Bool)
CALL(sum_axis, Totalled, nd::sum(x, n))
CALL(max_axis, Widths, nd::max(x, n))
CALL(argmax_axis, Reals, nd::argmax(x, n))
CALL(var_axis, Reals, nd::var(x, n))
CALL(prod_axis, Reals, nd::prod(x, n))

CALL(cumulative_sum, Totalled, nd::cumulative_sum(x, n))
CALL(cumulative_prod, Reals, nd::cumulative_prod(x, n))
UNARY(diff, Reals)

BINARY(matmul, Reals)

}  // namespace
}  // namespace beside_numpy
