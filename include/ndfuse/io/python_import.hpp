// Views a Python array, through `__dlpack__`.
#pragma once

#include <cstdint>
#include <memory>

#include <ndfuse/io/dlpack_import.hpp>
#include <ndfuse/io/python_terms.hpp>

namespace ndfuse::detail {

// Of a tensor that came from Python. The array's owner holds it, and so knows the framework.
struct PythonDeleter {
  Framework framework;
  CUstream_st* stream;

  template <class Managed>
  void operator()(Managed* managed) const noexcept {
    wait_for_kernels(*managed, stream);
    release_in_python([managed] { run_deleter(managed); });
  }
};

inline namespace NDFUSE_BUILD {

inline bool offers_dlpack(nanobind::handle object) {
  return nanobind::hasattr(object, "__dlpack__");
}

// Imports nothing: a module that is not loaded has no instances.
inline bool is_instance(nanobind::handle object, const char* module, const char* type) {
  const nanobind::handle loaded = PyDict_GetItemString(PyImport_GetModuleDict(), module);
  return loaded.is_valid() && nanobind::hasattr(loaded, type) &&
         nanobind::isinstance(object, loaded.attr(type));
}

inline Framework framework_of_object(nanobind::handle object) {
  if (is_instance(object, "numpy", "ndarray")) {
    return Framework::numpy;
  }
  return is_instance(object, "torch", "Tensor") ? Framework::torch : Framework::dlpack;
}

// None already means the default stream, but PyTorch has taken it to mean no order at all.
inline nanobind::object stream_argument(nanobind::handle object, Framework framework,
                                        CUstream_st* stream) {
  const bool may_queue_work = stream_calls != nullptr || stream != nullptr;
  if (framework == Framework::numpy || !may_queue_work ||
      !is_cuda_memory(nanobind::cast<std::int64_t>(object.attr("__dlpack_device__")()[0]))) {
    return nanobind::none();
  }
  return nanobind::int_(stream == nullptr ? python_default_stream
                                          : reinterpret_cast<std::intptr_t>(stream));
}

// A capsule holds the tensor and not its storage, which `module.double()` or `tensor.data = other`
// would free, so it is given a tensor of its own.
inline nanobind::object tensor_to_export(nanobind::handle tensor) {
  // A lazily negated tensor, such as z.conj().imag, is exported with the wrong sign.
  if (nanobind::cast<bool>(tensor.attr("is_neg")())) {
    fail<TypeError>("from_python: the tensor has its negative bit set; use tensor.resolve_neg()");
  }
  if (nanobind::cast<bool>(tensor.attr("requires_grad")) &&
      nanobind::cast<bool>(nanobind::module_::import_("torch").attr("is_grad_enabled")())) {
    fail<TypeError>(
        "from_python: the tensor requires grad; use tensor.detach() or torch.no_grad()");
  }
  return tensor.attr("detach")();
}

// Autograd then refuses a backward pass that needs the old values, as after its own in-place ops.
inline void announce_write(nanobind::handle object) {
  if (framework_of_object(object) == Framework::torch) {
    nanobind::module_::import_("torch.autograd.graph").attr("increment_version")(object);
  }
}

inline nanobind::object request_capsule(nanobind::handle source, Framework framework,
                                        CUstream_st* stream) {
  const nanobind::object object =
      framework == Framework::torch ? tensor_to_export(source) : nanobind::borrow(source);
  const nanobind::object method = object.attr("__dlpack__");
  const nanobind::object number = stream_argument(object, framework, stream);
  try {
    return method(nanobind::arg("stream") = number,
                  nanobind::arg("max_version") =
                      nanobind::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION),
                  nanobind::arg("copy") = false);
  } catch (const nanobind::python_error& error) {
    if (!error.matches(PyExc_TypeError)) {
      throw;
    }
  }
  // A producer from before DLPack 1.0 knows no other keyword.
  return number.is_none() ? method() : method(nanobind::arg("stream") = number);
}

template <class Managed>
DArray take_capsule(nanobind::handle capsule, const PythonDeleter& deleter) {
  auto* const managed =
      static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
  PyCapsule_SetName(capsule.ptr(), used_capsule_name<Managed>);
  // Writes to a copy would never reach the caller.
  return view_of_tensor("from_python", *managed, Owner(managed, deleter), deleter.stream,
                        DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED);
}

inline DArray import_object(nanobind::handle object, CUstream_st* stream) {
  const PythonDeleter deleter{framework_of_object(object), stream};
  nanobind::object capsule;
  try {
    capsule = request_capsule(object, deleter.framework, stream);
  } catch (const nanobind::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) {
      throw;
    }
    fail<TypeError>("from_python: this ", nanobind::inst_name(object).c_str(),
                    " cannot share its elements: ", nanobind::str(error.value()).c_str());
  }
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensorVersioned>) != 0) {
    return take_capsule<DLManagedTensorVersioned>(capsule, deleter);
  }
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensor>) != 0) {
    return take_capsule<DLManagedTensor>(capsule, deleter);
  }
  fail<TypeError>("from_python: __dlpack__ gave ", nanobind::repr(capsule).c_str(),
                  ", and not an unused DLPack capsule");
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
