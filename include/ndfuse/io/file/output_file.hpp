// Saves to a path safely. If a save fails, the old or the new contents survive whole. The new file
// is never open to anyone who could not open the old one.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/file_access.hpp>
#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>
#include <ndfuse/io/file/output_path.hpp>
#include <ndfuse/io/file/overwrite.hpp>
#include <ndfuse/io/file/temporary_file.hpp>

namespace ndfuse::detail {

/// Whether a format writes from start to end, or seeks back to fill in fields as ZIP does.
enum class WriteOrder { sequential, seeking };

/// Writes a temporary file, which `commit` puts in the target's place. If the object is destroyed
/// before that, the target stays as it was. A pipe or a device is written directly, unless the
/// format needs to seek.
template <class Temporary = TemporaryFile<>>
class OutputFile final : public SeekableSink {
 public:
  OutputFile(std::string_view operation, const std::filesystem::path& path,
             WriteOrder order = WriteOrder::sequential)
      : label_(file_label(operation, path)), context_(write_failure(label_)) {
    open(path, order);
  }

  void write(const void* bytes, std::size_t count) override { destination().write(bytes, count); }

  /// It needs `WriteOrder::seeking`.
  std::int64_t seek(std::int64_t offset, int origin) override {
    return destination().seek(offset, origin);
  }

  /// Gives the temporary file a name, so that other processes can write parts of it. It needs
  /// `WriteOrder::seeking`.
  std::filesystem::path temporary_path() { return temporary_->name(); }

  void commit() override {
    if (stream_.is_open()) {
      finish_stream();
    } else {
      finish_file();
    }
  }

 private:
  [[nodiscard]] const FileHandle& destination() const {
    return temporary_ ? temporary_->file() : stream_;
  }

  void open(const std::filesystem::path& path, WriteOrder order) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error && status.type() != std::filesystem::file_type::not_found) {
      fail_system_call(context_, error);
    }
    if (std::filesystem::is_directory(status)) {
      fail<IoError>(label_, " is a folder, not a file");
    }
    target_ = follow_links(context_, path);
    stream_ = open_if_stream(context_, target_, status);
    if (!stream_.is_open()) {
      open_old_file();
      create_temporary();
    } else if (order == WriteOrder::seeking) {
      create_temporary_elsewhere();
    }
  }

  /// Opens the file that will be replaced, if there is one. This is what makes a save to a
  /// read-only file fail, since a rename needs only permission to change the folder.
  void open_old_file() {
    FileHandle file = FileHandle::try_open(context_, target_, O_WRONLY);
    if (!file.is_open() && errno != ENOENT) {
      fail_system_call(context_, last_system_error());
    }
    old_file_ = std::move(file);
  }

  void create_temporary() {
    if (as_descriptor_path(target_)) {
      create_temporary_elsewhere();
      return;
    }
    const std::error_code error = try_create_temporary(
        folder_of(target_),
        old_file_.is_open() ? Temporary::private_permissions : Temporary::default_permissions);
    if (!error) {
      is_beside_target_ = true;
    } else if (old_file_.is_open() && is_replacement_denied(error)) {
      create_temporary_elsewhere();
    } else {
      fail_system_call(context_ + ", as no file can be created in its folder", error);
    }
  }

  /// Creates the temporary file in a system folder. /var/tmp is tried first, because it is on a
  /// disk and survives a restart, which /tmp often does not.
  void create_temporary_elsewhere() {
    std::error_code error = try_create_temporary("/var/tmp", Temporary::private_permissions);
    if (error) {
      const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
      error = error ? error : try_create_temporary(folder, Temporary::private_permissions);
    }
    if (error) {
      fail_system_call(context_, error);
    }
  }

  std::error_code try_create_temporary(const std::filesystem::path& folder, unsigned permissions) {
    std::error_code error;
    temporary_ = std::make_unique<Temporary>(context_, folder, permissions, error);
    return error;
  }

  /// Whether the error says that the folder may not be changed, or that the file is a mount point,
  /// as is common in containers. The file can then still be overwritten in place.
  static bool is_replacement_denied(const std::error_code& error) {
    return error == std::errc::permission_denied || error == std::errc::operation_not_permitted ||
           error == std::errc::read_only_file_system || error == std::errc::device_or_resource_busy;
  }

  void finish_stream() {
    if (temporary_) {
      temporary_->copy_to(stream_, 0, temporary_->file().version().size);
    }
    stream_.close();
  }

  void finish_file() {
    if (!old_file_.is_open()) {
      open_old_file();  // Someone may have created it meanwhile.
    }
    const bool is_replacing = old_file_.is_open();
    const bool may_rename =
        !is_replacing || (is_beside_target_ && copy_access(target_, old_file_, *temporary_));
    if (is_replacing) {
      // Without this sync, the rename could reach the disk before the data does. A power cut would
      // then lose both the old and the new contents.
      temporary_->file().sync();
    }
    // From here on the temporary file has a name. Signals are held back until it has been renamed
    // or removed, so that Ctrl-C does not leave it behind.
    [[maybe_unused]] const DeferredSignals deferred;
    const std::unique_ptr<Temporary> replacement = std::move(temporary_);
    if (!may_rename || !try_rename(*replacement)) {
      overwrite(old_file_, *replacement, label_);
    } else if (is_replacing) {
      sync_folder(replacement->folder());
    }
  }

  /// Renames the new file over the old one. Returns false if it must be overwritten in place
  /// instead.
  bool try_rename(Temporary& replacement) {
#ifdef _WIN32
    old_file_ = FileHandle();  // Windows does not replace a file that anyone has open.
#endif
    const std::error_code error = replacement.move_to(target_);
    if (error && !(old_file_.is_open() && is_replacement_denied(error))) {
      fail_system_call(context_, error);
    }
    return !error;
  }

  std::string label_;
  std::string context_;  // The start of an error that the system reports.
  std::filesystem::path target_;
  FileHandle stream_;
  FileHandle old_file_;
  std::unique_ptr<Temporary> temporary_;
  bool is_beside_target_ = false;
};

}  // namespace ndfuse::detail
