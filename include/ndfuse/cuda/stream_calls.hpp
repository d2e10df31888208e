// Lends the CUDA runtime to the files that are compiled without it.
#pragma once

#include <ndfuse/cuda/runtime.hpp>
#include <ndfuse/memory/stream_calls.hpp>

namespace ndfuse::detail::cuda_runtime {

inline void synchronize_device(const Cuda& place) {
  const DeviceScope scope(place.device);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

inline bool lend_stream_calls() noexcept {
  static constexpr StreamCalls calls{wait_for, synchronize_stream, synchronize_device};
  stream_calls = &calls;
  return true;
}

inline const bool stream_calls_are_lent = lend_stream_calls();

}  // namespace ndfuse::detail::cuda_runtime
