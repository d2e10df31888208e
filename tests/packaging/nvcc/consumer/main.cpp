#include <iostream>
#include <string>

#include <ndfuse/ndfuse.hpp>

#include "flags.hpp"

int main() {
  const ndfuse::NDArray<float> x = {1, 2, 3};
  bool passed = ndfuse::sum(x + x) == 12;
  const std::string flags = FLAGS_OF_THIS_FILE;
  std::cout << "C++:  " << flags << '\n';
#if defined(WITH_CUDA)
  std::cout << "CUDA: " << flags_of_the_cuda_file() << '\n';
  passed = passed && flags + "_nvcc" == flags_of_the_cuda_file() && the_cuda_file_computes();
#endif
  return passed ? 0 : 1;
}
