// Lends the CUDA runtime to the files that are compiled without it.
#pragma once

#include <memory>
#include <utility>

#include <ndfuse/backend/cuda/runtime/memory.hpp>
#include <ndfuse/core/memory/stream_calls.hpp>

namespace ndfuse::detail::cuda_runtime {

inline void synchronize_device(const Cuda& place) {
  if (array_keeper == nullptr) {
    const DeviceScope scope(place.device);
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }
}

inline int device_of(const void* address) { return attributes_of(address).device; }

inline void open_to_peers(const Owner& owner) {
  const DeviceDeleter* const facts = DeviceDeleter::of(owner);
  if (facts != nullptr && facts->pooled) {
    Pool::of(facts->place.device).open_to_peers();
  }
}

inline Owner join_capture(const Cuda& place) {
  struct Joined {
    explicit Joined(std::shared_ptr<Recording> foreign)
        : recording(std::move(foreign)), scope(recording.get()) {}

    std::shared_ptr<Recording> recording;
    KeeperScope scope;
  };
  auto recording = array_keeper == nullptr ? ForeignRecordings::of(place) : nullptr;
  return recording == nullptr ? Owner() : std::make_shared<Joined>(std::move(recording));
}

inline bool lend_stream_calls() noexcept {
  static constexpr StreamCalls calls{wait_for,     wait_on_host,   synchronize_device,
                                     device_of,    open_to_peers,  DeviceDeleter::mark_shared,
                                     join_capture, must_skip_calls};
  lent_calls = &calls;
  return true;
}

inline const bool stream_calls_are_lent = lend_stream_calls();

}  // namespace ndfuse::detail::cuda_runtime
