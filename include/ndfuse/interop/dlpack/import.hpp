// Wraps another library's DLPack tensor in an array, after checking its version, dtype and layout.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/interop/common/shared_layout.hpp>
#include <ndfuse/interop/dlpack/terms.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Whether we can read the tensor's fields. In another major version of DLPack, only the version and
// the deleter are sure to be in the same place.
template <class Managed>
bool is_readable([[maybe_unused]] const Managed& managed) {
  if constexpr (is_versioned<Managed>) {
    return managed.version.major == DLPACK_MAJOR_VERSION;
  } else {
    return true;
  }
}

// Waits for our kernels before the tensor is released. Once its deleter has run, the producer may
// reuse the memory at once, on any stream.
template <class Managed>
void wait_for_kernels(const Managed& managed, CUstream_st* stream) noexcept {
  if (lent_calls != nullptr && is_readable(managed) &&
      is_cuda_memory(managed.dl_tensor.device.device_type) && !lent_calls->must_skip_calls()) {
    ignoring_errors(
        [&] { lent_calls->synchronize_stream({device_of(managed.dl_tensor), stream}); });
  }
}

inline Layout layout_from(const char* operation, const DLTensor& tensor) {
  const std::size_t rank = to_size(checked_rank(operation, tensor.ndim));
  if (rank != 0 && tensor.shape == nullptr) {
    fail<ValueError>(operation, ": the tensor has rank ", rank, " and a null shape");
  }
  const DDim shape = make_ddim(std::span(tensor.shape, rank));
  check_shape(operation, shape);
  if (tensor.strides == nullptr || product(shape) == 0) {
    return {shape, contiguous_strides(shape)};
  }
  const DDim strides = make_ddim(std::span(tensor.strides, rank));
  double reach = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    reach += std::abs(static_cast<double>(strides[axis])) * static_cast<double>(shape[axis]);
  }
  if (reach > static_cast<double>(max_elements)) {
    fail<ShapeError>(operation, ": shape ", shape, " with strides ", strides,
                     " reaches beyond any memory");
  }
  return {shape, strides};
}

inline const std::byte* first_element(const char* operation, const DLTensor& tensor, DType dtype,
                                      const DDim& shape) {
  if (product(shape) == 0) {
    return nullptr;
  }
  if (tensor.data == nullptr) {
    fail<ValueError>(operation, ": the data is null, and shape ", shape, " has elements");
  }
  const std::byte* const data = static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<std::uintptr_t>(data) % facts_of(dtype).alignment != 0) {
    fail<ValueError>(operation, ": the data is not aligned to the ", facts_of(dtype).alignment,
                     " bytes that ", to_string(dtype), " needs; pass a copy");
  }
  return data;
}

// Checks a tensor and wraps it. `owner` calls the tensor's deleter, also if a check here throws.
template <class Managed>
DArray view_of_tensor(const char* operation, const Managed& managed, Owner owner,
                      CUstream_st* stream, std::uint64_t read_only_flags) {
  bool writable = true;
  if constexpr (is_versioned<Managed>) {
    if (!is_readable(managed)) {
      fail<ValueError>(operation, ": the tensor is of DLPack ", managed.version.major, '.',
                       managed.version.minor, ", and ndfuse reads 1.x");
    }
    writable = (managed.flags & read_only_flags) == 0;
  }
  const DLTensor& tensor = managed.dl_tensor;
  const AnyPlace place = place_from(operation, tensor, stream);
  const DType dtype = dtype_from(operation, tensor.dtype);
  const Layout layout = layout_from(operation, tensor);
  const std::byte* const data = first_element(operation, tensor, dtype, layout.shape);
  // A tensor whose elements overlap is read-only, because threads would race to write them.
  // PyTorch's expand and unfold make such tensors and do not flag them.
  writable = writable && !may_overlap_itself(layout.shape, layout.strides);
  return Access::make<DArray>(dtype, data, std::move(owner), layout, place, writable);
}

template <class Managed>
DArray import_tensor(Managed* managed, CUstream_st* stream) {
  if (managed == nullptr) {
    fail<ValueError>("from_dlpack: the tensor is null");
  }
  Owner owner(managed, [stream](Managed* tensor) {
    wait_for_kernels(*tensor, stream);
    run_deleter(tensor);
  });
  return view_of_tensor("from_dlpack", *managed, std::move(owner), stream,
                        DLPACK_FLAG_BITMASK_READ_ONLY);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
