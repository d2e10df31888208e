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
  std::string cuda_flags = flags_of_the_cuda_file();
  cuda_flags.erase(cuda_flags.find("_nvcc"), 5);
  passed = passed && flags == cuda_flags && the_cuda_file_computes();
#endif
  return passed ? 0 : 1;
}
