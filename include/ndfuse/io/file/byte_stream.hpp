// The interfaces through which file formats read and write bytes. A format never knows whether they
// come from a file, a stream, memory or a ZIP archive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail {

/// A sequence of bytes that is read from start to end.
class ByteSource {
 public:
  // The label is copied, because g++ 12 gives a false overflow warning when a long string is moved.
  explicit ByteSource(const std::string& label) : label_(label) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// The text that begins every error about this source, such as `load_npy: 'x.npy'`.
  [[nodiscard]] const std::string& label() const { return label_; }

  /// Returns `wanted`, or the number of bytes that are left if that is fewer. A loader calls it to
  /// check the size that a header claims before it allocates that much memory.
  virtual std::uint64_t available(std::uint64_t wanted) = 0;

  /// Reads `count` bytes, or all that are left if that is fewer, and says how many.
  virtual std::size_t read_some(void* destination, std::size_t count) = 0;

  /// Throws an IoError if the file changed or a checksum failed. Call it after the last read.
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

/// Reads a part of a file's header, whose length may come from the file itself.
inline std::string read_header_bytes(ByteSource& source, std::uint64_t count) {
  if (source.available(count) < count) {
    fail<IoError>(source.label(), " is truncated: it ends inside its header");
  }
  return read_text(source, count);
}

/// A source that can be read in any order, and again later.
class SeekableSource : public ByteSource {
 public:
  using ByteSource::ByteSource;

  [[nodiscard]] virtual std::uint64_t size() const = 0;

  /// Returns another source of the same bytes, at their start. It may outlive this one, and has its
  /// own position, so threads and forked processes do not disturb each other.
  [[nodiscard]] virtual std::unique_ptr<SeekableSource> share() const = 0;

  [[nodiscard]] std::uint64_t position() const { return position_; }
  void seek(std::uint64_t offset) { position_ = smaller(offset, size()); }

  std::uint64_t available(std::uint64_t wanted) override {
    return smaller(wanted, size() - position_);
  }

  std::size_t read_some(void* destination, std::size_t count) final {
    count = static_cast<std::size_t>(available(count));
    read_at(position_, destination, count);
    position_ += count;
    return count;
  }

 private:
  /// Reads a range that lies within `size()`.
  virtual void read_at(std::uint64_t offset, void* destination, std::size_t count) const = 0;

  std::uint64_t position_ = 0;
};

/// A sequence of bytes that is written from start to end.
class ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  /// Says how many more bytes will be written, so that memory for them is allocated only once.
  virtual void reserve(std::uint64_t /*count*/) {}

  /// Writes exactly `count` bytes, or throws an IoError.
  virtual void write(const void* bytes, std::size_t count) = 0;

  /// Makes the result visible. Call it once, after the last `write`.
  virtual void commit() = 0;
};

/// A sink that can go back and fill in a field, as ZIP needs.
class SeekableSink : public ByteSink {
 public:
  /// Moves as `std::fseek` does, and gives the new position.
  virtual std::int64_t seek(std::int64_t offset, int origin) = 0;
};

}  // namespace ndfuse::detail
