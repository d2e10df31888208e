// A first-in, first-out queue of bytes, for input whose size is known only at its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail {

/// The bytes are kept in separate blocks. So growing copies nothing, and each block is freed as
/// soon as it has been popped.
template <class Block = std::vector<char>>
class ByteQueue {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void push(const void* bytes, std::size_t count) {
    const auto* next = static_cast<const char*>(bytes);
    size_ += count;
    while (count > 0) {
      if (first_ == blocks_.size() || blocks_.back().size() == blocks_.back().capacity()) {
        // Blocks grow to just over 32 MiB. At that size the C library returns a freed block to the
        // operating system at once.
        blocks_.emplace_back().reserve(
            static_cast<std::size_t>(smaller<std::uint64_t>(size_, 33U << 20U)));
      }
      Block& block = blocks_.back();
      const std::size_t part = smaller(count, block.capacity() - block.size());
      block.insert(block.end(), next, next + part);
      next += part;
      count -= part;
    }
  }

  /// Removes `count` bytes, or all of them if there are fewer, and returns how many it removed.
  std::size_t pop(void* destination, std::size_t count) {
    std::size_t done = 0;
    while (done < count && first_ < blocks_.size()) {
      const Block& block = blocks_[first_];
      const std::size_t part = smaller(count - done, block.size() - taken_);
      std::memcpy(static_cast<char*>(destination) + done, block.data() + taken_, part);
      done += part;
      taken_ += part;
      if (taken_ == block.size()) {
        blocks_[first_++] = Block();
        taken_ = 0;
      }
    }
    size_ -= done;
    return done;
  }

 private:
  std::vector<Block> blocks_;
  std::size_t first_ = 0;  // The blocks before this one have been freed.
  std::size_t taken_ = 0;  // The bytes already popped from the first block.
  std::uint64_t size_ = 0;
};

}  // namespace ndfuse::detail
