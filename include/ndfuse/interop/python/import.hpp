// Wraps a Python array in an ndfuse array through DLPack, without copying it.
//
// A CUDA array from PyTorch or CuPy is put on that library's current stream. Our kernels then run
// in order with the library's own, and nothing has to wait. Any other library uses streams that we
// cannot know. So we ask it to make our stream wait for its work, and the host waits for our stream
// before the array is released.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <ndfuse/interop/dlpack/import.hpp>
#include <ndfuse/interop/python/producer.hpp>

namespace ndfuse::detail {

// Releases an array that came from Python. It is the deleter of the array's owner, and records
// which streams must be synchronised first.
struct PythonDeleter {
  Peer peer;
  std::optional<Cuda> place = {};          // Our device and stream, for a CUDA array.
  std::optional<Cuda> lenders_place = {};  // The library's stream, if we know it.
  PyObject* stream_object = nullptr;       // A reference that keeps the library's stream alive.

  template <class Managed>
  void operator()(Managed* managed) const noexcept {
    if (place && lent_calls != nullptr) {
      ignoring_errors([this] {
        if (lenders_place) {
          lent_calls->wait_for(*lenders_place, *place);
        } else {
          lent_calls->synchronize_stream(*place);
        }
      });
    }
    release_in_python([this, managed] {
      if constexpr (std::same_as<Managed, PyObject>) {
        Py_XDECREF(managed);
      } else {
        run_deleter(managed);
      }
      Py_XDECREF(stream_object);
    });
  }
};

inline namespace NDFUSE_BUILD {

inline bool offers_dlpack(nanobind::handle object) {
  return is_plain_tensor(object) || nanobind::hasattr(object, "__dlpack__");
}

inline void announce_write(nanobind::handle object) {
  if (peer_of(object) == Peer::torch) {
    Torch::load().announce_write(object);
  }
}

// Imports one Python object. `stream` is the one that the caller asked for, or null.
class Import {
 public:
  Import(nanobind::handle object, CUstream_st* stream)
      : object_(object),
        peer_(peer_of(object)),
        stream_(stream),
        // If no file has the CUDA runtime, we cannot make the caller's stream wait, so the library
        // must.
        knows_stream_((peer_ == Peer::torch || peer_ == Peer::cupy) &&
                      (stream == nullptr || lent_calls != nullptr)) {}

  [[nodiscard]] DArray run() const {
    try {
      if (peer_ != Peer::torch) {
        return view_of_capsule(request_capsule(object_));
      }
      const Torch& torch = Torch::load();
      torch.require_shareable(object_);
      // Holding the tensor would not be enough: `module.double()` or `tensor.data = other` replaces
      // its storage and frees the old one. So we hold the storage itself, or a detached tensor that
      // shares it.
      DLManagedTensor described{};  // NOLINT(bugprone-invalid-enum-default-initialization)
      if (describe_by_table(torch, described.dl_tensor)) {
        return view(described,
                    Owner(torch.storage_of(object_).release().ptr(), PythonDeleter{peer_}));
      }
      return view_of_capsule(request_capsule(object_.attr("detach")()));
    } catch (const nanobind::python_error& error) {
      if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) {
        throw;
      }
      fail<TypeError>("from_python: this ", nanobind::inst_name(object_).c_str(),
                      " cannot share its elements: ", nanobind::str(error.value()).c_str());
    }
  }

 private:
  // Describes the tensor through PyTorch's C functions. If it returns false, the caller falls back
  // on `__dlpack__`, which gives better error messages.
  bool describe_by_table(const Torch& torch, DLTensor& tensor) const {
    const DLPackExchangeAPI* const table = torch.table();
    if (!knows_stream_ || table == nullptr || table->dltensor_from_py_object_no_sync == nullptr ||
        !torch.is_plain_tensor(object_)) {
      return false;
    }
    if (table->dltensor_from_py_object_no_sync(object_.ptr(), &tensor) != 0) {
      PyErr_Clear();
      return false;
    }
    return tensor.dtype.code != kDLComplex || !torch.is_conjugated(object_);
  }

  // Returns the `stream` argument for `__dlpack__`. The default stream is named explicitly. None
  // should mean the same, but some releases of PyTorch take it to mean no synchronisation.
  [[nodiscard]] nanobind::object stream_argument(nanobind::handle object) const {
    const bool may_queue_work = lent_calls != nullptr || stream_ != nullptr;
    if (peer_ == Peer::numpy || !may_queue_work ||
        !is_cuda_memory(nanobind::cast<std::int64_t>(object.attr("__dlpack_device__")()[0]))) {
      return nanobind::none();
    }
    if (knows_stream_) {
      return nanobind::int_(python_no_stream);
    }
    return nanobind::int_(stream_ == nullptr ? python_default_stream
                                             : reinterpret_cast<std::intptr_t>(stream_));
  }

  [[nodiscard]] nanobind::object request_capsule(nanobind::handle object) const {
    const nanobind::object method = object.attr("__dlpack__");
    const nanobind::object number = stream_argument(object);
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

  [[nodiscard]] DArray view_of_capsule(nanobind::handle capsule) const {
    if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensorVersioned>) != 0) {
      return take<DLManagedTensorVersioned>(capsule);
    }
    if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensor>) != 0) {
      // A legacy tensor has no read-only flag, and JAX exports its immutable arrays in this form.
      // So it is writable only if it comes from a library known to export only writable arrays this
      // way.
      const DArray array = take<DLManagedTensor>(capsule);
      return peer_ == Peer::unknown ? read_only(array) : array;
    }
    fail<TypeError>("from_python: __dlpack__ gave ", nanobind::repr(capsule).c_str(),
                    ", and not an unused DLPack capsule");
  }

  template <class Managed>
  [[nodiscard]] DArray take(nanobind::handle capsule) const {
    auto* const managed =
        static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
    PyCapsule_SetName(capsule.ptr(), used_capsule_name<Managed>);
    return view(*managed, Owner(managed, PythonDeleter{peer_}));
  }

  template <class Managed>
  [[nodiscard]] DArray view(const Managed& managed, Owner owner) const {
    CUstream_st* stream = stream_;
    if (is_readable(managed) && is_cuda_memory(managed.dl_tensor.device.device_type)) {
      stream = choose_stream(device_of(managed.dl_tensor), *owner.deleter<PythonDeleter>());
    }
    // A tensor that is a copy becomes read-only too, since writes to it would never reach the
    // caller.
    return view_of_tensor("from_python", managed, std::move(owner), stream,
                          DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED);
  }

  // Chooses the stream that the array will use, and tells the deleter what to synchronise.
  CUstream_st* choose_stream(int device, PythonDeleter& deleter) const {
    Cuda place{device, stream_};
    if (knows_stream_) {
      Cuda lenders{device, nullptr};
      if (peer_ == Peer::torch) {
        lenders.stream = Torch::load().current_stream(device);
      } else {
        nanobind::object current = cupy_stream(device);
        lenders.stream = stream_from_number(current.attr("ptr"));
        deleter.stream_object = current.release().ptr();
      }
      if (stream_ == nullptr) {
        place = lenders;
      } else {
        lent_calls->wait_for(place, lenders);
      }
      deleter.lenders_place = lenders;
    }
    deleter.place = place;
    return place.stream;
  }

  nanobind::handle object_;
  Peer peer_;
  CUstream_st* stream_;
  bool knows_stream_;
};

inline DArray import_object(nanobind::handle object, CUstream_st* stream) {
  // One of our own results on a device is on a known stream already.
  const DArray* const own = offered_array(object);
  if (own != nullptr && own->place().is_cuda() && stream == nullptr) {
    return *own;
  }
  return Import(object, stream).run();
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
