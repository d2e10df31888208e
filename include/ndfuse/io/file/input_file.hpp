// Reads a regular file, and notices if another program changes it meanwhile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail {

class InputFile final : public SeekableSource {
 public:
  template <class = void>
  InputFile(std::string_view operation, const std::filesystem::path& path)
      : SeekableSource(file_label(operation, path)) {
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

  InputFile(const std::string& source_label, std::shared_ptr<const FileHandle> file,
            const FileVersion& version)
      : SeekableSource(source_label), file_(std::move(file)), version_(version) {}

  /// Reads the same open file, even if its path now names a different one.
  [[nodiscard]] std::unique_ptr<SeekableSource> share() const override {
    return std::make_unique<InputFile>(label(), file_, version_);
  }

  /// Throws if the file was written to since it was opened. The bytes that were read could then be
  /// a mixture of the old and the new contents.
  void verify() override {
    if (file_->version() != version_) {
      fail<IoError>(label(), " was changed after it was opened; load it again");
    }
  }

  /// The size that the file had when it was opened.
  [[nodiscard]] std::uint64_t size() const override { return version_.size; }

  [[nodiscard]] const FileHandle& handle() const { return *file_; }

 private:
  void read_at(std::uint64_t offset, void* destination, std::size_t count) const override {
    if (file_->read_at(offset, destination, count) != count) {
      fail<IoError>(label(), " was truncated after it was opened");
    }
  }

  std::shared_ptr<const FileHandle> file_;
  FileVersion version_;
};

}  // namespace ndfuse::detail
