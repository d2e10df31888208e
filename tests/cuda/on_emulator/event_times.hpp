// The two runtime calls that the benchmark needs beyond the emulator's. The emulator has no clock,
// so the time is made up.
#pragma once

#include <cuda_runtime.h>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.

inline cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) { return cudaDeviceSynchronize(); }

inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t /*start*/,
                                        cudaEvent_t /*stop*/) {
  *milliseconds = 1;
  return cudaSuccess;
}

// NOLINTEND(readability-identifier-naming)
