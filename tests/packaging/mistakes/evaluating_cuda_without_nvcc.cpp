// First error: compile this file with nvcc
#include <ndfuse/cuda.hpp>

namespace nd = ndfuse;

nd::NDArray<float, nd::DDim, nd::Cuda> evaluating_cuda_without_nvcc(
    const nd::NDArray<float, nd::DDim, nd::Cuda>& x) {
#if defined(MISTAKE)
  return x + x;
#else
  return x.transpose().slice(0);
#endif
}
