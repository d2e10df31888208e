// The temporary file that a save writes first, so that the old file stays whole until the new one
// is complete.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>

#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail {

/// On Linux, blocks this thread's signals for as long as it lives, so that no signal ends the
/// process between steps that belong together.
class DeferredSignals {
 public:
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  // Alpha, MIPS and SPARC give the system call's constants other values, so they go without.
#if defined(__linux__) && !defined(__alpha__) && !defined(__mips__) && !defined(__sparc__)
  DeferredSignals() : before_(exchange_mask(~std::uint64_t{0})) {}
  ~DeferredSignals() { exchange_mask(before_); }

 private:
  // This does what pthread_sigmask does. Including <signal.h> for that would declare a global
  // `signal`, which users of an array library often want as a variable's name.
  static std::uint64_t exchange_mask(std::uint64_t blocked) {
    constexpr long set_mask = 2;
    std::uint64_t before = 0;
    ::syscall(SYS_rt_sigprocmask, set_mask, &blocked, &before, sizeof blocked);
    return before;
  }

  std::uint64_t before_;
#else
  DeferredSignals() = default;
  ~DeferredSignals() = default;
#endif
};

/// Waits until the folder's entries are on the disk. It does nothing if the folder cannot be
/// opened.
inline void sync_folder([[maybe_unused]] const std::filesystem::path& folder) {
#ifndef _WIN32
  const FileHandle list = FileHandle::try_open({}, folder, O_RDONLY);
  if (list.is_open()) {
    ::fsync(list.descriptor());
  }
#endif
}

/// Where Linux supports O_TMPFILE, the file has no name until it needs one, so nothing is left
/// behind if the process is killed.
template <class = void>
class TemporaryFile {
 public:
  static constexpr unsigned private_permissions = 0600;
  static constexpr unsigned default_permissions = 0666;  ///< The umask narrows these.

  /// Sets `error` if no file can be created in the folder. Later failures throw, with `context`.
  TemporaryFile(const std::string& context, const std::filesystem::path& folder,
                unsigned permissions, std::error_code& error)
      : folder_(folder) {
    error.clear();
#ifdef O_TMPFILE
    file_ = FileHandle::try_open(context, folder_, O_TMPFILE | O_RDWR, permissions);
    if (file_.is_open() && ::access(path_of_descriptor().c_str(), F_OK) == 0) {
      return;
    }
#endif
    error = claim_unique_name([&](const std::filesystem::path& candidate) {
      file_ = FileHandle::try_open(context, candidate, O_RDWR | O_CREAT | O_EXCL, permissions);
      return file_.is_open();
    });
  }

  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    file_ = FileHandle();
    if (!name_.empty()) {
      std::error_code ignored;
      std::filesystem::remove(name_, ignored);
    }
  }

  [[nodiscard]] const FileHandle& file() const { return file_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  void set_context(const std::string& context) { file_.set_context(context); }

  /// Gives the file a name, if it has none yet.
  const std::filesystem::path& name() {
    if (name_.empty()) {
      const auto link = [&](const std::filesystem::path& candidate) { return link_as(candidate); };
      if (const std::error_code error = claim_unique_name(link)) {
        fail_system_call(file_.context(), error);
      }
    }
    return name_;
  }

  /// Moves the file to `target` atomically, replacing any file that is there.
  [[nodiscard]] std::error_code move_to(const std::filesystem::path& target) {
#ifdef _WIN32
    file_.close();  // An open file cannot be renamed.
#else
    // Closing reports writes that failed late.
    FileHandle::duplicate(file_.context(), file_.descriptor()).close();
#endif
    std::error_code error;
    if (!name_.empty() || !link_as(target)) {
      std::filesystem::rename(name(), target, error);
    }
    if (!error) {
      keep();
    }
    return error;
  }

  /// Stops the destructor from removing the file.
  void keep() { name_.clear(); }

  /// Writes the bytes from `begin` up to `end` at the destination's position.
  void copy_to(const FileHandle& destination, std::uint64_t begin, std::uint64_t end) const {
    constexpr std::uint64_t chunk = 1U << 20U;
    std::string bytes;
    for (std::uint64_t offset = begin; offset < end; offset += chunk) {
      bytes.resize(static_cast<std::size_t>(smaller(chunk, end - offset)));
      if (file_.read_at(offset, bytes.data(), bytes.size()) != bytes.size()) {
        fail_system_call(file_.context(), std::make_error_code(std::errc::io_error));
      }
      destination.write(bytes.data(), bytes.size());
    }
  }

 private:
  [[nodiscard]] std::string path_of_descriptor() const {
    return "/proc/self/fd/" + std::to_string(file_.descriptor());
  }

  [[nodiscard]] bool link_as([[maybe_unused]] const std::filesystem::path& path) const {
#ifdef O_TMPFILE
    return ::linkat(AT_FDCWD, path_of_descriptor().c_str(), AT_FDCWD, path.c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
#else
    return false;
#endif
  }

  /// Calls `create` with new names until it succeeds. `create` must fail for a name that exists,
  /// which is what keeps concurrent saves apart; the clock only makes retries rare. The names do
  /// not include the target's, because that may already be as long as a name can be.
  template <class Create>
  std::error_code claim_unique_name(Create create) {
    constexpr std::uint64_t max_attempts = 1000;
    const auto ticks = static_cast<std::uint64_t>(
        std::filesystem::file_time_type::clock::now().time_since_epoch().count());
    for (std::uint64_t attempt = 1;; ++attempt) {
      std::filesystem::path candidate =
          folder_ / (".ndfuse-" + std::to_string(ticks + attempt) + ".tmp");
      if (create(candidate)) {
        name_.swap(candidate);
        return {};
      }
      if (errno != EEXIST || attempt == max_attempts) {
        return last_system_error();
      }
    }
  }

  std::filesystem::path folder_;
  std::filesystem::path name_;
  FileHandle file_;
};

}  // namespace ndfuse::detail
