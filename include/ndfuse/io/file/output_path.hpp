// Finds out what a saver's path refers to: an ordinary file, or a descriptor that a process has
// open, such as /dev/stdout.
#pragma once

#include <charconv>
#include <cstdio>
#include <optional>
#include <string>
#include <system_error>

#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail {

template <class = void>
std::filesystem::path folder_of(const std::filesystem::path& path) {
  return path.has_parent_path() ? path.parent_path() : std::filesystem::path(".");
}

/// A path that names an open file descriptor, such as /dev/fd/1 or /proc/1234/fd/1.
struct DescriptorPath {
  int descriptor = -1;
  bool is_ours = false;  ///< Whether the descriptor belongs to this process.
};

template <class = void>
std::optional<DescriptorPath> as_descriptor_path(
    [[maybe_unused]] const std::filesystem::path& path) {
#ifndef _WIN32
  const std::string name = path.filename();
  const char* const end = name.c_str() + name.size();
  int descriptor = -1;
  if (std::from_chars(name.c_str(), end, descriptor).ptr != end || descriptor < 0) {
    return std::nullopt;
  }
  std::error_code ignored;
  const std::string folder = std::filesystem::canonical(folder_of(path), ignored);
  if (folder == "/dev/fd") {
    return DescriptorPath{descriptor, true};
  }
  if (folder.starts_with("/proc/") && folder.ends_with("/fd")) {
    const std::string ours = std::filesystem::canonical("/proc/self", ignored) / "";
    return DescriptorPath{descriptor, folder.starts_with(ours)};
  }
#endif
  return std::nullopt;
}

/// Resolves symbolic links. Unlike `std::filesystem::canonical`, it follows a link whose target
/// does not exist yet, and it stops at a path that names a descriptor.
template <class = void>
std::filesystem::path follow_links(const std::string& context, std::filesystem::path path) {
  constexpr int max_links = 64;
  for (int links = 0; links < max_links; ++links) {
    std::error_code not_a_link;
    const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link || as_descriptor_path(path)) {
      return path;
    }
    path = path.parent_path() / next;
  }
  fail_system_call(context, std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

/// Opens the target if it is a pipe, a device, or a descriptor that was opened for output. Those
/// have no old contents to replace, and are written directly. For any other target, the handle that
/// is returned is not open.
template <class = void>
FileHandle open_if_stream(const std::string& context, const std::filesystem::path& target,
                          const std::filesystem::file_status& status) {
  const bool is_special = std::filesystem::is_other(status);
#ifndef _WIN32
  if (const std::optional<DescriptorPath> named = as_descriptor_path(target)) {
    if (!named->is_ours) {
      return FileHandle::open(context, target, O_WRONLY | O_APPEND);
    }
    // The descriptor is duplicated, because opening its path again would write from byte 0, over
    // what the program has already written there.
    FileHandle file = FileHandle::duplicate(context, named->descriptor);
    const int flags = ::fcntl(file.descriptor(), F_GETFL);
    if (is_special || named->descriptor <= STDERR_FILENO || (flags & O_APPEND) != 0 ||
        (flags & O_ACCMODE) == O_WRONLY) {
      // Text that the program has already printed must come before the array.
      static_cast<void>(std::fflush(stdout));
      return file;
    }
  }
#endif
  return is_special ? FileHandle::open(context, target, O_WRONLY) : FileHandle();
}

}  // namespace ndfuse::detail
