// A first-in, first-out queue of bytes, for input whose size is known only at its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail {

/// The bytes are kept in separate blocks. So growing copies nothing, and each block is freed as
/// soon as it has been popped.
template <class Block = std::vector<std::byte>>
class ByteQueue {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }

  void push(const void* bytes, std::size_t count) {
    const auto* next = static_cast<const std::byte*>(bytes);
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

  /// Pushes up to `count` bytes from `read(destination, most)`, which returns 0 at their end.
  template <class Read>
  void push_from(std::uint64_t count, const Read& read) {
    Block chunk;
    while (count > 0) {
      chunk.resize(static_cast<std::size_t>(smaller<std::uint64_t>(count, 1U << 16U)));
      const std::size_t part = read(chunk.data(), chunk.size());
      push(chunk.data(), part);
      count = part == 0 ? 0 : count - part;
    }
  }

  /// Adds a block without copying it.
  void adopt(Block&& block) {
    size_ += block.size();
    blocks_.push_back(std::move(block));
  }

  /// Calls `visit` with each contiguous part of a range of the bytes, in order. The range is cut
  /// short at the queue's end.
  template <class Visit>
  void for_each_part(std::uint64_t offset, std::uint64_t count, const Visit& visit) {
    offset += taken_;
    for (std::size_t index = first_; index < blocks_.size() && count > 0; ++index) {
      const std::span<std::byte> block(blocks_[index]);
      const auto skipped = static_cast<std::size_t>(smaller<std::uint64_t>(offset, block.size()));
      const auto part =
          static_cast<std::size_t>(smaller<std::uint64_t>(count, block.size() - skipped));
      if (part != 0) {
        visit(block.subspan(skipped, part));
      }
      offset -= skipped;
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
