// A thin wrapper around the operating system's file descriptors. It is needed because neither
// <fstream> nor <cstdio> can read at an offset, set a new file's permissions, or sync to the disk.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#include <share.h>
#else
#include <poll.h>
#include <unistd.h>
#endif

#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/file/file_errors.hpp>
#include <ndfuse/io/file/filesystem.hpp>
#include <ndfuse/io/file/windows_calls.hpp>

namespace ndfuse::detail {

/// Makes a system call again for as long as a signal interrupts it.
template <class Call>
auto retry_on_interrupt(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) {
    result = call();
  }
  return result;
}

/// A file's size and modification time. A write changes them, but a rename or a removal does not.
struct FileVersion {
  std::uint64_t size = 0;
  std::int64_t modified_seconds = 0;
  std::int64_t modified_nanoseconds = 0;

  bool operator==(const FileVersion&) const = default;
};

/// Owns a descriptor, which child programs do not inherit. A call that fails throws an IoError,
/// which begins with the handle's context.
class FileHandle {
 public:
  FileHandle() = default;
  FileHandle(const FileHandle&) = delete;
  FileHandle& operator=(const FileHandle&) = delete;
  FileHandle(FileHandle&& other) noexcept { *this = std::move(other); }
  FileHandle& operator=(FileHandle&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    context_.swap(other.context_);
    return *this;
  }
  ~FileHandle() {
    if (is_open()) {
      close_descriptor(descriptor_);
    }
  }

