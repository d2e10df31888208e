// Opens the input of an Archive, which reads it long after the loader has returned. A file stays
// open. A stream or a buffer may be changed or gone by then, so its bytes are kept in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ndfuse/io/file/byte_queue.hpp>
#include <ndfuse/io/file/input.hpp>

namespace ndfuse::detail {

/// Bytes in memory. If they come from a stream, it is read only as far as the format looks, so what
/// follows the file stays in it, and no header is believed before its bytes have come. A format
/// must look at all that it needs before it calls `share`.
class KeptBytes final : public SeekableSource {
 public:
  KeptBytes(const std::string& source_label, std::shared_ptr<ByteQueue<>> bytes, ByteSource* stream)
      : SeekableSource(source_label), bytes_(std::move(bytes)), stream_(stream) {}

  [[nodiscard]] std::uint64_t size() const override { return bytes_->size(); }

  [[nodiscard]] std::unique_ptr<SeekableSource> share() const override {
    return std::make_unique<KeptBytes>(label(), bytes_, nullptr);
  }

  std::uint64_t available(std::uint64_t wanted) override {
    if (stream_ != nullptr) {
      bytes_->push_from(wanted - SeekableSource::available(wanted),
                        [&](void* to, std::size_t count) { return stream_->read_some(to, count); });
    }
    return SeekableSource::available(wanted);
  }

 private:
  void read_at(std::uint64_t offset, void* destination, std::size_t count) const override {
    auto* next = static_cast<std::byte*>(destination);
    bytes_->for_each_part(offset, count, [&](std::span<const std::byte> part) {
      std::memcpy(next, part.data(), part.size());
      next += part.size();
    });
  }

  std::shared_ptr<ByteQueue<>> bytes_;
  ByteSource* stream_;
};

/// Opens the input, calls `open` with it as a SeekableSource, and returns the result.
template <class Open>
auto with_kept_source(const std::string& operation, const InputArgument& input, Open open) {
  if (input.medium == Medium::file) {
    InputFile file(operation, input.path);
    return open(file);
  }
  return with_source(operation, input, [&](ByteSource& source) {
    const auto bytes = std::make_shared<ByteQueue<>>();
    if (input.movable != nullptr) {
      bytes->adopt(std::move(*input.movable));
    } else {
      bytes->push(input.bytes.data(), input.bytes.size());
    }
    KeptBytes kept(source.label(), bytes, input.medium == Medium::stream ? &source : nullptr);
    return open(kept);
  });
}

}  // namespace ndfuse::detail
