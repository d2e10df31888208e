// First error: nd::matmul or nd::vecdot
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

auto dot_of_numbers(const nd::NDArray<float>& x) {
#if defined(MISTAKE)
  return nd::dot(x, x);
#else
  return nd::matmul(x, x);
#endif
}
