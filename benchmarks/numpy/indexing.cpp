// Reads and writes through indices and masks.
#include "calls.hpp"

namespace beside_numpy {
namespace {

using Bool = Types<bool>;

CALL(take, Widths, nd::take(x, i, n))
CALL(take_along_axis, Widths, nd::take_along_axis(x, i, n))
CALL(index, Reals, nd::index(x, {i.slice(0), i.slice(1)}))
CALL(put, Widths, (nd::put(x, i, y, n), x))
CALL(put_scalar, Widths, (nd::put(x, i, 1, n), x))
CALL(index_add, Reals, (nd::index_add(x, i, y, n), x))
CALL(masked_select, Widths, nd::masked_select(x, mask))
CALL(masked_put, Widths, (nd::masked_put(x, mask, 1), x))
CALL(flatnonzero, Bool, nd::flatnonzero(mask))
CALL(nonzero, Bool, nd::nonzero(mask).back())

}  // namespace
}  // namespace beside_numpy
