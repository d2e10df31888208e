#include <iostream>

#include <ndfuse/cuda.hpp>

#include "flags.hpp"

namespace nd = ndfuse;

const char* flags_of_the_cuda_file() { return FLAGS_OF_THIS_FILE; }

bool the_cuda_file_computes() {
  // nvcc accepts this only with a flag that the component must bring.
  const auto twice = [] NDFUSE_FN(float value) { return 2 * value; };

  const nd::NDArray<float> x = {1, 2, 3};
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) {
    return nd::sum(x.to(nd::Cuda{}) * 2) == twice(6);
  }
  try {
    static_cast<void>(x.to(nd::Cuda{}));
    return false;
  } catch (const nd::CudaError& error) {
    std::cout << "No kernel ran: " << error.what() << '\n';
    return true;
  }
}