  /// Takes the flags and permissions of POSIX's `open`. On failure the handle is not open, and the
  /// cause is in `errno`.
  static FileHandle try_open(const std::string& context, const std::filesystem::path& path,
                             int flags, [[maybe_unused]] unsigned permissions = 0) {
    FileHandle file;
    file.set_context(context);
#ifdef _WIN32
    // A new file inherits its folder's access list, which may be wider than the old file's. So
    // nobody else is allowed to open it while it is being written.
    const int sharing = (flags & O_CREAT) != 0 ? _SH_DENYRW : _SH_DENYNO;
    ::_wsopen_s(&file.descriptor_, path.c_str(), flags | _O_BINARY | _O_NOINHERIT, sharing,
                _S_IREAD | _S_IWRITE);
#else
    file.descriptor_ = retry_on_interrupt(
        [&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, permissions); });
#endif
    return file;
  }

  static FileHandle open(const std::string& context, const std::filesystem::path& path, int flags) {
    FileHandle file = try_open(context, path, flags);
    file.checked(file.descriptor_);
    return file;
  }

  /// Returns a second handle to an open file. The two share one position.
  static FileHandle duplicate(const std::string& context, int descriptor) {
    FileHandle file;
    file.set_context(context);
#ifdef _WIN32
    file.descriptor_ = file.checked(::_dup(descriptor));
#else
    file.descriptor_ = file.checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
#endif
    return file;
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& context() const { return context_; }
  void set_context(const std::string& context) { context_ = context; }

#ifdef _WIN32
  [[nodiscard]] void* windows_handle() const {
    return reinterpret_cast<void*>(::_get_osfhandle(descriptor_));
  }

  [[nodiscard]] struct _stat64 status() const {
    struct _stat64 result = {};
    checked(::_fstat64(descriptor_, &result));
    return result;
  }
#else
  [[nodiscard]] struct stat status() const {
    struct stat result = {};
    checked(::fstat(descriptor_, &result));
    return result;
  }
#endif

  [[nodiscard]] FileVersion version() const {
    const auto info = status();
    FileVersion result{static_cast<std::uint64_t>(info.st_size), info.st_mtime, 0};
#if defined(__APPLE__)
    result.modified_nanoseconds = info.st_mtimespec.tv_nsec;
#elif !defined(_WIN32)
    result.modified_nanoseconds = info.st_mtim.tv_nsec;
#endif
    return result;
  }

  /// Reads `count` bytes, or as many as there are, and says how many. It does not use the file's
  /// position, which threads and forked processes share.
  std::size_t read_at(std::uint64_t offset, void* destination, std::size_t count) const {
    std::size_t done = 0;
    while (done < count) {
      const std::size_t part = read_once(offset + done, static_cast<char*>(destination) + done,
                                         smaller(count - done, largest_transfer));
      if (part == 0) {
        break;
      }
      done += part;
    }
    return done;
  }

  void write(const void* bytes, std::size_t count) const {
    for (std::size_t done = 0; done < count;) {
      done += write_once(static_cast<const char*>(bytes) + done,
                         smaller(count - done, largest_transfer));
    }
  }

  /// Moves as `std::fseek` does, and gives the new position.
  std::int64_t seek(std::int64_t offset, int origin) const {
#ifdef _WIN32
    return checked(::_lseeki64(descriptor_, offset, origin));
#else
    return checked(::lseek(descriptor_, offset, origin));
#endif
  }

  void resize(std::uint64_t size) const {
    const auto length = static_cast<std::int64_t>(size);
#ifdef _WIN32
    checked(::_chsize_s(descriptor_, length) == 0 ? 0 : -1);
#else
    checked(retry_on_interrupt([&] { return ::ftruncate(descriptor_, length); }));
#endif
  }

  /// Waits until the file's data is on the disk. File systems that cannot sync are no error.
  void sync() const {
#ifdef _WIN32
    checked(::_commit(descriptor_));
#else
#ifdef F_FULLFSYNC
    // On macOS, fsync leaves the data in the drive's cache.
    if (::fcntl(descriptor_, F_FULLFSYNC) == 0) {
      return;
    }
#endif
    if (retry_on_interrupt([&] { return ::fsync(descriptor_); }) != 0 && errno != EINVAL &&
        errno != ENOTSUP && errno != ENOSYS) {
      fail_system_call(context_, last_system_error());
    }
#endif
  }

  /// Closes the file and checks the result, since a network file system may report a full disk only
  /// then.
  void close() {
    if (close_descriptor(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) {
      fail_system_call(context_, last_system_error());
    }
  }

 private:
  /// Some systems fail a single read or write of 2 GiB or more.
  static constexpr std::size_t largest_transfer = std::size_t{1} << 30U;

  template <class Result>
  Result checked(Result result) const {
    if (result < 0) {
      fail_system_call(context_, last_system_error());
    }
    return result;
  }

#ifdef _WIN32
  static int close_descriptor(int descriptor) { return ::_close(descriptor); }

  std::size_t read_once(std::uint64_t offset, char* destination, std::size_t count) const {
    constexpr unsigned long end_of_file = 38;
    struct {
      std::uintptr_t reserved[2];
      std::uint64_t offset;
      void* event;
    } overlapped = {{}, offset, nullptr};
    unsigned long done = 0;
    if (::ReadFile(windows_handle(), destination, static_cast<unsigned long>(count), &done,
                   reinterpret_cast<_OVERLAPPED*>(&overlapped)) == 0 &&
        ::GetLastError() != end_of_file) {
      fail_system_call(context_, last_windows_error());
    }
    return done;
  }

  std::size_t write_once(const char* bytes, std::size_t count) const {
    return to_size(checked(::_write(descriptor_, bytes, static_cast<unsigned>(count))));
  }
#else
  static int close_descriptor(int descriptor) { return ::close(descriptor); }

  std::size_t read_once(std::uint64_t offset, char* destination, std::size_t count) const {
    return to_size(checked(retry_on_interrupt(
        [&] { return ::pread(descriptor_, destination, count, static_cast<off_t>(offset)); })));
  }

  std::size_t write_once(const char* bytes, std::size_t count) const {
    const auto done = retry_on_interrupt([&] { return ::write(descriptor_, bytes, count); });
    if (done < 0 && errno == EAGAIN) {
      // The process that gave us our standard output may have made it non-blocking.
      pollfd writable = {descriptor_, POLLOUT, 0};
      checked(retry_on_interrupt([&] { return ::poll(&writable, 1, -1); }));
      return 0;
    }
    return to_size(checked(done));
  }
#endif

  int descriptor_ = -1;
  std::string context_;
};

}  // namespace ndfuse::detail
