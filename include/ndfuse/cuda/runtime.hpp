// Checked calls into the CUDA runtime: errors, the current device, and order between streams.
#pragma once

#include <cuda_runtime.h>

#include <ndfuse/core/error.hpp>
#include <ndfuse/memory/place.hpp>

namespace ndfuse::detail::cuda_runtime {

[[noreturn]] NDFUSE_COLD inline void fail_call(cudaError_t status, const char* call) {
  // The exception reports the error, so the caller's own next check must not see it again.
  static_cast<void>(cudaGetLastError());
  const char* cause = "";
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    cause = "no CUDA driver is installed, or it is too old. ";
  } else if (status == cudaErrorNoDevice) {
    cause = "this machine has no CUDA device. ";
  }
  fail<CudaError>("cuda: ", cause, call, " failed with ", cudaGetErrorName(status), ": ",
                  cudaGetErrorString(status));
}

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    fail_call(status, call);
  }
}

// For destructors, which cannot throw. A lasting fault is reported by the next checked call.
inline void ignore(cudaError_t status) noexcept {
  if (status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
}

// Under nvcc's --default-stream per-thread, null would name another stream in each host thread, and
// an array could be freed while its kernel runs. The legacy stream is in order with all of those.
inline cudaStream_t stream_of(const Cuda& place) {
  return place.stream != nullptr ? place.stream : cudaStreamLegacy;
}

inline int device_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

// Makes a device current for a scope, and gives the caller's back afterwards.
class DeviceScope {
 public:
  explicit DeviceScope(int device) : device_(device) {
    check(cudaGetDevice(&previous_), "cudaGetDevice");
    if (previous_ != device) {
      int count = 0;
      check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
      if (device < 0 || device >= count) {
        fail<CudaError>("cuda: there is no device ", device, "; this machine has ", count);
      }
      check(cudaSetDevice(device), "cudaSetDevice");
    }
  }

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

  ~DeviceScope() {
    if (previous_ != device_) {
      ignore(cudaSetDevice(previous_));
    }
  }

 private:
  int device_;
  int previous_ = 0;
};

// Makes what `waiter` is given from now on wait for what `other` has been given so far. The host
// does not wait.
inline void wait_for(const Cuda& waiter, const Cuda& other) {
  if (waiter == other) {
    return;
  }
  struct Event {
    cudaEvent_t handle = nullptr;

    Event() = default;
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;

    ~Event() {
      if (handle != nullptr) {
        ignore(cudaEventDestroy(handle));
      }
    }
  } event;
  {
    const DeviceScope scope(other.device);
    check(cudaEventCreateWithFlags(&event.handle, cudaEventDisableTiming), "cudaEventCreate");
    check(cudaEventRecord(event.handle, stream_of(other)), "cudaEventRecord");
  }
  const DeviceScope scope(waiter.device);
  check(cudaStreamWaitEvent(stream_of(waiter), event.handle, 0), "cudaStreamWaitEvent");
}

inline void synchronize_stream(const Cuda& place) {
  const DeviceScope scope(place.device);
  check(cudaStreamSynchronize(stream_of(place)), "cudaStreamSynchronize");
}

}  // namespace ndfuse::detail::cuda_runtime
