// Arrays as arguments and results of functions bound with nanobind. This header needs nanobind and
// dlpack.h: build with nanobind_add_module, and link ndfuse::nanobind.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <nanobind/nanobind.h>

#include <ndfuse/dlpack.hpp>
#include <ndfuse/interop/python/casters.hpp>

namespace ndfuse::inline NDFUSE_BUILD {

/// Views any Python object that has `__dlpack__`, as a `DArray` parameter would. On a device, the
/// array is on `stream`, which is put in order with the producer's. With none, it is on the current
/// stream of PyTorch or CuPy, and otherwise on the default stream. Needs the GIL.
///
/// Throws TypeError if the object will not share its elements, and otherwise as `from_dlpack` does.
[[nodiscard]] inline DArray from_python(nanobind::handle object,
                                        const DlpackOptions& options = {}) {
  translate_errors();
  if (!detail::offers_dlpack(object)) {
    detail::fail<TypeError>("from_python: expected an array with __dlpack__, and got ",
                            nanobind::inst_name(object).c_str());
  }
  return detail::import_object(object, options.stream);
}

/// The framework of the argument that an array views. For any other array, the one that returning
/// it would use: NumPy if that can hold it.
[[nodiscard]] inline Framework framework_of(const DArray& array) {
  const auto* const deleter = detail::Access::owner(array).deleter<detail::PythonDeleter>();
  if (deleter == nullptr) {
    return detail::default_framework(array);
  }
  if (deleter->peer == detail::Peer::numpy) {
    return Framework::numpy;
  }
  return deleter->peer == detail::Peer::torch ? Framework::torch : Framework::dlpack;
}

/// A Python array of the same elements, which keeps them alive. Needs the GIL.
///
///     return nd::to_python(y, nd::framework_of(x));  // a tensor for a tensor
///
/// Memory that was wrapped with no owner is copied, and so is, for PyTorch, a read-only or a
/// reversed view. Throws TypeError if NumPy is asked to hold bfloat16 or device memory.
template <class B = detail::Build>
[[nodiscard]] nanobind::object to_python(const DArray& array, Framework framework) {
  translate_errors();
  return detail::export_object<B>(detail::lacks_owner(array) ? array.clone<B>() : array, framework);
}

}  // namespace ndfuse::inline NDFUSE_BUILD

#include <ndfuse/core/restore_macros.hpp>
