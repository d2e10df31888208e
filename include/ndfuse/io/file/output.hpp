// What a saver writes: a path, a stream or a vector of bytes.
#pragma once

#include <cstddef>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <ndfuse/io/file/arguments.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/output_file.hpp>

namespace ndfuse::detail {

/// Replaces the vector's contents only when all is written.
class MemorySink final : public ByteSink {
 public:
  explicit MemorySink(std::vector<std::byte>& target) : target_(target) {}

  void write(const void* bytes, std::size_t count) override {
    const auto* const first = static_cast<const std::byte*>(bytes);
    bytes_.insert(bytes_.end(), first, first + count);
  }

  void commit() override { target_.swap(bytes_); }

 private:
  std::vector<std::byte>& target_;
  std::vector<std::byte> bytes_;
};

class StreamSink final : public ByteSink {
 public:
  StreamSink(std::string operation, std::ostream& stream)
      : operation_(std::move(operation)), stream_(stream) {}

  void write(const void* bytes, std::size_t count) override {
    check(stream_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count)));
  }

  // A full disk may show only now.
  void commit() override { check(stream_.flush()); }

 private:
  void check(const std::ostream& stream) const {
    if (stream.fail()) {
      fail<IoError>(operation_, ": the stream cannot be written");
    }
  }

  std::string operation_;
  std::ostream& stream_;
};

template <class B = Build>
std::unique_ptr<ByteSink> open_output(const std::string& operation, const OutputArgument& output) {
  if (output.medium == Medium::file) {
    return std::make_unique<OutputFile>(operation, output.path);
  }
  if (output.medium == Medium::memory) {
    return std::make_unique<MemorySink>(*output.bytes);
  }
  return std::make_unique<StreamSink>(operation, *output.stream);
}

}  // namespace ndfuse::detail
