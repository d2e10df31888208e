// The Python object that offers an array through `__dlpack__`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include <ndfuse/interop/dlpack/export.hpp>
#include <ndfuse/interop/python/errors.hpp>
#include <ndfuse/interop/python/peers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A capsule stores only a pointer to its name, so the name needs static storage.
template <class Managed>
inline constexpr const char* capsule_name =
    is_versioned<Managed> ? "dltensor_versioned" : "dltensor";

// In `__dlpack__`, the default stream is 1, and 0 is forbidden.
inline constexpr std::int64_t python_default_stream = 1;
inline constexpr std::int64_t python_no_stream = -1;

// The keywords of `__dlpack__`, each None if it was left out.
struct ExportRequest {
  PythonObject stream;
  PythonObject max_version;
  PythonObject device;
  PythonObject copy;

  [[nodiscard]] bool takes_versions() const {
    return !max_version.is_none() && max_version.item(0).to_integer() >= 1;
  }

  [[nodiscard]] AnyPlace place_for(const DArray& array) const {
    if (device.is_none()) {
      return array.place();
    }
    const DLDevice own = dlpack_device(array.place());
    const std::int64_t type = device.item(0).to_integer();
    const std::int64_t number = device.item(1).to_integer();
    if (type == own.device_type && number == own.device_id) {
      return array.place();
    }
    if (type != kDLCPU) {
      fail<ValueError>("__dlpack__: the array cannot move to device (", type, ", ", number, ')');
    }
    return Cpu{};
  }

  // Interprets the `stream` keyword. The protocol does not say how long that stream will exist.
  [[nodiscard]] Consumer consumer_on(AnyPlace place) const {
    const std::int64_t number = stream.is_none() ? python_default_stream : stream.to_integer();
    if (stream.is_none() || (place.is_cuda() && number == python_default_stream)) {
      return {.may_use_any_stream = true};
    }
    if (number == python_no_stream) {
      return {.wants_order = false, .may_use_any_stream = true};
    }
    if (!place.is_cuda() || number <= 0) {
      fail<ValueError>("__dlpack__: ", number, " is not a stream of ",
                       place.is_cuda() ? "CUDA, whose default stream is 1" : "the host");
    }
    return {
        .stream = stream_from_number(number), .stream_lasts = false, .may_use_any_stream = true};
  }
};

template <class Managed>
PyObject* capsule_of(const DArray& array, const Consumer& consumer, [[maybe_unused]] bool copied) {
  Managed* const managed = ExportedTensor<Managed>::make("__dlpack__", array, consumer);
  if constexpr (is_versioned<Managed>) {
    managed->flags |= copied ? DLPACK_FLAG_BITMASK_IS_COPIED : 0;
  }
  PyObject* const capsule = PyCapsule_New(managed, capsule_name<Managed>, [](PyObject* self) {
    // A consumer renames the capsule, and then calls the deleter itself.
    if (PyCapsule_IsValid(self, capsule_name<Managed>) != 0) {
      run_deleter(static_cast<Managed*>(PyCapsule_GetPointer(self, capsule_name<Managed>)));
    }
  });
  if (capsule == nullptr) {
    run_deleter(managed);
  }
  return capsule;
}

// Says why the array must be copied for this consumer, or returns null if it can be shared.
inline const char* reason_to_copy(const DArray& array, AnyPlace place, bool versioned) {
  if (place != array.place()) {
    return "it is on another device";
  }
  if (runs_backward(array.shape(), array.strides())) {
    return "it has a negative stride, on which PyTorch aborts";
  }
  return versioned || array.is_writable() ? nullptr
                                          : "it is read-only, which a legacy tensor cannot say";
}

template <class B = Build>
PyObject* export_capsule(const DArray& array, const ExportRequest& request) {
  const bool versioned = request.takes_versions();
  const AnyPlace place = request.place_for(array);
  const Consumer consumer = request.consumer_on(place);
  const char* const reason = reason_to_copy(array, place, versioned);
  const bool copies = request.copy.is_none() ? reason != nullptr : request.copy.to_bool();
  if (reason != nullptr && !copies) {
    fail<ValueError>("__dlpack__: copy is False, and the array needs a copy: ", reason);
  }
  DArray shared = array;
  if (copies) {
    shared = place == array.place() ? array.clone<B>() : array.to<B>(place);
  }
  return versioned ? capsule_of<DLManagedTensorVersioned>(shared, consumer, copies)
                   : capsule_of<DLManagedTensor>(shared, consumer, copies);
}

