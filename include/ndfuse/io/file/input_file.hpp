// Reads a regular file, and notices if another program changes it meanwhile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail {

/// Several InputFile objects may share one open file. Each has its own position, so threads and
/// forked processes do not disturb each other.
class InputFile final : public ByteSource {
 public:
  template <class = void>
  InputFile(std::string_view operation, const std::filesystem::path& path)
      : ByteSource(file_label(operation, path)) {
    const std::string context = label() + " cannot be read";
    // The type is checked before opening, because opening a pipe waits for a writer.
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) {
      fail_system_call(context, error);
    }
    if (std::filesystem::is_directory(status)) {
      fail<IoError>(label(), " is a folder, not a file");
    }
    if (!std::filesystem::is_regular_file(status)) {
      fail<IoError>(label(), " is a pipe or a device, not a regular file");
    }
    file_ = std::make_shared<FileHandle>(FileHandle::open(context, path, O_RDONLY));
    version_ = file_->version();
  }

  /// Reads the same open file as `other`, even if its path now names a different one.
  InputFile(const InputFile& other, std::uint64_t start)
      : ByteSource(other.label()), file_(other.file_), version_(other.version_) {
    seek(start);
  }

  std::uint64_t available(std::uint64_t wanted) override {
    return smaller(wanted, size() - position_);
  }

  std::size_t read_some(void* destination, std::size_t count) override {
    count = static_cast<std::size_t>(available(count));
    if (file_->read_at(position_, destination, count) != count) {
      fail<IoError>(label(), " was truncated after it was opened");
    }
    position_ += count;
    return count;
  }

  /// Throws if the file was written to since it was opened. The bytes that were read could then be
  /// a mixture of the old and the new contents.
  void verify() override {
    if (file_->version() != version_) {
      fail<IoError>(label(), " was changed after it was opened; load it again");
    }
  }

  /// The size that the file had when it was opened.
  [[nodiscard]] std::uint64_t size() const { return version_.size; }

  [[nodiscard]] std::uint64_t position() const { return position_; }
  void seek(std::uint64_t offset) { position_ = smaller(offset, size()); }

  [[nodiscard]] const FileHandle& handle() const { return *file_; }

 private:
  std::shared_ptr<const FileHandle> file_;
  FileVersion version_;
  std::uint64_t position_ = 0;
};

}  // namespace ndfuse::detail
