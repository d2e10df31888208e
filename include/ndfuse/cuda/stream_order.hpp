// Work on one stream that reads memory of others.
#pragma once

#include <ndfuse/cuda/runtime.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// Runs `work` on one stream, in order with the other streams whose memory it reads: after what they
// have been given, and before whatever they are given next, which may be to free that memory.
template <class Places, class Work>
void run_in_order(const Cuda& place, const Places& others, Work work) {
  const cuda_runtime::DeviceScope scope(place.device);
  for (const Cuda& other : others) {
    cuda_runtime::wait_for(place, other);
  }
  try {
    work();
    for (const Cuda& other : others) {
      cuda_runtime::wait_for(other, place);
    }
  } catch (...) {
    // Kernels may be under way, and nothing holds the other streams back.
    cuda_runtime::ignore(cudaStreamSynchronize(cuda_runtime::stream_of(place)));
    throw;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
