// Reads the members of a ZIP archive through libzip.
#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/npz/zip.hpp>

namespace ndfuse::detail {

/// A ZIP archive that libzip has open. It has its own position in the file, and only one thread may
/// use it at a time.
class ZipReader final : public ZipCallback {
 public:
  explicit ZipReader(const SeekableSource& file)
      : ZipCallback(failure_of_file_), file_(file.share()) {
    ZipError error;
    archive_ = open_zip(make_source(), ZIP_RDONLY, error);
    if (!archive_) {
      fail_to_read(file_->label(), " is truncated or damaged: ", zip_error_strerror(&error));
    }
  }
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;
  // Closing the archive calls `handle_command`, so it must happen before the members are destroyed.
  ~ZipReader() override { archive_.reset(); }

  [[nodiscard]] zip_t* archive() const { return archive_.get(); }
  void verify() { file_->verify(); }

  /// Throws for a libzip call that failed. If the real cause is that the file could not be read or
  /// has changed, the error says that instead.
  [[noreturn]] void fail_to_read(const std::string& label, const char* problem, const char* cause) {
    if (failure_of_file_) {
      std::rethrow_exception(std::exchange(failure_of_file_, nullptr));
    }
    verify();
    fail<IoError>(label, problem, cause);
  }

 private:
  zip_int64_t handle_command(zip_source_cmd_t command, void* data, std::size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT:
        return report_size(data, file_->size());
      case ZIP_SOURCE_READ:
        return static_cast<zip_int64_t>(file_->read_some(data, length));
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(file_->position());
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t offset =
            zip_source_seek_compute_offset(file_->position(), file_->size(), data, length, nullptr);
        if (offset < 0) {
          return report_error(ZIP_ER_SEEK, EINVAL);
        }
        file_->seek(static_cast<std::uint64_t>(offset));
        return 0;
      }
      default:
        return 0;
    }
  }

  std::exception_ptr failure_of_file_;
  std::unique_ptr<SeekableSource> file_;
  ZipHandle<zip_t> archive_;
};

/// Reads one member of an archive, and decompresses it on the way.
class ZipMemberSource final : public ByteSource {
 public:
  ZipMemberSource(const std::string& member_label, ZipReader& reader, const zip_stat_t& member)
      : ByteSource(member_label),
        reader_(reader),
        member_(zip_fopen_index(reader.archive(), member.index, 0)),
        remaining_(member.size) {
    if (!member_) {
      reader_.fail_to_read(label(), " cannot be read: ", zip_strerror(reader.archive()));
    }
  }

  std::uint64_t available(std::uint64_t wanted) override { return smaller(wanted, remaining_); }

  std::size_t read_some(void* destination, std::size_t count) override {
    const std::size_t done = unpack(destination, available(count));
    remaining_ -= done;
    return done;
  }

  /// Reads on to the end of the member, because that is when libzip compares the checksum.
  void verify() override {
    std::array<char, 4096> rest{};
    while (remaining_ != 0) {
      read(rest.data(), static_cast<std::size_t>(available(rest.size())));
    }
    if (unpack(rest.data(), 1) != 0) {
      fail<IoError>(label(), " is damaged: it is longer than the archive says");
    }
    reader_.verify();
  }

 private:
  std::size_t unpack(void* destination, std::uint64_t count) {
    const zip_int64_t done = zip_fread(member_.get(), destination, count);
    if (done < 0) {
      reader_.fail_to_read(label(), " is damaged: ", zip_file_strerror(member_.get()));
    }
    return to_size(done);
  }

  ZipReader& reader_;
  ZipHandle<zip_file_t> member_;
  std::uint64_t remaining_;
};

}  // namespace ndfuse::detail
