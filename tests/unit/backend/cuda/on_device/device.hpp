// Whether there is a device to test on.
#pragma once

#include <iostream>

#include <cuda_runtime.h>

namespace test {

/// The exit status of a program that had no device.
inline constexpr int skipped = 77;

/// Says why not, if there is none.
inline bool has_device() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) {
    return true;
  }
  std::cout << "Skipped: there is no CUDA device to run on (" << cudaGetErrorString(status)
            << ")\n";
  return false;
}

}  // namespace test
