#include <cstddef>
#include <iostream>
#include <mutex>

#include "runtime.hpp"

namespace cuda_emulator::detail {
namespace {

/// The error that any call would get now, whatever its arguments.
cudaError_t standing_error(Runtime& state) {
  if (state.calls_until_failure != 0) {
    --state.calls_until_failure;
    if (state.calls_until_failure == 0) {
      return state.planned_failure;
    }
  }
  if (state.settings.machine == Machine::no_driver) {
    return cudaErrorInsufficientDriver;
  }
  if (state.settings.machine == Machine::no_device) {
    return cudaErrorNoDevice;
  }
  return state.fault ? state.fault->error : cudaSuccess;
}

}  // namespace

Stream* Runtime::find_stream(cudaStream_t handle) {
  if (handle == cudaStreamPerThread) {
    HostThread& thread = host_thread();
    auto& own = thread.streams.at(static_cast<std::size_t>(thread.device));
    if (!own) {
      own = std::make_shared<Stream>(thread.device, Stream::Kind::blocking);
    }
    return own.get();
  }
  if (handle != nullptr && handle != cudaStreamLegacy) {
    const auto* const stream = created_streams.find(handle);
    return stream == nullptr ? nullptr : stream->get();
  }
  const int device = host_thread().device;
  auto& legacy = legacy_streams.at(static_cast<std::size_t>(device));
  if (!legacy) {
    legacy = std::make_shared<Stream>(device, Stream::Kind::legacy);
  }
  return legacy.get();
}

Runtime& runtime() {
  // Never destroyed: the destructor of a static object may still free device memory.
  static auto* const state = new Runtime;
  return *state;
}

HostThread& host_thread() {
  thread_local HostThread thread;
  return thread;
}

cudaError_t runtime_call(const std::function<cudaError_t(Runtime&)>& body) {
  Runtime& state = runtime();
  const std::scoped_lock lock(state.mutex);
  ++state.counters.calls;

  cudaError_t error = standing_error(state);
  if (error == cudaSuccess) {
    try {
      error = body(state);
    } catch (const Fault& fault) {
      std::cerr << "cuda_emulator: " << fault.message << '\n';
      state.fault = fault;
      error = fault.error;
    }
  }
  if (error != cudaSuccess) {
    host_thread().last_error = error;
  }
  return error;
}

}  // namespace cuda_emulator::detail
