// The two ends that file formats are written against, so that a format knows nothing of files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace ndfuse::detail {

/// Bytes read in order. The length is known, so a header can be checked before it is believed.
class ByteSource {
 public:
  explicit ByteSource(std::string label) : label_(std::move(label)) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// How every error about these bytes begins: `load_npy: 'x.npy'`.
  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] virtual std::uint64_t remaining() const = 0;

  /// Reads exactly `count` bytes, or throws an IoError.
  virtual void read(void* destination, std::size_t count) = 0;

 private:
  std::string label_;
};

/// Bytes written in order.
class ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  /// Writes exactly `count` bytes, or throws an IoError.
  virtual void write(const void* bytes, std::size_t count) = 0;
};

}  // namespace ndfuse::detail
