// How a kernel tells the host of an index that is out of range.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <ndfuse/backend/cuda/runtime/calls.hpp>
#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail::cuda_runtime {

// A word of pinned host memory that starts at zero. A kernel of any device can write it, so the
// host needs no copy to read it.
class HostWord {
 public:
  HostWord() {
    auto& spare = process_wide<Spare>();
    const std::scoped_lock lock(spare.mutex);
    if (spare.words.empty()) {
      spare.add_page();
    }
    word_ = spare.words.back();
    spare.words.pop_back();
    *word_ = 0;
  }

  HostWord(const HostWord&) = delete;
  HostWord& operator=(const HostWord&) = delete;

  ~HostWord() {
    auto& spare = process_wide<Spare>();
    const std::scoped_lock lock(spare.mutex);
    spare.words.push_back(word_);
  }

  [[nodiscard]] index_t* address() const { return word_; }

  // Reads the word and clears it.
  [[nodiscard]] index_t take() const { return std::atomic_ref(*word_).exchange(0); }

 private:
  // Pinning is slow, so words are made a page at a time and kept.
  struct Spare {
    std::mutex mutex;
    std::vector<index_t*> words;
    std::size_t made = 0;

    NDFUSE_COLD void add_page() {
      constexpr std::size_t count = 512;
      words.reserve(made + count);  // So that giving a word back never allocates.
      const OutsideCapture allowed;
      void* page = nullptr;
      check(cudaHostAlloc(&page, count * sizeof(index_t),
                          cudaHostAllocPortable | cudaHostAllocMapped),
            "cudaHostAlloc");
      made += count;
      for (std::size_t index = 0; index < count; ++index) {
        words.push_back(static_cast<index_t*>(page) + index);
      }
    }
  };

  index_t* word_;
};

// The check of one array of indices in a graph. A launch leaves a bad index in `word`. Zero means
// none, since the axis is not empty.
struct IndexWatch {
  std::string operation;
  DDim shape;
  int axis = 0;
  int device = 0;
  std::vector<Cuda> places;  // Those that wait for the graph. If empty, any of the device.
  HostWord word;

  [[nodiscard]] bool concerns(const Cuda& place) const {
    return place.device == device &&
           (places.empty() || std::any_of(places.begin(), places.end(), [&](const Cuda& waiter) {
              return own_stream(waiter) == own_stream(place);
            }));
  }
};

// The checks of all graphs. One stays until the first synchronisation after its graph is gone, so
// that the last launch is reported too.
class IndexWatches {
 public:
  using List = std::vector<std::shared_ptr<IndexWatch>>;

  void add(const List& watches) {
    const std::scoped_lock lock(mutex_);
    watches_.insert(watches_.end(), watches.begin(), watches.end());
    is_empty_ = watches_.empty();
  }

  // For a place that has just been synchronised. Throws the first fault, and forgets the others.
  void report(const Cuda& place) {
    if (!is_empty_) {
      report_faults(place);
    }
  }

 private:
  NDFUSE_NOINLINE void report_faults(const Cuda& place) {
    std::string fault;
    const std::scoped_lock lock(mutex_);
    std::erase_if(watches_, [&](const std::shared_ptr<IndexWatch>& watch) {
      if (!watch->concerns(place)) {
        return false;
      }
      const index_t index = watch->word.take();
      if (index != 0 && fault.empty()) {
        fault = concatenate_text(watch->operation, ": index ", index, " is out of range for axis ",
                                 watch->axis, " of shape ", watch->shape,
                                 ", in a launch of a CUDA graph");
      }
      return watch.use_count() == 1;
    });
    is_empty_ = watches_.empty();
    if (!fault.empty()) {
      throw_exception(IndexError(fault));
    }
  }

  std::mutex mutex_;
  List watches_;
  std::atomic<bool> is_empty_ = true;
};

}  // namespace ndfuse::detail::cuda_runtime
