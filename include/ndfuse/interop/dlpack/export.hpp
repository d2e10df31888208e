// Describes an array as a DLPack tensor, which keeps its elements alive.
#pragma once

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/interop/common/shared_layout.hpp>
#include <ndfuse/interop/dlpack/terms.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Describes how the library that receives a CUDA tensor will use it.
struct Consumer {
  CUstream_st* stream = nullptr;
  // Whether the consumer's stream is sure to exist until the deleter runs.
  bool stream_lasts = true;
  // It is false if the consumer will synchronise the two streams itself.
  bool wants_order = true;
  // Whether the tensor may be used on streams that we are not told of. Python code can do that, and
  // PyTorch's record_stream protects only memory that PyTorch allocated.
  bool may_use_any_stream = false;
};

// Owns a DLPack tensor with its shape and strides, and keeps its elements alive. The tensor's
// deleter destroys this object.
template <class Managed>
class ExportedTensor {
 public:
  static Managed* make(const char* operation, const DArray& array, const Consumer& consumer) {
    if (!is_versioned<Managed> && !array.is_writable()) {
      fail<TypeError>(operation, ": the array is read-only, which a legacy tensor cannot say; ",
                      "export a versioned tensor, or a clone()");
    }
    if (crosses_streams(array.place(), consumer)) {
      if (lent_calls == nullptr) {
        fail<CudaError>(operation, ": the array is on another stream than its consumer, and no ",
                        "file of this program was compiled with nvcc to order the two");
      }
      const Cuda place = array.place().cuda();
      lent_calls->wait_for({place.device, consumer.stream}, place);
    }
    bool orders_reuse = false;
    if (array.place().is_cuda() && lent_calls != nullptr) {
      lent_calls->open_to_peers(Access::owner(array));
      orders_reuse =
          consumer.may_use_any_stream && lent_calls->open_to_all_streams(Access::owner(array));
    }
    Consumer at_end = consumer;
    at_end.wants_order = consumer.wants_order && !orders_reuse;
    return &(new ExportedTensor(array, at_end))->managed_;
  }

  ExportedTensor(const ExportedTensor&) = delete;
  ExportedTensor& operator=(const ExportedTensor&) = delete;

 private:
  ExportedTensor(const DArray& array, const Consumer& consumer)
      : owner_(Access::owner(array)),
        shape_(array.shape()),
        strides_(shared_strides(array.shape(), array.strides())),
        place_(array.place()),
        consumer_(consumer) {
    managed_.dl_tensor = {.data = array.size() == 0 ? nullptr : const_cast<void*>(array.data()),
                          .device = dlpack_device(place_),
                          .ndim = array.rank(),
                          .dtype = dlpack_type(array.dtype()),
                          .shape = shape_.data(),
                          .strides = strides_.data(),
                          .byte_offset = 0};
    managed_.manager_ctx = this;
    managed_.deleter = [](Managed* managed) {
      delete static_cast<ExportedTensor*>(managed->manager_ctx);
    };
    if constexpr (is_versioned<Managed>) {
      managed_.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
      managed_.flags = array.is_writable() ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
    }
  }

  // The memory is freed on the array's stream, while the consumer's kernels may still be queued on
  // another. So the array's stream must wait for those first.
  ~ExportedTensor() {
    ignoring_errors([this] {
      if (!crosses_streams(place_, consumer_) || lent_calls->must_skip_calls()) {
        return;
      }
      const Cuda place = place_.cuda();
      if (consumer_.stream_lasts) {
        lent_calls->wait_for(place, {place.device, consumer_.stream});
      } else {
        lent_calls->synchronize_device(place);
      }
    });
  }

  static bool crosses_streams(AnyPlace place, const Consumer& consumer) {
    return place.is_cuda() && consumer.wants_order && place.cuda().stream != consumer.stream;
  }

  Managed managed_{};  // NOLINT(bugprone-invalid-enum-default-initialization): set when built.
  Owner owner_;
  DDim shape_;
  DDim strides_;
  AnyPlace place_;
  Consumer consumer_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
