// Uses what PyTorch and CuPy offer beyond `__dlpack__`: their current streams, and PyTorch's table
// of C functions, which exchanges a tensor in a tenth of the time.
#pragma once

#include <atomic>
#include <cstdint>

#include <ndfuse/interop/python/terms.hpp>

#if DLPACK_MINOR_VERSION < 3
#error "ndfuse's Python bindings need the dlpack.h of DLPack 1.3 or later"
#endif

namespace ndfuse::detail {

// Returns the module if it is loaded and has this attribute, and otherwise a null handle. It never
// imports: if a module is not loaded, no object can be an instance of its types.
inline nanobind::handle loaded_module(const char* name, const char* attribute) {
  const nanobind::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return module.is_valid() && nanobind::hasattr(module, attribute) ? module : nanobind::handle();
}

inline bool is_instance(nanobind::handle object, const char* module, const char* type) {
  const nanobind::handle loaded = loaded_module(module, type);
  return loaded.is_valid() && nanobind::isinstance(object, loaded.attr(type));
}

inline CUstream_st* stream_from_number(nanobind::handle number) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python holds a stream as a number.
  return reinterpret_cast<CUstream_st*>(nanobind::cast<std::intptr_t>(number));
}

// PyTorch's objects, which are looked up once and never released.
class Torch {
 public:
  // Returns null until `load` has been called.
  static const Torch* loaded() { return instance; }

  // This uses no function-local static. An import can release the GIL, and a second thread would
  // then hold the GIL while it waits for the static, which is a deadlock. At worst this runs twice.
  static const Torch& load() {
    if (instance == nullptr) {
      instance = new Torch(nanobind::module_::import_("torch"));
    }
    return *instance;
  }

  // Whether the type is exactly Tensor or Parameter. A subclass may have no elements of its own, or
  // its own way to share them.
  [[nodiscard]] bool is_plain_tensor(nanobind::handle object) const {
    return object.type().is(tensor_) || object.type().is(parameter_);
  }

  // PyTorch's DLPack exchange functions, or null for a release of PyTorch that has none.
  [[nodiscard]] const DLPackExchangeAPI* table() const { return table_; }

  [[nodiscard]] CUstream_st* current_stream(int device) const {
    if (table_ == nullptr) {
      return stream_from_number(
          module_.attr("cuda").attr("current_stream")(device).attr("cuda_stream"));
    }
    void* stream = nullptr;
    if (table_->current_work_stream(kDLCUDA, device, &stream) != 0) {
      nanobind::raise_python_error();
    }
    return static_cast<CUstream_st*>(stream);
  }

  // Refuses a tensor whose memory does not hold its values, or whose gradient would be lost.
  void require_shareable(nanobind::handle tensor) const {
    // A lazily negated tensor, such as z.conj().imag, is exported with the wrong sign.
    if (nanobind::cast<bool>(is_neg_(tensor))) {
      fail<TypeError>("from_python: the tensor has its negative bit set; use tensor.resolve_neg()");
    }
    if (nanobind::cast<bool>(tensor.attr(requires_grad_)) &&
        nanobind::cast<bool>(is_grad_enabled_())) {
      fail<TypeError>(
          "from_python: the tensor requires grad; use tensor.detach() or torch.no_grad()");
    }
  }

  [[nodiscard]] bool is_conjugated(nanobind::handle tensor) const {
    return nanobind::cast<bool>(is_conj_(tensor));
  }

  [[nodiscard]] nanobind::object storage_of(nanobind::handle tensor) const {
    return untyped_storage_(tensor);
  }

  // Tells autograd that the tensor is about to be written. It then refuses a backward pass that
  // needs the old values, as it does after PyTorch's own in-place operations.
  void announce_write(nanobind::handle tensor) const { increment_version_(tensor); }

 private:
  explicit Torch(const nanobind::module_& torch)
      : module_(torch),
        tensor_(torch.attr("Tensor")),
        parameter_(torch.attr("nn").attr("Parameter")),
        is_neg_(tensor_.attr("is_neg")),
        is_conj_(tensor_.attr("is_conj")),
        untyped_storage_(tensor_.attr("untyped_storage")),
        requires_grad_(nanobind::steal(PyUnicode_InternFromString("requires_grad"))),
        is_grad_enabled_(torch.attr("is_grad_enabled")),
        increment_version_(torch.attr("autograd").attr("graph").attr("increment_version")) {
    const auto capsule = nanobind::getattr(tensor_, "__dlpack_c_exchange_api__", nanobind::none());
    constexpr const char* name = "dlpack_exchange_api";
    if (PyCapsule_IsValid(capsule.ptr(), name) != 0) {
      const auto* const table =
          static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), name));
      table_ = table->header.version.major == DLPACK_MAJOR_VERSION ? table : nullptr;
    }
  }

  static inline std::atomic<const Torch*> instance = nullptr;

  nanobind::object module_;
  nanobind::object tensor_;
  nanobind::object parameter_;
  nanobind::object is_neg_;
  nanobind::object is_conj_;
  nanobind::object untyped_storage_;
  nanobind::object requires_grad_;
  nanobind::object is_grad_enabled_;
  nanobind::object increment_version_;
  const DLPackExchangeAPI* table_ = nullptr;
};

// The library that an array comes from. Only those that need their own treatment are told apart.
enum class Peer : std::uint8_t { numpy, torch, cupy, unknown };

inline bool is_plain_tensor(nanobind::handle object) {
  const Torch* const torch = Torch::loaded();
  return torch != nullptr && torch->is_plain_tensor(object);
}

inline Peer peer_of(nanobind::handle object) {
  if (is_plain_tensor(object)) {
    return Peer::torch;
  }
  if (is_instance(object, "numpy", "ndarray")) {
    return Peer::numpy;
  }
  if (is_instance(object, "torch", "Tensor")) {
    return Peer::torch;
  }
  return is_instance(object, "cupy", "ndarray") ? Peer::cupy : Peer::unknown;
}

// Returns CuPy's current stream on a device, or a null object if CuPy is not loaded. CuPy destroys
// a stream with its last reference, so every array on that stream must hold one.
inline nanobind::object cupy_stream(int device) {
  const nanobind::handle cupy = loaded_module("cupy", "cuda");
  return cupy.is_valid() ? cupy.attr("cuda").attr("get_current_stream")(device)
                         : nanobind::object();
}

}  // namespace ndfuse::detail
