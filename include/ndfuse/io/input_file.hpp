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
    size_ = measure();
    remaining_ = size_;
  }

  std::uint64_t available(std::uint64_t wanted) override { return smaller(wanted, remaining_); }

  std::size_t read_some(void* destination, std::size_t count) override {
    count = static_cast<std::size_t>(available(count));
    for (std::size_t done = 0; done < count;) {
      const std::size_t part = smaller(count - done, largest_file_transfer);
      if (std::fread(static_cast<char*>(destination) + done, 1, part, file_.get()) != part) {
        if (std::ferror(file_.get()) != 0) {
          fail_to_read(last_system_error());
        }
        fail<IoError>(label(), " was truncated while it was being read");
      }
      done += part;
    }
    remaining_ -= count;
    return count;
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t position() const { return size_ - remaining_; }

  /// For what takes the open file further. It must not be read through this object afterwards.
  [[nodiscard]] FileHandle& handle() { return file_; }

 private:
  [[noreturn]] void fail_to_read(const std::error_code& error) const {
    fail<IoError>(label(), " cannot be read: ", error.message());
  }

  /// Asks the open file, since a concurrent save may have given the path to another one.
  std::uint64_t measure() {
    std::FILE* const file = file_.get();
    const std::int64_t size = seek_file(file, 0, SEEK_END);
    if (size < 0 || seek_file(file, 0, SEEK_SET) != 0) {
      fail_to_read(last_system_error());
    }
    return static_cast<std::uint64_t>(size);
  }

  FileHandle file_;
  std::uint64_t size_ = 0;
  std::uint64_t remaining_ = 0;
};

}  // namespace ndfuse::detail
