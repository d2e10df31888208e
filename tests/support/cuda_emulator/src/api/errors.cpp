#include <array>
#include <mutex>
#include <utility>

#include <cuda_runtime.h>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

namespace {

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* description;
};

constexpr auto error_texts = std::to_array<ErrorText>({
    {cudaSuccess, "cudaSuccess", "no error"},
    {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
    {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
    {cudaErrorInitializationError, "cudaErrorInitializationError", "the runtime did not start"},
    {cudaErrorCudartUnloading, "cudaErrorCudartUnloading", "the runtime is shutting down"},
    {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration", "invalid grid or block"},
    {cudaErrorInvalidMemcpyDirection, "cudaErrorInvalidMemcpyDirection", "wrong copy direction"},
    {cudaErrorStubLibrary, "cudaErrorStubLibrary", "the driver is a stub"},
    {cudaErrorInsufficientDriver, "cudaErrorInsufficientDriver", "the driver is missing or old"},
    {cudaErrorNoDevice, "cudaErrorNoDevice", "there is no device"},
    {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "invalid device number"},
    {cudaErrorNoKernelImageForDevice, "cudaErrorNoKernelImageForDevice", "no code for this device"},
    {cudaErrorInvalidResourceHandle, "cudaErrorInvalidResourceHandle", "invalid handle"},
    {cudaErrorIllegalAddress, "cudaErrorIllegalAddress", "illegal memory access"},
    {cudaErrorLaunchOutOfResources, "cudaErrorLaunchOutOfResources", "the launch needs too much"},
    {cudaErrorMisalignedAddress, "cudaErrorMisalignedAddress", "misaligned address"},
    {cudaErrorLaunchFailure, "cudaErrorLaunchFailure", "a kernel failed"},
    {cudaErrorNotSupported, "cudaErrorNotSupported", "not supported"},
    {cudaErrorStreamCaptureUnsupported, "cudaErrorStreamCaptureUnsupported", "not in a capture"},
    {cudaErrorStreamCaptureInvalidated, "cudaErrorStreamCaptureInvalidated", "the capture failed"},
    {cudaErrorUnknown, "cudaErrorUnknown", "unknown error"},
});

ErrorText text_of(cudaError_t error) {
  for (const ErrorText& text : error_texts) {
    if (text.error == error) {
      return text;
    }
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

cudaError_t cudaGetLastError() {
  Runtime& state = runtime();
  const std::scoped_lock lock(state.mutex);
  const cudaError_t last = std::exchange(host_thread().last_error, cudaSuccess);
  return state.fault ? state.fault->error : last;
}
