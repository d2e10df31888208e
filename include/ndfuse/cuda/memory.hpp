// Device memory, allocated, copied and freed in the order of a stream.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include <ndfuse/cuda/runtime.hpp>
#include <ndfuse/memory/buffer.hpp>

namespace ndfuse::detail::cuda_runtime {

// Null for a device without pools. The default pool hands its memory back to the driver at every
// synchronisation, and belongs to the whole program, so ndfuse keeps one of its own.
inline cudaMemPool_t pool_of(int device) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::scoped_lock lock(mutex);
  if (device_attribute(cudaDevAttrMemoryPoolsSupported, device) == 0) {
    return nullptr;
  }
  cudaMemPool_t& pool = pools[device];
  if (pool == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t created = nullptr;
    check(cudaMemPoolCreate(&created, &properties), "cudaMemPoolCreate");
    pool = created;
    std::uint64_t keep = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
          "cudaMemPoolSetAttribute");
  }
  return pool;
}

struct DeviceDeleter {
  Cuda place;
  bool pooled;

  // The default stream is the current device's, so the device must be set for it.
  void operator()(void* data) const noexcept {
    int previous = place.device;
    ignore(cudaGetDevice(&previous));
    if (previous != place.device) {
      ignore(cudaSetDevice(place.device));
    }
    ignore(pooled ? cudaFreeAsync(data, stream_of(place)) : cudaFree(data));
    if (previous != place.device) {
      ignore(cudaSetDevice(previous));
    }
  }
};

inline Buffer allocate_device(index_t bytes, const Cuda& place) {
  if (bytes == 0) {
    return {};
  }
  const DeviceScope scope(place.device);
  auto* const pool = pool_of(place.device);
  void* data = nullptr;
  const cudaError_t status =
      pool != nullptr ? cudaMallocFromPoolAsync(&data, to_size(bytes), pool, stream_of(place))
                      : cudaMalloc(&data, to_size(bytes));
  if (status != cudaSuccess) {
    fail_call(status,
              concatenate_text("allocating ", bytes, " bytes on device ", place.device).c_str());
  }
  return {static_cast<std::byte*>(data), Owner(data, DeviceDeleter{place, pool != nullptr})};
}

// On the stream of `place`. Either pointer may be the host's if the two places are on one device.
inline void copy(void* to, const Cuda& place, const void* from, const Cuda& source, index_t bytes) {
  const DeviceScope scope(place.device);
  if (bytes == 0) {
    return;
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
