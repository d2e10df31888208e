// Checked calls into CUDA: errors, the driver's functions, the current device, streams and events.
#pragma once

#include <map>
#include <mutex>

#include <cuda_runtime.h>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/memory/place.hpp>

namespace ndfuse::detail::cuda_runtime {

[[noreturn]] NDFUSE_COLD inline void fail_call(cudaError_t status, const char* call) {
  // The exception reports the error, so the caller's own next check must not see it again.
  static_cast<void>(cudaGetLastError());
  const char* cause = "";
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    cause = "no CUDA driver is installed, or it is too old. ";
  } else if (status == cudaErrorNoDevice) {
    cause = "this machine has no CUDA device. ";
  } else if (status == cudaErrorStreamCaptureInvalidated) {
    cause = "an earlier call was one that a CUDA graph cannot record. ";
  }
  throw_exception(
      CudaError(concatenate_text("cuda: ", cause, call, " failed with ", cudaGetErrorName(status),
                                 ": ", cudaGetErrorString(status)),
                static_cast<int>(status)));
}

// The same for a library such as cuBLAS, whose statuses are not the runtime's.
template <class... Status>
[[noreturn]] NDFUSE_COLD void fail_library_call(const char* call, bool is_out_of_memory,
                                                const Status&... status) {
  static_cast<void>(cudaGetLastError());
  throw_exception(
      CudaError(concatenate_text("cuda: ", call, " failed with ", status...),
                static_cast<int>(is_out_of_memory ? cudaErrorMemoryAllocation : cudaErrorUnknown)));
}

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    fail_call(status, call);
  }
}

// Discards an error, for destructors, which cannot throw. If the fault lasts, the next checked call
// reports it.
inline void ignore(cudaError_t status) noexcept {
  if (status != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
  }
}

// A static array may be dropped after the runtime has been unloaded. Its deleter ignores the errors
// that follow, and without exceptions it must ask this first.
inline bool must_skip_calls() noexcept {
  int device = 0;
  const cudaError_t status = has_exceptions ? cudaSuccess : cudaGetDevice(&device);
  ignore(status);
  return status != cudaSuccess;
}

// Returns the one object of this type in the process. It is never destroyed, since static arrays
// and CUDA's own threads may reach it while the program ends.
template <class State>
State& process_wide() {
  static auto* const state = new State;
  return *state;
}

// The driver's functions that the runtime has no form of. They are looked up, so that a program
// links no driver library and still starts on a machine without one. Their error codes are the
// runtime's.
class Driver {
 public:
  using Context = void*;

  Driver() {
    find(push_context, "cuCtxPushCurrent");
    find(pop_context, "cuCtxPopCurrent");
    find(record_context, "cuCtxRecordEvent");
    find(get_device_, "cuDeviceGet");
    find(retain_context_, "cuDevicePrimaryCtxRetain");
  }

  Context primary_context(int device) {
    const std::scoped_lock lock(mutex_);
    Context& context = contexts_[device];
    if (context == nullptr) {
      int handle = 0;
      check(get_device_(&handle, device), "cuDeviceGet");
      check(retain_context_(&context, handle), "cuDevicePrimaryCtxRetain");
    }
    return context;
  }

  cudaError_t (*push_context)(Context) = nullptr;
  cudaError_t (*pop_context)(Context*) = nullptr;
  cudaError_t (*record_context)(Context, cudaEvent_t) = nullptr;

 private:
  template <class Function>
  static void find(Function*& function, const char* name) {
    constexpr unsigned version = 12050;
    void* address = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault), name);
    if (address == nullptr) {
      fail_call(cudaErrorInsufficientDriver, name);
    }
    function = reinterpret_cast<Function*>(address);
  }

  cudaError_t (*get_device_)(int*, int) = nullptr;
  cudaError_t (*retain_context_)(Context*, int) = nullptr;
  std::mutex mutex_;
  std::map<int, Context> contexts_;
};

inline int device_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

inline int device_count() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  return count;
}

// Makes a device current for a scope. It does not use cudaSetDevice: a thread that has chosen no
// device reports device 0, and going back to that would open a context of hundreds of megabytes.
class DeviceScope {
 public:
  explicit DeviceScope(int device) {
    int current = 0;
    check(cudaGetDevice(&current), "cudaGetDevice");
    if (current != device) {
      enter(device);
    }
  }

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

  ~DeviceScope() {
    if (driver_ != nullptr) {
      Driver::Context left = nullptr;
      ignore(driver_->pop_context(&left));
    }
  }

 private:
  NDFUSE_NOINLINE void enter(int device) {
    const int count = device_count();
    if (device < 0 || device >= count) {
      throw_exception(CudaError(
          concatenate_text("cuda: there is no device ", device, "; this machine has ", count),
          static_cast<int>(cudaErrorInvalidDevice)));
    }
    auto& driver = process_wide<Driver>();
    check(driver.push_context(driver.primary_context(device)), "cuCtxPushCurrent");
    driver_ = &driver;
  }

  Driver* driver_ = nullptr;
};

// While a graph is being recorded, CUDA refuses calls that run at once, such as allocations, in
// case they were meant to be part of it. This allows them on one thread, for a scope.
class OutsideCapture {
 public:
  OutsideCapture() noexcept { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { ignore(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// The stream that a place names. cudaStreamPerThread is another stream in each host thread, and so
// is null under nvcc's --default-stream per-thread: one thread could free an array while another's
// kernel runs. Both stand for the legacy stream, which is in order with all of those.
inline cudaStream_t own_stream(const Cuda& place) {
  const bool is_default = place.stream == nullptr || place.stream == cudaStreamPerThread;
  return is_default ? cudaStreamLegacy : place.stream;
}

// Whether work on the stream is recorded instead of run. A failure is left to the call that
// follows.
inline bool is_capturing(cudaStream_t stream) noexcept {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (stream != cudaStreamLegacy) {
    ignore(cudaStreamIsCapturing(stream, &status));
  }
  return status != cudaStreamCaptureStatusNone;
}

// Holds one of the runtime's handles, and destroys it.
template <class Handle, cudaError_t (*Destroy)(Handle)>
struct Unique {
  Handle handle = nullptr;

  Unique() = default;
  Unique(const Unique&) = delete;
  Unique& operator=(const Unique&) = delete;

  ~Unique() {
    if (handle != nullptr) {
      ignore(Destroy(handle));
    }
  }
};

// An event of the current device.
struct Event : Unique<cudaEvent_t, cudaEventDestroy> {
  Event() { check(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming), "cudaEventCreate"); }
};

// A stream of the current device that does not synchronise with any other, not even the default
// stream.
struct SideStream : Unique<cudaStream_t, cudaStreamDestroy> {
  SideStream() {
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "cudaStreamCreate");
  }
};

}  // namespace ndfuse::detail::cuda_runtime
