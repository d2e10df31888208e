// First error: maximum
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

nd::NDArray<float> max_with_a_number(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return nd::max(x, 0.0f);
#else
  return nd::max(x, 0);
#endif
}
