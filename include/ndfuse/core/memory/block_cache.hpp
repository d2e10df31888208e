// Keeps a few large blocks of freed host memory for the next arrays.
//
// The system's allocator hands such blocks back to the kernel, so a loop that makes large arrays
// would fault in each page of them on every turn. That can cost more than computing them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <new>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>

namespace ndfuse {
namespace detail {

// It has no destructor, so arrays may outlive main. Nobody waits for it: a thread that finds it
// busy goes to the allocator, and so does the child of a fork that was made while it was.
class BlockCache {
 public:
  struct Block {
    void* data = nullptr;
    index_t bytes = 0;
  };

  // Allocators reuse smaller blocks well.
  [[nodiscard]] bool serves(index_t bytes) const {
    return bytes >= index_t{128} * 1024 && bytes <= limit_.load(std::memory_order_relaxed);
  }

  // A block of `bytes`, or of up to a quarter more.
  Block take(index_t bytes) {
    Block block;
    if (try_lock()) {
      // The latest is the likeliest to be in the processor's cache.
      for (int index = count_ - 1; index >= 0 && block.data == nullptr; --index) {
        if (blocks_[index].bytes >= bytes && blocks_[index].bytes <= bytes + bytes / 4) {
          block = remove(index);
        }
      }
      unlock();
    }
    return block.data != nullptr ? block : Block{::operator new(to_size(bytes)), bytes};
  }

  void give(Block block) {
    if (!try_lock()) {
      ::operator delete(block.data);
      return;
    }
    blocks_[count_++] = block;
    held_ += block.bytes;
    trim();
    unlock();
  }

  index_t set_limit(index_t bytes) {
    const index_t before = limit_.exchange(bytes);
    // If it is busy, the next block that it is given trims it.
    if (try_lock()) {
      trim();
      unlock();
    }
    return before;
  }

 private:
  static constexpr int capacity = 32;

  // AddressSanitizer must see each block freed, to catch its use afterwards.
  static constexpr index_t first_limit = address_sanitizer_is_on ? 0 : index_t{64} << 20;

  bool try_lock() { return !busy_.exchange(true, std::memory_order_acquire); }
  void unlock() { busy_.store(false, std::memory_order_release); }

  Block remove(int index) {
    const Block block = blocks_[index];
    std::copy(blocks_ + index + 1, blocks_ + count_, blocks_ + index);
    blocks_[--count_] = {};
    held_ -= block.bytes;
    return block;
  }

  // Frees the oldest, and leaves a slot for one more.
  void trim() {
    while (count_ == capacity || held_ > limit_.load()) {
      ::operator delete(remove(0).data);
    }
  }

  std::atomic<bool> busy_ = false;
  std::atomic<index_t> limit_ = first_limit;
  Block blocks_[capacity];
  int count_ = 0;
  index_t held_ = 0;
};

inline constinit BlockCache block_cache;

}  // namespace detail

/// Sets how many bytes of freed host arrays are kept for new ones, and returns the limit before. It
/// starts at 64 MiB, and 0 keeps none.
inline index_t set_memory_cache_limit(detail::Extent bytes) {
  if (bytes.value < 0) {
    detail::fail<ValueError>("set_memory_cache_limit: ", bytes.value, " bytes is less than 0");
  }
  return detail::block_cache.set_limit(bytes.value);
}

}  // namespace ndfuse
