// Uses what PyTorch and CuPy offer beyond `__dlpack__`: their current streams, and PyTorch's table
// of C functions, which exchanges a tensor in a tenth of the time.
#pragma once

#include <atomic>
#include <cstdint>

#include <ndfuse/interop/dlpack/terms.hpp>
#include <ndfuse/interop/python/object.hpp>

#if DLPACK_MINOR_VERSION < 3
#error "ndfuse's Python bindings need the dlpack.h of DLPack 1.3 or later"
#endif

namespace ndfuse::detail {

// Returns an attribute of a module, or null if that is not loaded or has none. It never imports: if
// a module is not loaded, no object can be an instance of its types.
inline PythonObject from_loaded_module(PyObject* module_name, PyObject* name) {
  const PythonObject module =
      PythonObject::borrow(PyDict_GetItem(PyImport_GetModuleDict(), module_name));
  return module && module.has_attribute(name) ? module.attribute(name) : PythonObject();
}

inline bool is_instance(const PythonObject& object, PyObject* module_name, PyObject* name) {
  const PythonObject type = from_loaded_module(module_name, name);
  return type && PyType_Check(type.get()) != 0 &&
         PyObject_TypeCheck(object.get(), reinterpret_cast<PyTypeObject*>(type.get())) != 0;
}

inline CUstream_st* stream_from_number(std::int64_t number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as a number.
  return reinterpret_cast<CUstream_st*>(static_cast<std::intptr_t>(number));
}

// PyTorch's objects, which are looked up once and never released.
class Torch {
 public:
  // This uses no function-local static. An import can release the GIL, and a second thread would
  // then hold the GIL while it waits for the static, which is a deadlock. At worst this runs twice.
  static const Torch& load() {
    if (instance == nullptr) {
      instance = new Torch(PythonObject::take(PyImport_ImportModule("torch")));
    }
    return *instance;
  }

  // Whether the type is exactly Tensor or Parameter. A subclass may have no elements of its own, or
  // its own way to share them. It is false until `load` has been called.
  static bool is_plain_tensor(const PythonObject& object) {
    const Torch* const torch = instance;
    return torch != nullptr &&
           (object.type() == torch->tensor_.get() || object.type() == torch->parameter_.get());
  }

  // PyTorch's DLPack exchange functions, or null for a release of PyTorch that has none.
  [[nodiscard]] const DLPackExchangeAPI* table() const { return table_; }

  [[nodiscard]] PythonObject from_dlpack(const PythonObject& producer) const {
    return module_.attribute("from_dlpack"_name)(producer);
  }

  [[nodiscard]] CUstream_st* current_stream(int device) const {
    if (table_ == nullptr) {
      const PythonObject function = module_.attribute("cuda"_name).attribute("current_stream"_name);
      const PythonObject current = function(PythonObject::integer(device));
      return stream_from_number(current.attribute("cuda_stream"_name).to_integer());
    }
    void* stream = nullptr;
    if (table_->current_work_stream(kDLCUDA, device, &stream) != 0) {
      throw PythonError();
    }
    return static_cast<CUstream_st*>(stream);
  }

  // Refuses a tensor whose memory does not hold its values, or whose gradient would be lost.
  void require_shareable(const PythonObject& tensor) const {
    // A lazily negated tensor, such as z.conj().imag, is exported with the wrong sign.
    if (is_neg_(tensor).to_bool()) {
      fail<TypeError>("from_python: the tensor has its negative bit set; use tensor.resolve_neg()");
    }
    if (tensor.attribute("requires_grad"_name).to_bool() && is_grad_enabled_().to_bool()) {
      fail<TypeError>(
          "from_python: the tensor requires grad; use tensor.detach() or torch.no_grad()");
    }
  }

  [[nodiscard]] bool is_conjugated(const PythonObject& tensor) const {
    return is_conj_(tensor).to_bool();
  }

  [[nodiscard]] PythonObject storage_of(const PythonObject& tensor) const {
    return untyped_storage_(tensor);
  }

  // Tells autograd that the tensor is written. It then refuses a backward pass that needs the old
  // values, as it does after PyTorch's own in-place operations.
  void increment_version(const PythonObject& tensor) const { increment_version_(tensor); }

 private:
  explicit Torch(const PythonObject& torch)
      : module_(torch),
        tensor_(torch.attribute("Tensor"_name)),
        parameter_(torch.attribute("nn"_name).attribute("Parameter"_name)),
        is_neg_(tensor_.attribute("is_neg"_name)),
        is_conj_(tensor_.attribute("is_conj"_name)),
        untyped_storage_(tensor_.attribute("untyped_storage"_name)),
        is_grad_enabled_(torch.attribute("is_grad_enabled"_name)),
        increment_version_(torch.attribute("autograd"_name)
                               .attribute("graph"_name)
                               .attribute("increment_version"_name)) {
    if (!tensor_.has_attribute("__dlpack_c_exchange_api__"_name)) {
      return;
    }
    const PythonObject capsule = tensor_.attribute("__dlpack_c_exchange_api__"_name);
    constexpr const char* name = "dlpack_exchange_api";
    if (PyCapsule_IsValid(capsule.get(), name) != 0) {
      const auto* const table =
          static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.get(), name));
      table_ = table->header.version.major == DLPACK_MAJOR_VERSION ? table : nullptr;
    }
  }

  static inline std::atomic<const Torch*> instance = nullptr;

  PythonObject module_;
  PythonObject tensor_;
  PythonObject parameter_;
  PythonObject is_neg_;
  PythonObject is_conj_;
  PythonObject untyped_storage_;
  PythonObject is_grad_enabled_;
  PythonObject increment_version_;
  const DLPackExchangeAPI* table_ = nullptr;
};

// The library that an array comes from. Only those that need their own treatment are told apart.
enum class Peer : std::uint8_t { numpy, torch, cupy, unknown };

inline Peer peer_of(const PythonObject& object) {
  if (Torch::is_plain_tensor(object)) {
    return Peer::torch;
  }
  if (is_instance(object, "numpy"_name, "ndarray"_name)) {
    return Peer::numpy;
  }
  if (is_instance(object, "torch"_name, "Tensor"_name)) {
    return Peer::torch;
  }
  return is_instance(object, "cupy"_name, "ndarray"_name) ? Peer::cupy : Peer::unknown;
}

// Returns CuPy's current stream on a device, or null if CuPy is not loaded. CuPy destroys a stream
// with its last reference, so every array on that stream must hold one.
inline PythonObject cupy_stream(int device) {
  const PythonObject cuda = from_loaded_module("cupy"_name, "cuda"_name);
  return cuda ? cuda.attribute("get_current_stream"_name)(PythonObject::integer(device))
              : PythonObject();
}

}  // namespace ndfuse::detail
