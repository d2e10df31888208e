// A file that is replaced whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <system_error>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/file_handle.hpp>
#include <ndfuse/io/filesystem.hpp>

namespace ndfuse::detail {

/// Writes a temporary file beside the target, which `commit` renames over it. Destroying the
/// object first removes the temporary file and leaves the target as it was.
class OutputFile final : public ByteSink {
 public:
  OutputFile(std::string_view operation, const std::filesystem::path& path)
      : label_(file_label(operation, path)) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    const bool exists = status.type() != std::filesystem::file_type::not_found;
    if (exists && error) {
      fail_to_write(error);
    }
    if (std::filesystem::is_directory(status)) {
      fail<IoError>(label_, " is a folder, not a file");
    }
    target_ = follow_links(path);
    if (!exists) {
      create_temporary();
    } else if (std::filesystem::is_regular_file(target_, error)) {
      // A rename needs no right to the file itself, so it would replace a read-only one.
      open_or_fail(target_, "ab").reset();
      create_temporary();
      // A file system with no permissions to keep refuses this, and the save is still good.
      std::filesystem::permissions(temporary_, status.permissions() & std::filesystem::perms::all,
                                   error);
    } else {
      // A pipe or a device has no contents to protect, and a rename would destroy it.
      file_ = open_or_fail(path, "wb");
    }
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  ~OutputFile() override {
    file_.reset();
    if (!temporary_.empty()) {
      std::error_code ignored;
      std::filesystem::remove(temporary_, ignored);
    }
  }

  void write(const void* bytes, std::size_t count) override {
    const auto* next = static_cast<const char*>(bytes);
    while (count > 0) {
      const std::size_t part = smaller(count, largest_file_transfer);
      if (std::fwrite(next, 1, part, file_.get()) != part) {
        fail_to_write(last_system_error());
      }
      next += part;
      count -= part;
    }
  }

  /// Moves as `std::fseek` does, and gives the new position.
  std::int64_t seek(std::int64_t offset, int origin) {
    const std::int64_t position = seek_file(file_.get(), offset, origin);
    if (position < 0) {
      fail_to_write(last_system_error());
    }
    return position;
  }

  [[nodiscard]] const std::string& label() const { return label_; }

  void commit() override {
    // A full disk may show only now, when the last buffer is flushed.
    if (std::fclose(file_.release()) != 0) {
      fail_to_write(last_system_error());
    }
    if (!temporary_.empty()) {
      std::error_code error;
      std::filesystem::rename(temporary_, target_, error);
      if (error) {
        fail_to_write(error);
      }
      temporary_.clear();
    }
  }

 private:
  [[noreturn]] void fail_to_write(const std::error_code& error) const {
    fail<IoError>(label_, " cannot be written: ", error.message());
  }

  FileHandle open_or_fail(const std::filesystem::path& path, const char* mode) const {
    FileHandle file = open_file(path, mode);
    if (!file) {
      fail_to_write(last_system_error());
    }
    return file;
  }

  /// Unlike `canonical`, this follows a link whose target does not exist yet.
  [[nodiscard]] std::filesystem::path follow_links(std::filesystem::path path) const {
    constexpr int most_links = 64;
    for (int links = 0; links < most_links; ++links) {
      std::error_code not_a_link;
      const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) {
        return path;
      }
      path = path.parent_path() / next;
    }
    fail_to_write(std::make_error_code(std::errc::too_many_symbolic_link_levels));
  }

  /// The name does not contain the target's, which may already be as long as a name can be.
  /// Exclusive creation keeps concurrent saves apart; the clock only makes a retry rare.
  void create_temporary() {
    constexpr std::uint64_t most_attempts = 1000;
    const auto ticks = static_cast<std::uint64_t>(
        std::filesystem::file_time_type::clock::now().time_since_epoch().count());
    std::error_code error;
    for (std::uint64_t attempt = 0; attempt < most_attempts; ++attempt) {
      std::filesystem::path candidate =
          target_.parent_path() / (".ndfuse-" + std::to_string(ticks + attempt) + ".tmp");
      file_ = open_file(candidate, "wbx");
      if (file_) {
        temporary_.swap(candidate);
        return;
      }
      error = last_system_error();
      if (error != std::errc::file_exists) {
        break;
      }
    }
    fail<IoError>(label_,
                  " cannot be written, as no file can be created in its folder: ", error.message());
  }

  std::string label_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  FileHandle file_;
};

}  // namespace ndfuse::detail
