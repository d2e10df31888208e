// Device memory, allocated, copied and freed in the order of a stream.
#pragma once

#include <ndfuse/backend/cuda/runtime/runtime.hpp>
#include <ndfuse/core/memory/buffer.hpp>

namespace ndfuse::detail::cuda_runtime {

inline Buffer allocate_device(index_t bytes, const Cuda& place) {
  if (bytes == 0) {
    return {};
  }
  const DeviceScope scope(place.device);
  Recording* const recording = recording_of(place);
  return recording != nullptr ? recording->allocate(bytes, place)
                              : allocate_from_pool(bytes, place, own_stream(place));
}

inline cudaPointerAttributes attributes_of(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  return attributes;
}

inline bool is_on_host(const void* address) {
  const cudaMemoryType type = attributes_of(address).type;
  return type != cudaMemoryTypeDevice && type != cudaMemoryTypeManaged;
}

// Queues a copy on the stream of `place`. If the two places are on one device, either pointer may
// point to the host's memory.
inline void copy(void* to, const Cuda& place, const void* from, const Cuda& source, index_t bytes) {
  const DeviceScope scope(place.device);
  if (bytes == 0) {
    return;
  }
  if (recording_of(place) != nullptr && (is_on_host(to) || is_on_host(from))) {
    require_running(place);
  }
  if (place.device == source.device) {
    check(cudaMemcpyAsync(to, from, to_size(bytes), cudaMemcpyDefault, stream_of(place)),
          "cudaMemcpyAsync");
  } else {
    // A plain copy fails on another device's pool, unless the pool has granted access.
    check(cudaMemcpyPeerAsync(to, place.device, from, source.device, to_size(bytes),
                              stream_of(place)),
          "cudaMemcpyPeerAsync");
  }
}

}  // namespace ndfuse::detail::cuda_runtime
