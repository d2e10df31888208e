#pragma once

#include <string>

#include <cuda_runtime.h>

namespace cuda_emulator::detail {

/// Thrown by queued work that goes wrong. It becomes the sticky error of every later call.
struct Fault {
  cudaError_t error;
  std::string message;
};

}  // namespace cuda_emulator::detail
