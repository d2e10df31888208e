// A regular file as a source of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <system_error>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/file_handle.hpp>
#include <ndfuse/io/filesystem.hpp>

namespace ndfuse::detail {

class InputFile final : public ByteSource {
 public:
  InputFile(std::string_view operation, const std::filesystem::path& path)
      : ByteSource(file_label(operation, path)) {
    // The type is checked before opening, because opening a pipe waits for a writer.
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) {
      fail_to_read(error);
    }
    if (std::filesystem::is_directory(status)) {
      fail<IoError>(label(), " is a folder, not a file");
    }
    if (!std::filesystem::is_regular_file(status)) {
      fail<IoError>(label(), " is a pipe or a device, not a regular file");
    }
    file_ = open_file(path, "rb");
    if (!file_) {
      fail_to_read(last_system_error());
    }
    remaining_ = measure();
  }

  [[nodiscard]] std::uint64_t remaining() const override { return remaining_; }

  void read(void* destination, std::size_t count) override {
    if (count > remaining_) {
      fail<IoError>(label(), " is truncated");
    }
    auto* next = static_cast<char*>(destination);
    while (count > 0) {
      const std::size_t part = smaller(count, largest_file_transfer);
      if (std::fread(next, 1, part, file_.get()) != part) {
        if (std::ferror(file_.get()) != 0) {
          fail_to_read(last_system_error());
        }
        fail<IoError>(label(), " was truncated while it was being read");
      }
      next += part;
      count -= part;
      remaining_ -= part;
    }
  }

 private:
  [[noreturn]] void fail_to_read(const std::error_code& error) const {
    fail<IoError>(label(), " cannot be read: ", error.message());
  }

  /// Asks the open file, since a concurrent save may have given the path to another one.
  std::uint64_t measure() {
    std::FILE* const file = file_.get();
#ifdef _WIN32
    const std::int64_t size = ::_fseeki64(file, 0, SEEK_END) == 0 ? ::_ftelli64(file) : -1;
#else
    const std::int64_t size = std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : -1;
#endif
    if (size < 0 || std::fseek(file, 0, SEEK_SET) != 0) {
      fail_to_read(last_system_error());
    }
    return static_cast<std::uint64_t>(size);
  }

  FileHandle file_;
  std::uint64_t remaining_ = 0;
};

}  // namespace ndfuse::detail
