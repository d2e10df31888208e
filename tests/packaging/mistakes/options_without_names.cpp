// First error: normalize
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

nd::NDArray<float> options_without_names(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return nd::normalize(x, {1});
#else
  return nd::normalize(x, {.axis = 1});
#endif
}
