// Arrays as arguments and results of functions bound with pybind11. This header needs pybind11 and
// dlpack.h: build with pybind11_add_module, and link ndfuse::pybind11.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <pybind11/pybind11.h>

#include <ndfuse/dlpack.hpp>
#include <ndfuse/interop/python/pybind11_casters.hpp>

// Each function here does what its namesake in nanobind.hpp does, and is described there.
namespace ndfuse::inline NDFUSE_BUILD::inline with_pybind11 {

/// Views any Python object that has `__dlpack__`, as a `DArray` parameter would. Needs the GIL.
[[nodiscard]] inline DArray from_python(pybind11::handle object,
                                        const DlpackOptions& options = {}) {
  return detail::from_python_with<detail::Pybind11>(object.ptr(), options.stream);
}

/// A Python array of the same elements, which keeps them alive. Needs the GIL.
template <class B = detail::Build>
[[nodiscard]] pybind11::object to_python(const DArray& array, Framework framework) {
  return pybind11::reinterpret_steal<pybind11::object>(
      detail::to_python_with<detail::Pybind11, B>(array, framework));
}

/// Makes ndfuse's errors reach Python under Python's own types. Call it in `PYBIND11_MODULE` if a
/// function can throw before any array has crossed.
inline void translate_errors() { detail::Pybind11::translate_errors(); }

}  // namespace ndfuse::inline NDFUSE_BUILD::inline with_pybind11

#include <ndfuse/core/restore_macros.hpp>
