// First error: nd::masked_select
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto subscript_with_a_mask(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return x[x > 0];
#else
  return nd::masked_select(x, x > 0);
#endif
}
