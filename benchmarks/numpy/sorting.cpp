// Sorts, selections, searches and sets.
#include "calls.hpp"

namespace beside_numpy {
namespace {

using Sortable = Types<float, double, std::uint8_t, std::int16_t, std::int32_t, std::int64_t>;
using Searched = Types<float, double, std::int64_t>;

CALL(sort, Sortable, nd::sort(x, n))
CALL(argsort, Sortable, nd::argsort(x, n))
CALL(topk, Widths, nd::topk(x, n).values)
UNARY(median, Widths)
CALL(median_axis, Widths, nd::median(x, n))
BINARY(searchsorted, Searched)
CALL(searchsorted_scalar, Searched, nd::searchsorted(x, y(0)))
UNARY(unique_values, Sortable)
CALL(unique_counts, Widths, nd::unique_counts(x).counts)
CALL(unique_inverse, Widths, nd::unique_inverse(x).inverse_indices)
UNARY(bincount, Integers)
CALL(bincount_weights, Reals, nd::bincount(i, x))

}  // namespace
}  // namespace beside_numpy
