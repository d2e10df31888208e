// Opens the input of a loader, which may be a path, a stream or bytes in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <istream>
#include <span>
#include <string>
#include <string_view>

#include <ndfuse/io/file/arguments.hpp>
#include <ndfuse/io/file/byte_queue.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/input_file.hpp>

namespace ndfuse::detail {

class MemorySource final : public ByteSource {
 public:
  MemorySource(const std::string& label, std::span<const std::byte> bytes)
      : ByteSource(label), rest_(bytes) {}

  std::uint64_t available(std::uint64_t wanted) override {
    return smaller<std::uint64_t>(wanted, rest_.size());
  }

  std::size_t read_some(void* destination, std::size_t count) override {
    count = smaller(count, rest_.size());
    if (count != 0) {
      std::memcpy(destination, rest_.data(), count);
    }
    rest_ = rest_.subspan(count);
    return count;
  }

 private:
  std::span<const std::byte> rest_;
};

/// Reads a std::istream. It never reads ahead of what it is asked for, so the stream can hold
/// several arrays one after another.
template <class = void>
class StreamSource final : public ByteSource {
 public:
  StreamSource(const std::string& label, std::istream& stream)
      : ByteSource(label), stream_(*stream.rdbuf()) {}

  // If the stream cannot seek, the only way to count its bytes is to read them. They then wait in a
  // queue for `read_some`.
  std::uint64_t available(std::uint64_t wanted) override {
    constexpr std::uint64_t worth_seeking = 1U << 16U;
    if (wanted > worth_seeking && ahead_.size() == 0) {
      const std::streamoff here = stream_.pubseekoff(0, std::ios::cur, std::ios::in);
      const std::streamoff end =
          here < 0 ? here : std::streamoff{stream_.pubseekoff(0, std::ios::end, std::ios::in)};
      if (end >= 0) {
        stream_.pubseekpos(here, std::ios::in);
        return smaller(wanted, static_cast<std::uint64_t>(larger(end, here) - here));
      }
    }
    ahead_.push_from(wanted - smaller(wanted, ahead_.size()),
                     [&](void* to, std::size_t count) { return take(to, count); });
    return smaller(wanted, ahead_.size());
  }

  std::size_t read_some(void* destination, std::size_t count) override {
    const std::size_t queued = ahead_.pop(destination, count);
    return queued + take(static_cast<char*>(destination) + queued, count - queued);
  }

 private:
  std::size_t take(void* destination, std::size_t count) {
    auto* const text = static_cast<char*>(destination);
    return try_catch<std::ios::failure>(
        [&] { return to_size(stream_.sgetn(text, static_cast<std::streamsize>(count))); },
        [&](const std::ios::failure& error) -> std::size_t {
          fail<IoError>(label(), " cannot be read: ", error.what());
        });
  }

  std::streambuf& stream_;
  ByteQueue<> ahead_;
};

template <class Char>
NativePath transcode_path(std::basic_string_view<Char> text) {
  return std::filesystem::path(text).native();
}

/// Opens the input, calls `read` with it as a ByteSource, and returns the result.
template <class Read>
auto with_source(const std::string& operation, const InputArgument& input, Read read) {
  if (input.medium == Medium::file) {
    InputFile file(operation, input.path);
    return read(file);
  }
  if (input.medium == Medium::memory) {
    MemorySource memory(operation + ": the buffer", input.bytes);
    return read(memory);
  }
  if (input.stream->fail()) {
    fail<IoError>(operation, ": the stream is not open, or has failed");
  }
  StreamSource<> stream(operation + ": the stream", *input.stream);
  return read(stream);
}

}  // namespace ndfuse::detail
