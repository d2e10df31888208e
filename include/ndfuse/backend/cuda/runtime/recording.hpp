// What a CUDA graph needs beside its kernels: the memory that they use, and their index checks.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <ndfuse/backend/cuda/runtime/index_faults.hpp>
#include <ndfuse/backend/cuda/runtime/pool.hpp>
#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail::cuda_runtime {

[[noreturn]] NDFUSE_COLD inline void fail_to_capture(const std::string& what) {
  throw_exception(
      CudaError("capture: " + what, static_cast<int>(cudaErrorStreamCaptureUnsupported)));
}

// The work that one stream records. It lasts as long as the graph.
//
// An array that is made while recording gets a block of ordinary memory, which is allocated at once
// and belongs to both the array and the graph. The graph so has no nodes that allocate, and either
// may outlive the other. A block whose array was dropped serves a later one, which is safe because
// the recorded work runs in one order:
//
//   auto a = eval(f(x));    block 1
//   auto b = eval(g(a));    block 2
//   a = {};
//   auto c = eval(h(b));    block 1 again
class Recording final : public ArrayKeeper {
 public:
  // A foreign recording is one that other code began, as torch.cuda.graph does. CUDA ends its life
  // on a thread that may not call CUDA.
  enum class Kind : bool { own, foreign };

  Recording(Kind kind, const Cuda& place, cudaStream_t stream)
      : kind_(kind), stream_(stream), places_{place} {}

  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  ~Recording() {
    if (kind_ == Kind::foreign) {
      // Shared memory goes to the pool's quarantine, which takes no call into CUDA.
      for (const Owner& owner : blocks_) {
        DeviceDeleter::mark_shared(owner);
      }
      for (const Owner& owner : kept_) {
        DeviceDeleter::mark_shared(owner);
      }
    }
  }

  // The place of the graph, and then the others whose arrays it uses.
  [[nodiscard]] const std::vector<Cuda>& places() const { return places_; }

  // Work for any stream of the device is recorded on the one stream.
  cudaStream_t stream_for(const Cuda& place) {
    if (std::find(places_.begin(), places_.end(), place) == places_.end()) {
      if (place.device != places_.front().device) {
        fail_to_capture(concatenate_text("the graph is on device ", places_.front().device,
                                         ", and cannot record work on device ", place.device));
      }
      places_.push_back(place);
    }
    return stream_;
  }

  void keep(const Owner& owner) override {
    const auto is_same = [&](const Owner& other) { return owner == other; };
    // Another library's graph looks after that library's memory.
    const bool is_ours_to_keep = kind_ == Kind::own || DeviceDeleter::of(owner) != nullptr;
    if (is_ours_to_keep && std::none_of(blocks_.begin(), blocks_.end(), is_same) &&
        std::none_of(kept_.rbegin(), kept_.rend(), is_same)) {
      kept_.push_back(owner);
    }
  }

  // What each launch writes.
  [[nodiscard]] const std::vector<Region>& writes() const { return writes_; }

  void add_write(const Region& written) override {
    const auto is_same = [&](const Region& other) { return same_elements(written, other); };
    if (kind_ == Kind::own && std::none_of(writes_.rbegin(), writes_.rend(), is_same)) {
      writes_.push_back(written);
    }
  }

  Buffer allocate(index_t bytes, const Cuda& place) {
    stream_for(place);
    // The smallest idle block that fits. A small array must not take what a large one will need.
    const Owner* best = nullptr;
    DeviceDeleter* best_facts = nullptr;
    index_t best_bytes = 2 * bytes + 1024;
    for (const Owner& block : blocks_) {
      DeviceDeleter* const facts = block.is_unique() ? DeviceDeleter::of(block) : nullptr;
      if (facts != nullptr && !facts->shared() && facts->bytes >= bytes &&
          facts->bytes < best_bytes) {
        best = &block;
        best_facts = facts;
        best_bytes = facts->bytes;
      }
    }
    if (best == nullptr) {
      best = &blocks_.emplace_back(allocate_now(bytes, place, nullptr).owner);
    } else {
      best_facts->place = place;
    }
    auto* const data = static_cast<std::byte*>(const_cast<void*>(best->pointer().get()));
    Region elements{};
    elements.describe_dense(data, 1, {&bytes, 1});
    add_write(elements);
    return {data, *best};
  }

