// Work on one stream that reads memory of others.
#pragma once

#include <ndfuse/backend/cuda/runtime/runtime.hpp>

namespace ndfuse::detail::cuda_runtime {

// Runs `work` on one stream, in order with the other streams whose memory it reads: after what they
// have been given, and before whatever they are given next, which may be to free that memory.
template <class Places, class Work>
void run_in_order(const Cuda& place, const Places& others, Work work) {
  const DeviceScope scope(place.device);
  for (const Cuda& other : others) {
    wait_for(place, other);
  }
  const auto run = [&] {
    work();
    for (const Cuda& other : others) {
      wait_for(other, place);
    }
  };
  on_exception(run, [&] {
    // Kernels may be under way, and nothing holds the other streams back.
    if (array_keeper == nullptr && !is_capturing(own_stream(place))) {
      ignore(cudaStreamSynchronize(own_stream(place)));
    }
  });
}

}  // namespace ndfuse::detail::cuda_runtime

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {
using cuda_runtime::run_in_order;
}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
