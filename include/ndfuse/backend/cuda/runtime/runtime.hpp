// The stream that takes a place's work, and the order between streams and the host.
#pragma once

#include <ndfuse/backend/cuda/runtime/calls.hpp>
#include <ndfuse/backend/cuda/runtime/recording.hpp>

namespace ndfuse::detail::cuda_runtime {

// Where work for the place goes: to its own stream, or to the graph that this thread is recording.
inline cudaStream_t stream_of(const Cuda& place) {
  return array_keeper == nullptr ? own_stream(place) : thread_recording()->stream_for(place);
}

// Makes what `waiter` is given from now on wait for what `other` has been given so far. The host
// does not wait.
inline void wait_for(const Cuda& waiter, const Cuda& other) {
  if (waiter == other || (stream_of(waiter) == stream_of(other) && waiter.device == other.device)) {
    return;
  }
  const DeviceScope recording_scope(other.device);
  const Event event;
  check(cudaEventRecord(event.handle, stream_of(other)), "cudaEventRecord");
  const DeviceScope waiting_scope(waiter.device);
  check(cudaStreamWaitEvent(stream_of(waiter), event.handle, 0), "cudaStreamWaitEvent");
}

// Waits for the work that has run on a place, and reports no index fault. What is being recorded
// has not run.
inline void wait_on_host(const Cuda& place) {
  if (!is_capturing(own_stream(place))) {
    const DeviceScope scope(place.device);
    const OutsideCapture allowed;
    check(cudaStreamSynchronize(own_stream(place)), "cudaStreamSynchronize");
  }
}

// CUDA would refuse such a call too, but with no cause, and it would spoil the whole capture.
inline void require_running(const Cuda& place) {
  if (array_keeper != nullptr || is_capturing(own_stream(place))) {
    fail_to_capture(
        "a CUDA graph cannot record a wait for the device or a copy to or from the host. That "
        "rules out to(), item(), printing, a reduction to a number, and any function whose shape "
        "depends on elements; call them before or after the capture");
  }
}

inline void synchronize_stream(const Cuda& place) {
  require_running(place);
  const DeviceScope scope(place.device);
  check(cudaStreamSynchronize(own_stream(place)), "cudaStreamSynchronize");
  process_wide<IndexWatches>().report(place);
}

}  // namespace ndfuse::detail::cuda_runtime
