// Lets libzip write to a stream or a vector, neither of which needs to seek.
//
// A member's header holds its checksum and its packed size. So libzip writes the member, goes back
// to fill in the header, and returns to the end. The bytes wait in memory until then:
//
//     passed on           | waiting
//     header, member, ... | header, member
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>

#include <ndfuse/io/file/byte_queue.hpp>
#include <ndfuse/io/file/byte_stream.hpp>

namespace ndfuse::detail {

class RewindingSink final : public SeekableSink {
 public:
  /// With `waits_for_all`, nothing is passed on before `commit`, so that a vector grows only once.
  RewindingSink(ByteSink& sink, bool waits_for_all) : sink_(sink), waits_for_all_(waits_for_all) {}

  void write(const void* bytes, std::size_t count) override {
    const auto* next = static_cast<const std::byte*>(bytes);
    const std::byte* const last = next + count;
    if (position_ < end()) {
      waiting_.for_each_part(to_size(position_ - passed_), count, [&](std::span<std::byte> part) {
        std::memcpy(part.data(), next, part.size());
        next += part.size();
      });
    }
    waiting_.push(next, to_size(last - next));
    position_ += to_index(count);
  }

  std::int64_t seek(std::int64_t offset, int origin) override {
    if (origin != SEEK_SET) {
      offset += origin == SEEK_CUR ? position_ : end();
    }
    if (offset < passed_ || offset > end()) {
      fail<IoError>("save_npz: this version of libzip can write only to a path");
    }
    if (position_ < end() && offset == end() && !waits_for_all_) {
      pass_on();
    }
    position_ = offset;
    return position_;
  }

  /// Passes the rest on. The other sink is still to be committed.
  void commit() override {
    sink_.reserve(waiting_.size());
    pass_on();
  }

 private:
  [[nodiscard]] std::int64_t end() const { return passed_ + to_index(waiting_.size()); }

  void pass_on() {
    waiting_.for_each_part(0, waiting_.size(), [&](std::span<const std::byte> part) {
      sink_.write(part.data(), part.size());
    });
    passed_ = end();
    waiting_ = {};
  }

  ByteSink& sink_;
  bool waits_for_all_;
  ByteQueue<> waiting_;
  std::int64_t passed_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace ndfuse::detail
