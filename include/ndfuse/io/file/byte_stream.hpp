// The two ends that file formats are written against, so that a format knows nothing of files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <ndfuse/core/error.hpp>

namespace ndfuse::detail {

/// Bytes read in order.
class ByteSource {
 public:
  // It copies, since g++ 12 takes the move of a long string for an overflow of the short form.
  explicit ByteSource(const std::string& label) : label_(label) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// How every error about these bytes begins: `load_npy: 'x.npy'`.
  [[nodiscard]] const std::string& label() const { return label_; }

  /// `wanted`, or as many bytes as are left if that is fewer. It lets a header be checked before
  /// it is believed.
  virtual std::uint64_t available(std::uint64_t wanted) = 0;

  /// Reads `count` bytes, or all that are left if that is fewer, and says how many.
  virtual std::size_t read_some(void* destination, std::size_t count) = 0;

  /// Throws an IoError if what was read cannot be trusted. Call it after the last read.
  virtual void verify() {}

  /// Reads exactly `count` bytes, or throws an IoError.
  void read(void* destination, std::size_t count) {
    if (read_some(destination, count) != count) {
      fail<IoError>(label_, " is truncated");
    }
  }

 private:
  std::string label_;
};

/// Reads `count` bytes, or all that are left if that is fewer.
inline std::string read_text(ByteSource& source, std::uint64_t count) {
  std::string text(static_cast<std::size_t>(source.available(count)), '\0');
  source.read(text.data(), text.size());
  return text;
}

/// Bytes written in order.
class ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  /// Writes exactly `count` bytes, or throws an IoError.
  virtual void write(const void* bytes, std::size_t count) = 0;

  /// Makes the result visible. Call it once, after the last `write`.
  virtual void commit() = 0;
};

}  // namespace ndfuse::detail
