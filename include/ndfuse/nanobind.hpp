// Arrays as arguments and results of functions bound with nanobind. This header needs nanobind and
// dlpack.h: build with nanobind_add_module, and link ndfuse::nanobind.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <nanobind/nanobind.h>

#include <ndfuse/dlpack.hpp>
#include <ndfuse/interop/python/nanobind_casters.hpp>

// The inner namespace keeps these functions apart from their namesakes for other libraries.
namespace ndfuse::inline NDFUSE_BUILD::inline with_nanobind {

/// Views any Python object that has `__dlpack__`, as a `DArray` parameter would. On a device, the
/// array is on `stream`, which is put in order with the producer's. With none, it is on the current
/// stream of PyTorch or CuPy, and otherwise on the default stream. Needs the GIL.
///
/// Throws TypeError if the object will not share its elements, and otherwise as `from_dlpack` does.
[[nodiscard]] inline DArray from_python(nanobind::handle object,
                                        const DlpackOptions& options = {}) {
  return detail::from_python_with<detail::Nanobind>(object.ptr(), options.stream);
}

/// A Python array of the same elements, which keeps them alive. Needs the GIL.
///
///     return nd::to_python(y, nd::framework_of(x));  // a tensor for a tensor
///
/// Memory that was wrapped with no owner is copied, and so is, for PyTorch, a read-only or a
/// reversed view. Throws TypeError if NumPy is asked to hold bfloat16 or device memory.
template <class B = detail::Build>
[[nodiscard]] nanobind::object to_python(const DArray& array, Framework framework) {
  return nanobind::steal(detail::to_python_with<detail::Nanobind, B>(array, framework));
}

/// Makes ndfuse's errors reach Python as TypeError, ValueError, IndexError, OSError and
/// MemoryError, and not all as RuntimeError. The first array to cross does this too, so call it in
/// `NB_MODULE` if a function can throw before then.
inline void translate_errors() { detail::Nanobind::translate_errors(); }

}  // namespace ndfuse::inline NDFUSE_BUILD::inline with_nanobind

#include <ndfuse/core/restore_macros.hpp>
