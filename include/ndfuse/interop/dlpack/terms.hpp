// Translates dtypes and places to and from DLPack's codes, and holds what both directions share.
#pragma once

#include <climits>
#include <cstdint>

#include <dlpack/dlpack.h>

#include <ndfuse/core/memory/stream_calls.hpp>
#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/ops/common/options.hpp>

#if !defined(DLPACK_MAJOR_VERSION) || DLPACK_MAJOR_VERSION != 1
#error "ndfuse needs the dlpack.h of DLPack 1.x"
#endif

namespace ndfuse {

struct DlpackOptions {
  detail::NamedFieldsOnly guard = {};
  /// The `cudaStream_t` on which the receiving side works; null is the default stream. Host
  /// memory ignores it.
  CUstream_st* stream = nullptr;
};

namespace detail {

template <class Managed>
inline constexpr bool is_versioned = std::same_as<Managed, DLManagedTensorVersioned>;

template <class Managed>
void run_deleter(Managed* managed) noexcept {
  if (managed->deleter != nullptr) {
    managed->deleter(managed);
  }
}

template <class T>
constexpr DLDataTypeCode dlpack_code() {
  if constexpr (std::same_as<T, bool>) {
    return kDLBool;
  } else if constexpr (std::integral<T>) {
    return std::is_signed_v<T> ? kDLInt : kDLUInt;
  } else if constexpr (ComplexNumber<T>) {
    return kDLComplex;
  } else {
    return std::same_as<T, bfloat16> ? kDLBfloat : kDLFloat;
  }
}

inline DLDataType dlpack_type(DType dtype) {
  return with_element_type(dtype, [&]<class T>() {
    return DLDataType{static_cast<std::uint8_t>(dlpack_code<T>()), sizeof(T) * CHAR_BIT, 1};
  });
}

inline DType dtype_from(const char* operation, DLDataType type) {
  for (std::size_t index = 0; index < dtype_facts.size(); ++index) {
    const auto dtype = static_cast<DType>(index);
    const DLDataType known = dlpack_type(dtype);
    if (type.code == known.code && type.bits == known.bits && type.lanes == known.lanes) {
      return dtype;
    }
  }
  fail<TypeError>(operation, ": no dtype has DLPack's type code ", type.code, " with ", type.bits,
                  " bits and ", type.lanes, type.lanes == 1 ? " lane" : " lanes");
}

inline DLDevice dlpack_device(AnyPlace place) {
  return place.is_cuda() ? DLDevice{kDLCUDA, place.cuda().device} : DLDevice{kDLCPU, 0};
}

inline bool is_cuda_memory(std::int64_t device_type) {
  return device_type == kDLCUDA || device_type == kDLCUDAManaged;
}

// Returns the device that holds a tensor in CUDA memory. DLPack gives all managed memory the device
// number 0, so for that we ask the CUDA runtime.
inline int device_of(const DLTensor& tensor) {
  const bool asks_cuda = tensor.device.device_type == kDLCUDAManaged && tensor.data != nullptr &&
                         lent_calls != nullptr;
  return asks_cuda ? lent_calls->device_of(tensor.data) : tensor.device.device_id;
}

inline AnyPlace place_from(const char* operation, const DLTensor& tensor, CUstream_st* stream) {
  const DLDevice device = tensor.device;
  if (is_cuda_memory(device.device_type)) {
    return Cuda{device_of(tensor), stream};
  }
  if (device.device_type != kDLCPU && device.device_type != kDLCUDAHost) {
    fail<TypeError>(operation, ": DLPack's device type ", static_cast<int>(device.device_type),
                    " is neither the host nor CUDA");
  }
  return Cpu{};
}

}  // namespace detail
}  // namespace ndfuse
