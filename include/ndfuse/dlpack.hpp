// Sharing elements with other libraries through DLPack. This header needs dlpack.h: link
// ndfuse::dlpack.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/interop/dlpack/export.hpp>
#include <ndfuse/interop/dlpack/import.hpp>
#include <ndfuse/ndfuse.hpp>

namespace ndfuse::inline NDFUSE_BUILD {

/// A tensor of the same elements, with no copy. It keeps them alive until its deleter is called,
/// which whoever takes it must do once. An expression is evaluated first.
///
///     DLManagedTensorVersioned* tensor = nd::to_dlpack(a.transpose());
///
/// PyTorch aborts on a negative stride and ignores the read-only flag, so give it a `clone()` of
/// such an array.
///
/// On a device, `stream` is made to wait for the array's. It must last until the deleter is called,
/// which makes the array's stream wait for it in turn.
[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack(const DArray& array,
                                                         const DlpackOptions& options = {}) {
  return detail::ExportedTensor<DLManagedTensorVersioned>::make("to_dlpack", array,
                                                                {options.stream});
}

/// The same for a consumer from before DLPack 1.0. Throws TypeError for a read-only array.
[[nodiscard]] inline DLManagedTensor* to_dlpack_legacy(const DArray& array,
                                                       const DlpackOptions& options = {}) {
  return detail::ExportedTensor<DLManagedTensor>::make("to_dlpack_legacy", array, {options.stream});
}

/// Takes over a tensor, with no copy. Its deleter runs once: when the last view is gone, or before
/// this throws. The array is read-only if the tensor says so, or if its elements may overlap.
///
///     nd::NDArray<float> a = nd::from_dlpack(tensor).as<float>();
///
/// Throws TypeError for an unknown dtype or device, ShapeError for an impossible shape, and
/// ValueError for null or misaligned data or another major version.
///
/// On a device, the elements must be ready on `stream`, which becomes the array's. The host waits
/// for that stream before it runs the deleter.
[[nodiscard]] inline DArray from_dlpack(DLManagedTensorVersioned* tensor,
                                        const DlpackOptions& options = {}) {
  return detail::import_tensor(tensor, options.stream);
}

[[nodiscard]] inline DArray from_dlpack(DLManagedTensor* tensor,
                                        const DlpackOptions& options = {}) {
  return detail::import_tensor(tensor, options.stream);
}

}  // namespace ndfuse::inline NDFUSE_BUILD

#include <ndfuse/core/restore_macros.hpp>
