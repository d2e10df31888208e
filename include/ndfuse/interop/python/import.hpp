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
#include <string>
#include <utility>

#include <ndfuse/interop/dlpack/import.hpp>
#include <ndfuse/interop/python/autograd.hpp>
#include <ndfuse/interop/python/producer.hpp>

namespace ndfuse::detail {

// Releases an array that came from Python. It is the deleter of the array's owner, and records
// which streams must be synchronised first.
struct PythonDeleter {
  Peer peer;
  std::optional<Cuda> place = {};          // Our device and stream, for a CUDA array.
  std::optional<Cuda> lenders_place = {};  // The library's stream, if we know it.
  PyObject* stream_object = nullptr;       // A reference that keeps the library's stream alive.
  WriteWatch writes = {};

  template <class Managed>
  void operator()(Managed* managed) noexcept {
    if (place && lent_calls != nullptr) {
      ignoring_errors([this] {
        if (lenders_place) {
          lent_calls->wait_for(*lenders_place, *place);
        } else {
          lent_calls->synchronize_stream(*place);
        }
      });
    }
    clean_up_in_python([this, managed] {
      writes.finish();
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

inline DArray read_only(const DArray& array) {
  return Access::view_at<true>(array, 0, array.shape(), array.strides());
}

inline bool offers_dlpack(const PythonObject& object) {
  return Torch::is_plain_tensor(object) || object.has_attribute("__dlpack__"_name);
}

// Tells autograd of a write to a tensor in advance.
inline void announce_write(const PythonObject& object) {
  if (peer_of(object) == Peer::torch) {
    Torch::load().increment_version(object);
  }
}

// If the array was imported from a tensor, autograd will learn of a write to it when its last view
// is dropped, or sooner by the watch's `report`. Returns null if there is nothing to watch.
inline WriteWatch* watch_for_writes(const DArray& array, const PythonObject& object) {
  auto* const deleter = Access::owner(array).deleter<PythonDeleter>();
  if (deleter == nullptr || deleter->peer != Peer::torch || offered_array(object) != nullptr) {
    return nullptr;
  }
  deleter->writes.start(
      object, make_array_node(Access::handle(array).data(), itemsize(array.dtype()), array.shape(),
                              array.strides().data()));
  return &deleter->writes;
}

// A masked array exports its elements without the mask, and those under it would count as values.
inline void require_unmasked(const PythonObject& array) {
  if (is_instance(array, "numpy.ma"_name, "MaskedArray"_name) &&
      from_loaded_module("numpy.ma"_name, "is_masked"_name)(array).to_bool()) {
    fail<TypeError>("from_python: the array has masked elements; use array.filled(value), or ",
                    "array.data to ignore the mask");
  }
}

// Imports one Python object. `stream` is the one that the caller asked for, or null.
class Import {
 public:
  Import(const PythonObject& object, CUstream_st* stream)
      : object_(object),
        peer_(peer_of(object)),
        stream_(stream),
        // If no file has the CUDA runtime, we cannot make the caller's stream wait, so the library
        // must.
        knows_stream_((peer_ == Peer::torch || peer_ == Peer::cupy) &&
                      (stream == nullptr || lent_calls != nullptr)) {}

  [[nodiscard]] DArray run() const {
    try {
      if (peer_ == Peer::numpy) {
        require_unmasked(object_);
      }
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
        return view(described, Owner(torch.storage_of(object_).release(), PythonDeleter{peer_}));
      }
      return view_of_capsule(request_capsule(object_.attribute("detach"_name)()));
    } catch (const PythonError&) {
      if (PyErr_ExceptionMatches(PyExc_Exception) == 0 ||
          PyErr_ExceptionMatches(PyExc_MemoryError) != 0) {
        throw;
      }
      const std::string cause = take_python_exception().to_string();
      fail<TypeError>("from_python: this ", type_name(object_),
                      " cannot share its elements: ", cause);
    }
  }

 private:
  // Describes the tensor through PyTorch's C functions. If it returns false, the caller falls back
  // on `__dlpack__`, which gives better error messages.
  bool describe_by_table(const Torch& torch, DLTensor& tensor) const {
    const DLPackExchangeAPI* const table = torch.table();
    if (!knows_stream_ || table == nullptr || table->dltensor_from_py_object_no_sync == nullptr ||
        !Torch::is_plain_tensor(object_)) {
      return false;
    }
    if (table->dltensor_from_py_object_no_sync(object_.get(), &tensor) != 0) {
      PyErr_Clear();
      return false;
    }
    return tensor.dtype.code != kDLComplex || !torch.is_conjugated(object_);
  }

  // Returns the `stream` argument for `__dlpack__`. The default stream is named explicitly. None
  // should mean the same, but some releases of PyTorch take it to mean no synchronisation.
  [[nodiscard]] PythonObject stream_argument(const PythonObject& object) const {
    const bool may_queue_work = lent_calls != nullptr || stream_ != nullptr;
    if (peer_ == Peer::numpy || !may_queue_work ||
        !is_cuda_memory(object.attribute("__dlpack_device__"_name)().item(0).to_integer())) {
      return PythonObject::borrow(Py_None);
    }
    if (knows_stream_) {
      return PythonObject::integer(python_no_stream);
    }
    return PythonObject::integer(stream_ == nullptr ? python_default_stream
                                                    : reinterpret_cast<std::intptr_t>(stream_));
  }

  [[nodiscard]] PythonObject request_capsule(const PythonObject& object) const {
    const PythonObject method = object.attribute("__dlpack__"_name);
    const PythonObject number = stream_argument(object);
    const auto keywords_with_stream = [&] {
      PythonObject keywords = PythonObject::take(PyDict_New());
      if (!number.is_none()) {
        keywords.set("stream"_name, number.get());
      }
      return keywords;
    };
    try {
      const PythonObject major = PythonObject::integer(DLPACK_MAJOR_VERSION);
      const PythonObject minor = PythonObject::integer(DLPACK_MINOR_VERSION);
      const PythonObject version = PythonObject::take(PyTuple_Pack(2, major.get(), minor.get()));
      const PythonObject keywords = keywords_with_stream();
      keywords.set("max_version"_name, version.get());
      keywords.set("copy"_name, Py_False);
      return method.call_with_keywords(keywords);
    } catch (const PythonError&) {
      if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) {
        throw;
      }
      PyErr_Clear();
    }
    // A producer from before DLPack 1.0 knows no other keyword.
    return method.call_with_keywords(keywords_with_stream());
  }

  [[nodiscard]] DArray view_of_capsule(const PythonObject& capsule) const {
    if (PyCapsule_IsValid(capsule.get(), capsule_name<DLManagedTensorVersioned>) != 0) {
      return take<DLManagedTensorVersioned>(capsule);
    }
    if (PyCapsule_IsValid(capsule.get(), capsule_name<DLManagedTensor>) != 0) {
      // A legacy tensor has no read-only flag, and JAX exports its immutable arrays in this form.
      // So it is writable only if it comes from a library known to export only writable arrays this
      // way.
      const DArray array = take<DLManagedTensor>(capsule);
      return peer_ == Peer::unknown ? read_only(array) : array;
    }
    fail<TypeError>("from_python: __dlpack__ gave ", capsule.to_string(),
                    ", and not an unused DLPack capsule");
  }

  template <class Managed>
  [[nodiscard]] DArray take(const PythonObject& capsule) const {
    auto* const managed =
        static_cast<Managed*>(PyCapsule_GetPointer(capsule.get(), capsule_name<Managed>));
    PyCapsule_SetName(capsule.get(),
                      is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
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
        PythonObject current = cupy_stream(device);
        lenders.stream = stream_from_number(current.attribute("ptr"_name).to_integer());
        deleter.stream_object = current.release();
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

  const PythonObject& object_;
  Peer peer_;
  CUstream_st* stream_;
  bool knows_stream_;
};

inline DArray import_object(const PythonObject& object, CUstream_st* stream) {
  // One of our own results on a device is on a known stream already.
  const DArray* const own = offered_array(object);
  if (own != nullptr && own->place().is_cuda() && stream == nullptr) {
    return *own;
  }
  return Import(object, stream).run();
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
