// The yardstick for the demo's times: a place's own copy of one contiguous array into another.
#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include <ndfuse/ndfuse.hpp>

#if defined(DEMO_ON_CUDA)
#include <cuda_runtime.h>
#endif

namespace demo {

inline std::string_view plain_copy_name(ndfuse::Cpu /*place*/) {
  return "memcpy of the result, one thread";
}

inline void plain_copy(const ndfuse::NDArray<float>& source,
                       const ndfuse::NDArray<float>& destination) {
  const auto count = static_cast<std::size_t>(source.size());
  std::memcpy(destination.data(), source.data(), count * sizeof(float));
}

#if defined(DEMO_ON_CUDA)
using DeviceArray = ndfuse::NDArray<float, ndfuse::DDim, ndfuse::Cuda>;

inline std::string_view plain_copy_name(ndfuse::Cuda /*place*/) {
  return "memcpy of the result, on the device";
}

inline void plain_copy(const DeviceArray& source, const DeviceArray& destination) {
  const auto count = static_cast<std::size_t>(source.size());
  const cudaError_t status =
      cudaMemcpyAsync(destination.data(), source.data(), count * sizeof(float),
                      cudaMemcpyDeviceToDevice, destination.place().stream);
  if (status != cudaSuccess) {
    throw ndfuse::CudaError(cudaGetErrorString(status));
  }
}
#endif

}  // namespace demo
