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

// The cache has no destructor, so arrays may outlive main. No thread ever waits for its lock: one
// that finds it held uses the system's allocator instead. That also keeps the child of a fork from
// hanging if the lock was held at the fork.
class BlockCache {
 public:
  struct Block {
    void* data = nullptr;
    index_t bytes = 0;
  };

  // Whether blocks of this size go through the cache. System allocators reuse smaller ones well.
  [[nodiscard]] bool serves(index_t bytes) const {
    return bytes >= index_t{128} * 1024 && bytes <= limit_.load(std::memory_order_relaxed);
  }

  // Returns a block of at least `bytes`. A cached block may be up to a quarter larger.
  Block take(index_t bytes) {
    Block block;
    if (try_lock()) {
      // Search from the most recently freed block, which is the likeliest to be in the CPU's cache.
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
    // If another thread holds the lock, the next call of `give` applies the new limit.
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

  // Frees the oldest blocks until the cache is within its limit and has room for one more.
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

/// Sets how many bytes of freed host arrays are kept for reuse, and returns the previous limit. The
/// limit starts at 64 MiB, and 0 turns the cache off.
inline index_t set_memory_cache_limit(detail::Extent bytes) {
  if (bytes.value < 0) {
    detail::fail<ValueError>("set_memory_cache_limit: ", bytes.value, " bytes is less than 0");
  }
  return detail::block_cache.set_limit(bytes.value);
}

}  // namespace ndfuse
