// Opens the output of a saver, which may be a path, a stream or a vector of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <ndfuse/io/file/arguments.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/output_file.hpp>

namespace ndfuse::detail {

/// Collects the bytes, and replaces the vector's contents only when all have been written.
template <class Bytes = std::vector<std::byte>>
class MemorySink final : public ByteSink {
 public:
  explicit MemorySink(Bytes& target) : target_(target) {}

  void reserve(std::uint64_t count) override {
    bytes_.reserve(bytes_.size() + static_cast<std::size_t>(count));
  }

  void write(const void* bytes, std::size_t count) override {
    const auto* const first = static_cast<const std::byte*>(bytes);
    bytes_.insert(bytes_.end(), first, first + count);
  }

  void commit() override { target_.swap(bytes_); }

 private:
  Bytes& target_;
  Bytes bytes_;
};

class StreamSink final : public ByteSink {
 public:
  StreamSink(std::string operation, std::ostream& stream)
      : operation_(std::move(operation)), stream_(stream) {}

  void write(const void* bytes, std::size_t count) override {
    check(stream_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count)));
  }

  // The stream buffers its output, so a full disk may be reported only by this flush.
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

/// Opens the output, calls `write` with it as a ByteSink, and commits it unless that throws.
template <class Write>
void with_sink(const std::string& operation, const OutputArgument& output, Write write) {
  const auto write_and_commit = [&](ByteSink&& sink) {
    write(sink);
    sink.commit();
  };
  if (output.medium == Medium::file) {
    write_and_commit(OutputFile<>(operation, output.path));
  } else if (output.medium == Medium::memory) {
    write_and_commit(MemorySink<>(*output.bytes));
  } else {
    write_and_commit(StreamSink(operation, *output.stream));
  }
}

}  // namespace ndfuse::detail
