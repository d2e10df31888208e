#include <cuda_emulator.hpp>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

namespace {

cudaError_t answer(int* destination, int value) {
  if (destination == nullptr) {
    return cudaErrorInvalidValue;
  }
  *destination = value;
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&](Runtime&) { return answer(count, cuda_emulator::device_count); });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call([&](Runtime&) { return answer(device, host_thread().device); });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&](Runtime&) {
    return is_device(device) ? answer(&host_thread().device, device) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return runtime_call([&](Runtime& state) {
    if (!is_device(device)) {
      return cudaErrorInvalidDevice;
    }
    switch (attribute) {
      case cudaDevAttrMaxGridDimX:
        return answer(value, static_cast<int>(state.settings.max_grid.x));
      case cudaDevAttrMultiProcessorCount:
        return answer(value, state.settings.multiprocessors);
      case cudaDevAttrMemoryPoolsSupported:
        return answer(value, state.settings.memory_pools_supported ? 1 : 0);
      case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        // As on a GPU, this is more than a launch may ask for without opting in.
        return answer(value, 64 * 1024);
    }
    return cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([](Runtime& state) {
    ++state.counters.synchronizations;
    state.streams.synchronize_device(host_thread().device);
    return cudaSuccess;
  });
}
