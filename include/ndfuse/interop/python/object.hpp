// The little of Python's C API that exchanging arrays needs, with references that count themselves.
// It uses no binding library, so nanobind.hpp and pybind11.hpp share all that is built on it. It
// keeps to the stable ABI of Python 3.10.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <utility>

#include <Python.h>

namespace ndfuse::detail {

// Says that a call of Python failed. The exception itself stays in Python's error indicator, until
// whoever catches this clears it or hands it to the binding library.
struct PythonError : std::exception {};

// A counted reference to a Python object, or null. Every use needs the GIL.
class PythonObject {
 public:
  PythonObject() = default;
  PythonObject(const PythonObject& other) : object_(other.object_) { Py_XINCREF(object_); }
  PythonObject(PythonObject&& other) noexcept : object_(other.release()) {}
  PythonObject& operator=(const PythonObject& other) = delete;
  ~PythonObject() { Py_XDECREF(object_); }

  PythonObject& operator=(PythonObject&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  // Takes over the new reference that a function of the C API returned, where null means failure.
  static PythonObject take(PyObject* result) {
    if (result == nullptr) {
      throw PythonError();
    }
    return PythonObject(result);
  }

  static PythonObject borrow(PyObject* object) {
    Py_XINCREF(object);
    return PythonObject(object);
  }

  static PythonObject integer(std::int64_t value) { return take(PyLong_FromLongLong(value)); }

  explicit operator bool() const { return object_ != nullptr; }
  [[nodiscard]] PyObject* get() const { return object_; }
  [[nodiscard]] PyObject* release() { return std::exchange(object_, nullptr); }

  [[nodiscard]] bool is_none() const { return object_ == Py_None; }
  [[nodiscard]] PyObject* type() const { return reinterpret_cast<PyObject*>(Py_TYPE(object_)); }

  [[nodiscard]] bool has_attribute(PyObject* name) const {
    return PyObject_HasAttr(object_, name) != 0;
  }

  [[nodiscard]] PythonObject attribute(PyObject* name) const {
    return take(PyObject_GetAttr(object_, name));
  }

  [[nodiscard]] PythonObject item(Py_ssize_t index) const {
    return take(PySequence_GetItem(object_, index));
  }

  template <std::same_as<PythonObject>... Arguments>
  PythonObject operator()(const Arguments&... arguments) const {
#if defined(Py_LIMITED_API)
    return take(PyObject_CallFunctionObjArgs(object_, arguments.get()..., nullptr));
#else
    PyObject* const values[] = {arguments.get()..., nullptr};
    return take(PyObject_Vectorcall(object_, values, sizeof...(Arguments), nullptr));
#endif
  }

  [[nodiscard]] PythonObject call_with_keywords(const PythonObject& dictionary) const {
    return take(PyObject_Call(object_, take(PyTuple_New(0)).get(), dictionary.get()));
  }

  // Sets an entry of a dictionary.
  void set(PyObject* key, PyObject* value) const {
    if (PyDict_SetItem(object_, key, value) != 0) {
      throw PythonError();
    }
  }

  [[nodiscard]] bool to_bool() const { return checked(PyObject_IsTrue(object_)) != 0; }
  [[nodiscard]] std::int64_t to_integer() const { return checked(PyLong_AsLongLong(object_)); }

  // What Python's `str` gives.
  [[nodiscard]] std::string to_string() const {
    const PythonObject bytes =
        take(PyUnicode_AsEncodedString(take(PyObject_Str(object_)).get(), "utf-8", "replace"));
    return PyBytes_AsString(bytes.get());
  }

 private:
  explicit PythonObject(PyObject* object) : object_(object) {}

  static std::int64_t checked(std::int64_t result) {
    if (result == -1 && PyErr_Occurred() != nullptr) {
      throw PythonError();
    }
    return result;
  }

  PyObject* object_ = nullptr;
};

template <std::size_t Size>
struct StringLiteral {
  constexpr StringLiteral(const char (&text)[Size]) { std::copy_n(text, Size, characters); }

  char characters[Size]{};
};

// `"detach"_name` is that Python string. It is made and hashed once, and not for each look-up.
template <StringLiteral Text>
PyObject* operator""_name() {
  static PyObject* const name =
      PythonObject::take(PyUnicode_InternFromString(Text.characters)).release();
  return name;
}

// The name of an object's class with that of its module, such as "torch.Tensor" or "list".
inline std::string type_name(const PythonObject& object) {
  const PythonObject type = PythonObject::borrow(object.type());
  const std::string module = type.attribute("__module__"_name).to_string();
  const std::string name = type.attribute("__name__"_name).to_string();
  return module == "builtins" ? name : module + '.' + name;
}

// Clears Python's error indicator, and returns the exception that it held.
inline PythonObject take_python_exception() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return PythonObject::take(value);
}

// Calls `clean_up` with the GIL held, from any thread and at any time. It leaves Python's error
// indicator as it was. Once the interpreter has begun to shut down it cannot be entered, and
// nothing is called.
template <class CleanUp>
void clean_up_in_python(CleanUp clean_up) noexcept {
  if (Py_IsInitialized() == 0) {
    return;
  }
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  clean_up();
  PyErr_Restore(type, value, traceback);
  PyGILState_Release(gil);
}

}  // namespace ndfuse::detail
