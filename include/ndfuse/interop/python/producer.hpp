// The Python object that offers an array through `__dlpack__`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>

#include <ndfuse/interop/dlpack/export.hpp>
#include <ndfuse/interop/python/peers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline DArray read_only(const DArray& array) {
  return Access::make<DArray>(array.dtype(), array.data(), Access::owner(array), layout_of(array),
                              array.place(), false);
}

// The keywords of `__dlpack__`, each None if it was left out.
struct ExportRequest {
  nanobind::handle stream;
  nanobind::handle max_version;
  nanobind::handle device;
  nanobind::handle copy;

  [[nodiscard]] bool takes_versions() const {
    return !max_version.is_none() && nanobind::cast<int>(max_version[0]) >= 1;
  }

  [[nodiscard]] AnyPlace place_for(const DArray& array) const {
    if (device.is_none()) {
      return array.place();
    }
    const DLDevice own = dlpack_device(array.place());
    const int type = nanobind::cast<int>(device[0]);
    const int number = nanobind::cast<int>(device[1]);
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
    const auto number =
        stream.is_none() ? python_default_stream : nanobind::cast<std::intptr_t>(stream);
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
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the protocol passes it as a number.
    return {.stream = reinterpret_cast<CUstream_st*>(number),
            .stream_lasts = false,
            .may_use_any_stream = true};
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
  const bool copies =
      request.copy.is_none() ? reason != nullptr : nanobind::cast<bool>(request.copy);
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
inline const DArray* offered_array(nanobind::handle object) {
  return object.type().ptr() == producer_type ? &ProducerInstance::of(object.ptr()).array()
                                              : nullptr;
}

// Defines the Python type with the C API. A nanobind::class_ would need a module to live in, and
// would be shared by extensions that were built from different releases of ndfuse.
template <class B = Build>
class Producer {
 public:
  static nanobind::object make(const DArray& array) {
    nanobind::object stream;
    if (array.place().is_cuda() && array.place().cuda().stream != nullptr) {
      stream = cupy_stream(array.place().cuda().device);
    }
    PyObject* const self = PyType_GenericAlloc(type(), 0);
    if (self == nullptr) {
      nanobind::raise_python_error();
    }
    new (&array_in(self)) DArray(array);
    ProducerInstance::of(self).stream_object = stream.release().ptr();
    return nanobind::steal(self);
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
      return export_capsule<B>(array_in(self), {values[0], values[1], values[2], values[3]});
    } catch (const Error& error) {
      PyErr_SetString(PyExc_BufferError, error.what());
    } catch (const nanobind::cast_error&) {
      PyErr_SetString(PyExc_TypeError,
                      "__dlpack__: stream is an int, max_version and dl_device are pairs of ints, "
                      "and copy is a bool");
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
      PyObject* const created = PyType_FromSpec(&specification);
      if (created == nullptr) {
        nanobind::raise_python_error();
      }
      producer_type = created;
    }
    return reinterpret_cast<PyTypeObject*>(producer_type.load());
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
