// First error: the host cannot touch a Cuda array's elements
#include <ndfuse/cuda.hpp>

namespace nd = ndfuse;

auto reading_a_cuda_element(const nd::NDArray<float, nd::DDim, nd::Cuda>& x) {
#if defined(MISTAKE)
  return x(0);
#else
  return x.slice(0);
#endif
}
