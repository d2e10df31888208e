// Bytes of an unknown total, held until they can be moved into one array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <vector>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail {

/// It keeps them in blocks, so growing copies nothing and each block is freed once it is taken.
class ByteQueue {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void push(const void* bytes, std::size_t count) {
    const auto* next = static_cast<const char*>(bytes);
    size_ += count;
    while (count > 0) {
      if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
        // Past 32 MiB, the C library gives a freed block straight back to the system.
        blocks_.emplace_back().reserve(
            static_cast<std::size_t>(smaller<std::uint64_t>(size_, 33U << 20U)));
      }
      std::vector<char>& block = blocks_.back();
      const std::size_t part = smaller(count, block.capacity() - block.size());
      block.insert(block.end(), next, next + part);
      next += part;
      count -= part;
    }
  }

  /// Takes `count` bytes, or all if there are fewer, and says how many.
  std::size_t pop(void* destination, std::size_t count) {
    std::size_t done = 0;
    while (done < count && !blocks_.empty()) {
      const std::vector<char>& block = blocks_.front();
      const std::size_t part = smaller(count - done, block.size() - taken_);
      std::memcpy(static_cast<char*>(destination) + done, block.data() + taken_, part);
      done += part;
      taken_ += part;
      if (taken_ == block.size()) {
        blocks_.pop_front();
        taken_ = 0;
      }
    }
    size_ -= done;
    return done;
  }

 private:
  std::deque<std::vector<char>> blocks_;
  std::size_t taken_ = 0;  // From the first block.
  std::uint64_t size_ = 0;
};

}  // namespace ndfuse::detail