struct ProducerInstance {
  PyObject header;
  PyObject* stream_object;  // If not null, it keeps the array's stream alive.
  alignas(DArray) std::byte storage[sizeof(DArray)];

  static ProducerInstance& of(PyObject* self) { return *reinterpret_cast<ProducerInstance*>(self); }

  DArray& array() { return *reinterpret_cast<DArray*>(storage); }
};

// The Python type of our producers, which is null until the first one is made. It is not a
// function-local static: making a type can release the GIL, and a second thread would then hold the
// GIL while it waits for the static. At worst the type is made twice.
inline std::atomic<PyObject*> producer_type = nullptr;

// Returns the array inside the object if that is one of our producers, and otherwise null.
inline const DArray* offered_array(const PythonObject& object) {
  return object.type() == producer_type ? &ProducerInstance::of(object.get()).array() : nullptr;
}

// Defines the Python type with the C API. A bound class would need a module to live in, and
// would be shared by extensions that were built from different releases of ndfuse.
template <class B = Build>
class Producer {
 public:
  static PythonObject make(const DArray& array) {
    PythonObject stream;
    if (array.place().is_cuda() && array.place().cuda().stream != nullptr) {
      stream = cupy_stream(array.place().cuda().device);
    }
    PythonObject self = PythonObject::take(PyType_GenericAlloc(type(), 0));
    new (&array_in(self.get())) DArray(array);
    ProducerInstance::of(self.get()).stream_object = stream.release();
    return self;
  }

 private:
  static DArray& array_in(PyObject* self) { return ProducerInstance::of(self).array(); }

  static void destroy(PyObject* self) {
    PyTypeObject* const own_type = Py_TYPE(self);
    array_in(self).~DArray();
    Py_XDECREF(ProducerInstance::of(self).stream_object);
    PyObject_Free(self);
    Py_DECREF(own_type);
  }

  static PyObject* dlpack(PyObject* self, PyObject* arguments, PyObject* keywords) {
    static const char* names[] = {"stream", "max_version", "dl_device", "copy", nullptr};
    PyObject* values[] = {Py_None, Py_None, Py_None, Py_None};
    if (PyArg_ParseTupleAndKeywords(arguments, keywords, "|$OOOO:__dlpack__",
                                    const_cast<char**>(names), &values[0], &values[1], &values[2],
                                    &values[3]) == 0) {
      return nullptr;
    }
    try {
      return export_capsule<B>(array_in(self),
                               {PythonObject::borrow(values[0]), PythonObject::borrow(values[1]),
                                PythonObject::borrow(values[2]), PythonObject::borrow(values[3])});
    } catch (const Error& error) {
      PyErr_SetString(PyExc_BufferError, error.what());
    } catch (...) {
      raise_any_in_python(std::current_exception());
    }
    return nullptr;
  }

  static PyObject* dlpack_device(PyObject* self, PyObject* /*arguments*/) {
    const DLDevice device = detail::dlpack_device(array_in(self).place());
    return Py_BuildValue("(ii)", static_cast<int>(device.device_type), device.device_id);
  }

  static PyTypeObject* type() {
    // Python's method table stores every function under one type. Casting through void(*)() tells
    // the compiler that the mismatch is intended.
    static PyMethodDef methods[] = {
        {"__dlpack__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(dlpack)),
         METH_VARARGS | METH_KEYWORDS, nullptr},
        {"__dlpack_device__", dlpack_device, METH_NOARGS, nullptr},
        {}};
    static PyType_Slot members[] = {
        {Py_tp_doc, const_cast<char*>("An array to pass to any library's from_dlpack.")},
        {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
        {Py_tp_methods, methods},
        {}};
    static PyType_Spec specification = {"ndfuse.DLPackArray", sizeof(ProducerInstance), 0,
                                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                        members};
    if (producer_type == nullptr) {
      producer_type = PythonObject::take(PyType_FromSpec(&specification)).release();
    }
    return reinterpret_cast<PyTypeObject*>(producer_type.load());
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
