#include <memory>

#include <cuda_runtime.h>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return runtime_call([&](Runtime& state) {
    if (stream == nullptr || flags > cudaStreamNonBlocking) {
      return cudaErrorInvalidValue;
    }
    const auto kind =
        flags == cudaStreamNonBlocking ? Stream::Kind::non_blocking : Stream::Kind::blocking;
    *stream = state.created_streams.add(std::make_shared<Stream>(host_thread().device, kind));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    return state.created_streams.remove(stream) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (state.forbids_call(target)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    ++state.counters.synchronizations;
    state.streams.synchronize(*target);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    const Event* const awaited = state.events.find(event);
    if (target == nullptr || awaited == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (flags != cudaEventWaitDefault) {
      return cudaErrorInvalidValue;
    }
    if (target->capture && state.forbids_call(target)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    state.streams.enqueue(*target, {{}, Timing::early, awaited->recorded});
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call([&](Runtime& state) {
    if (event == nullptr || flags > (cudaEventBlockingSync | cudaEventDisableTiming)) {
      return cudaErrorInvalidValue;
    }
    *event = state.events.add({host_thread().device, {}});
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    Event* const recording = state.events.find(event);
    if (target == nullptr || recording == nullptr || recording->device != target->device) {
      return cudaErrorInvalidResourceHandle;
    }
    // A capture that forks is not emulated.
    if (target->capture && state.forbids_call(target)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    // Recording is work too: it inherits the waits between legacy and blocking streams.
    state.streams.enqueue(*target, {{}, Timing::early, {}});
    recording->recorded = {target->end()};
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call([&](Runtime& state) {
    return state.events.remove(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}
