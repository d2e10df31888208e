// What both importing and exporting Python arrays need: capsule names, the GIL and exceptions.
#pragma once

#include <cstdint>
#include <exception>
#include <new>

#include <nanobind/nanobind.h>

#include <ndfuse/interop/dlpack/terms.hpp>

namespace ndfuse {

/// A kind of Python array.
enum class Framework : std::uint8_t {
  numpy,
  torch,
  dlpack  ///< An object for any library's `from_dlpack`.
};

namespace detail {

// A capsule stores only a pointer to its name, so the names need static storage.
template <class Managed>
inline constexpr const char* capsule_name =
    is_versioned<Managed> ? "dltensor_versioned" : "dltensor";

template <class Managed>
inline constexpr const char* used_capsule_name =
    is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

// In `__dlpack__`, the default stream is 1, and 0 is forbidden.
inline constexpr std::intptr_t python_default_stream = 1;
inline constexpr std::intptr_t python_no_stream = -1;

// nanobind 3 can fail to take the GIL during shutdown. nanobind 2 always takes it.
template <class Gil>
bool is_held(const Gil& gil) {
  if constexpr (requires { gil.is_valid(); }) {
    return gil.is_valid();
  } else {
    return true;
  }
}

// Calls `release` with the GIL held, from any thread and at any time. Once the interpreter has
// begun to shut down it cannot be entered, so the object is leaked until the process ends.
template <class Release>
void release_in_python(Release release) noexcept {
  if (Py_IsInitialized() != 0) {
    const nanobind::gil_scoped_acquire gil;
    if (detail::is_held(gil)) {
      const nanobind::error_scope exception_in_flight;
      release();
    }
  }
}

// Sets the Python exception that matches an ndfuse error. Any other exception is rethrown.
inline void raise_in_python(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const TypeError& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const ShapeError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const ValueError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const IndexError& error) {
    PyErr_SetString(PyExc_IndexError, error.what());
  } catch (const IoError& error) {
    // The text may hold a path, which need not be UTF-8.
    PyErr_Format(PyExc_OSError, "%s", error.what());
  } catch (const CudaError& error) {
    PyErr_SetString(error.is_out_of_memory() ? PyExc_MemoryError : PyExc_RuntimeError,
                    error.what());
  }
}

// Sets a Python exception for any C++ one. It is for functions that must not throw, whose
// exceptions nanobind therefore never gets to translate.
inline void raise_any_in_python(const std::exception_ptr& exception) noexcept {
  try {
    raise_in_python(exception, nullptr);
  } catch (nanobind::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "a C++ exception that is not a std::exception");
  }
}

}  // namespace detail

/// Makes ndfuse's errors reach Python as TypeError, ValueError, IndexError, OSError and
/// MemoryError, and not all as RuntimeError. The first array to cross does this too, so call it in
/// `NB_MODULE` if a function can throw before then.
inline void translate_errors() {
  [[maybe_unused]] static const bool is_registered = [] {
    nanobind::register_exception_translator(detail::raise_in_python);
    return true;
  }();
}

}  // namespace ndfuse
