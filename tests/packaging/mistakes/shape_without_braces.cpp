// First error: a shape goes in braces
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto shape_without_braces(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return x.reshape(2, 3);
#else
  return x.reshape({2, 3});
#endif
}
