// Turns C++ exceptions into Python's.
#pragma once

#include <exception>
#include <new>

#include <ndfuse/core/error.hpp>
#include <ndfuse/interop/python/object.hpp>

namespace ndfuse::detail {

// Sets the Python exception that matches an ndfuse error. Any other exception is rethrown.
inline void raise_in_python(const std::exception_ptr& exception) {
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
// exceptions the binding library therefore never gets to translate.
inline void raise_any_in_python(const std::exception_ptr& exception) noexcept {
  try {
    raise_in_python(exception);
  } catch (const PythonError&) {  // NOLINT(bugprone-empty-catch): it is set already.
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "a C++ exception that is not a std::exception");
  }
}

}  // namespace ndfuse::detail