  // Device memory that starts with this value, and keeps its value from one launch to the next.
  template <class T>
  T* add_variable(const T& value) {
    Buffer buffer = allocate_now(size_of<T>, places_.front(), &value);
    kept_.push_back(std::move(buffer.owner));
    return reinterpret_cast<T*>(buffer.data);
  }

  // Where a kernel is to leave an index that is out of range.
  index_t* watch_indices(const char* operation, const DDim& shape, int axis) {
    const auto watch = std::make_shared<IndexWatch>();
    watch->operation = operation;
    watch->shape = shape;
    watch->axis = axis;
    watch->device = places_.front().device;
    watches_.push_back(watch);
    if (kind_ == Kind::foreign) {
      process_wide<IndexWatches>().add({watch});
    }
    return watch->word.address();
  }

  // For a recording of our own, whose end is known.
  void finish() {
    for (const auto& watch : watches_) {
      watch->places = places_;
    }
    process_wide<IndexWatches>().add(watches_);
  }

  // A flag on the device, or null until indices are first checked. Each launch clears it before
  // that check, and any bad index sets it. A scatter writes nothing while it is set.
  bool* failed = nullptr;

 private:
  // The memory is ready for any stream when this returns.
  static Buffer allocate_now(index_t bytes, const Cuda& place, const void* contents) {
    const DeviceScope scope(place.device);
    const OutsideCapture allowed;
    const Pool::Pause pause(Pool::of(place.device));
    const SideStream side;
    Buffer buffer = allocate_from_pool(bytes, place, side.handle);
    if (contents != nullptr) {
      check(cudaMemcpyAsync(buffer.data, contents, to_size(bytes), cudaMemcpyDefault, side.handle),
            "cudaMemcpyAsync");
    }
    check(cudaStreamSynchronize(side.handle), "cudaStreamSynchronize");
    return buffer;
  }

  Kind kind_;
  cudaStream_t stream_;
  std::vector<Cuda> places_;
  std::vector<Owner> blocks_;
  std::vector<Region> writes_;
  std::vector<Owner> kept_;
  IndexWatches::List watches_;
};

// The recordings of the captures that other code has begun. Each is tied to its graph, which tells
// of its end once it and all its launches are gone.
class ForeignRecordings {
 public:
  // Null unless the stream of the place is being captured.
  static std::shared_ptr<Recording> of(const Cuda& place) {
    return is_capturing(own_stream(place)) ? process_wide<ForeignRecordings>().find(place)
                                           : nullptr;
  }

 private:
  // A capture may fork, and each of its streams has an order of its own.
  using Key = std::pair<unsigned long long, cudaStream_t>;

  NDFUSE_NOINLINE std::shared_ptr<Recording> find(const Cuda& place) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    auto key = std::make_unique<Key>(0, place.stream);
    check(cudaStreamGetCaptureInfo(place.stream, &status, &key->first, &graph),
          "cudaStreamGetCaptureInfo");
    if (status != cudaStreamCaptureStatusActive) {
      fail_call(cudaErrorStreamCaptureInvalidated, "cudaStreamGetCaptureInfo");
    }
    const Key wanted = *key;
    if (const std::scoped_lock lock(mutex_); recordings_.contains(wanted)) {
      return recordings_[wanted];
    }
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, key.get(), forget, 1, cudaUserObjectNoDestructorSync),
          "cudaUserObjectCreate");
    std::ignore = key.release();  // NOLINT(bugprone-unused-return-value): the object has it.
    check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove),
          "cudaGraphRetainUserObject");
    const std::scoped_lock lock(mutex_);
    return recordings_[wanted] =
               std::make_shared<Recording>(Recording::Kind::foreign, place, place.stream);
  }

  static void forget(void* held) {
    const std::unique_ptr<Key> key(static_cast<Key*>(held));
    auto& all = process_wide<ForeignRecordings>();
    const std::scoped_lock lock(all.mutex_);
    all.recordings_.erase(*key);
  }

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Recording>> recordings_;
};

// The recording that takes all of this thread's work, or null.
inline Recording* thread_recording() { return static_cast<Recording*>(array_keeper); }

// The recording that work on a place would go to, or null if it would run.
inline Recording* recording_of(const Cuda& place) {
  return array_keeper != nullptr ? thread_recording() : ForeignRecordings::of(place).get();
}

}  // namespace ndfuse::detail::cuda_runtime
