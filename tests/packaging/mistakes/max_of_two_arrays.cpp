// First error: maximum
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

nd::NDArray<float> max_of_two_arrays(const nd::NDArray<float>& a, const nd::NDArray<float>& b) {
#if defined(MISTAKE)
  return nd::max(a, b);
#else
  return nd::maximum(a, b);
#endif
}
