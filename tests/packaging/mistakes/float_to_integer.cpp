// First error: nd::cast
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void float_to_integer(nd::NDArray<int>& counts, const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  counts.assign(x);
#else
  counts.assign(nd::cast<int>(x));
#endif
}
