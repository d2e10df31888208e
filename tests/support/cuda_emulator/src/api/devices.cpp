#include <array>
#include <cstddef>
#include <map>
#include <string_view>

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

// The driver's functions. A context is the address of its device's number.
constexpr std::array<int, cuda_emulator::device_count> contexts{0, 1};

cudaError_t get_device(int* handle, int device) {
  return runtime_call([&](Runtime&) {
    return is_device(device) ? answer(handle, device) : cudaErrorInvalidDevice;
  });
}

cudaError_t retain_context(void** context, int device) {
  return runtime_call([&](Runtime&) {
    *context = const_cast<int*>(&contexts.at(static_cast<std::size_t>(device)));
    return cudaSuccess;
  });
}

cudaError_t push_context(void* context) {
  return runtime_call([&](Runtime&) {
    host_thread().earlier_devices.push_back(host_thread().device);
    return answer(&host_thread().device, *static_cast<const int*>(context));
  });
}

cudaError_t pop_context(void** /*context*/) {
  return runtime_call([&](Runtime&) {
    HostThread& thread = host_thread();
    if (thread.earlier_devices.empty()) {
      return cudaErrorInvalidValue;
    }
    thread.device = thread.earlier_devices.back();
    thread.earlier_devices.pop_back();
    return cudaSuccess;
  });
}

cudaError_t record_context(void* context, cudaEvent_t event) {
  return runtime_call([&](Runtime& state) {
    const int device = *static_cast<const int*>(context);
    Event* const found = state.events.find(event);
    if (found == nullptr || found->device != device) {
      return cudaErrorInvalidResourceHandle;
    }
    if (state.forbids_call_on_device(device)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    found->recorded = state.streams.ends_on(device);
    return cudaSuccess;
  });
}

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/) {
  return runtime_call([&](Runtime&) {
    std::map<std::string_view, void*> functions{
        {"cuDeviceGet", reinterpret_cast<void*>(get_device)},
        {"cuDevicePrimaryCtxRetain", reinterpret_cast<void*>(retain_context)},
        {"cuCtxPushCurrent", reinterpret_cast<void*>(push_context)},
        {"cuCtxPopCurrent", reinterpret_cast<void*>(pop_context)},
        {"cuCtxRecordEvent", reinterpret_cast<void*>(record_context)}};
    *function = functions[name];
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return runtime_call([&](Runtime&) {
    return is_device(device) && is_device(peer) ? answer(can_access, device != peer ? 1 : 0)
                                                : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&](Runtime&) { return answer(count, cuda_emulator::device_count); });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call([&](Runtime&) { return answer(device, host_thread().device); });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&](Runtime& state) {
    if (!is_device(device)) {
      return cudaErrorInvalidDevice;
    }
    state.counters.selected_devices.at(static_cast<std::size_t>(device)) = true;
    return answer(&host_thread().device, device);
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
    if (state.forbids_call_on_device(host_thread().device)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    ++state.counters.synchronizations;
    state.streams.synchronize_device(host_thread().device);
    return cudaSuccess;
  });
}
