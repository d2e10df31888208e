// Gives a new file the owner, group, permissions and access list of the file that it replaces.
#pragma once

#include <cerrno>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#if defined(__linux__)
#include <sys/xattr.h>
#elif defined(__APPLE__)
#include <copyfile.h>
#endif

#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>
#include <ndfuse/io/file/temporary_file.hpp>

namespace ndfuse::detail {

#if defined(__linux__)

/// Calls `get(buffer, size)` twice: with a size of 0 to learn the length, and then to read the
/// bytes.
template <class Get>
std::optional<std::string> read_attribute_bytes(Get get) {
  const auto size = get(nullptr, 0);
  if (size < 0) {
    return std::nullopt;
  }
  std::string bytes(to_size(size), '\0');
  if (get(bytes.data(), bytes.size()) != size) {
    return std::nullopt;
  }
  return bytes;
}

template <class = void>
std::optional<std::string> read_attribute(const FileHandle& file, const char* name) {
  return read_attribute_bytes([&](char* buffer, std::size_t size) {
    return ::fgetxattr(file.descriptor(), name, buffer, size);
  });
}

template <class = void>
bool copy_attribute(const FileHandle& from, const FileHandle& to, const char* name) {
  const std::optional<std::string> value = read_attribute(from, name);
  return value && (value == read_attribute(to, name) ||
                   ::fsetxattr(to.descriptor(), name, value->data(), value->size(), 0) == 0);
}

/// Copies the extended attributes, in which Linux keeps access lists and security labels. Returns
/// false if one that controls access could not be copied.
template <class = void>
bool copy_attributes(const FileHandle& from, const FileHandle& to) {
  const std::optional<std::string> names =
      read_attribute_bytes([&](char* buffer, std::size_t size) {
        return ::flistxattr(from.descriptor(), buffer, size);
      });
  if (!names) {
    return errno == ENOTSUP;
  }
  // A new file inherits its folder's default access list. The old file may not have had that list,
  // so it is removed first.
  constexpr const char* access_list = "system.posix_acl_access";
  if (read_attribute(to, access_list) && ::fremovexattr(to.descriptor(), access_list) != 0) {
    return false;
  }
  for (std::size_t start = 0; start < names->size();) {
    const char* const name = names->c_str() + start;
    const std::string_view text = name;
    start += text.size() + 1;
    if (text.starts_with("user.")) {
      // User attributes do not control access, so a failure to copy one is ignored.
      copy_attribute(from, to, name);
    } else if (text.starts_with("system.") || text == "security.selinux" ||
               text == "security.SMACK64") {
      if (!copy_attribute(from, to, name)) {
        return false;
      }
    }
  }
  return true;
}

#elif defined(__APPLE__)

template <class = void>
bool copy_attributes(const FileHandle& from, const FileHandle& to) {
  return ::fcopyfile(from.descriptor(), to.descriptor(), nullptr, COPYFILE_ACL) == 0;
}

#else

template <class = void>
bool copy_attributes(const FileHandle& /*from*/, const FileHandle& /*to*/) {
  return true;
}

#endif

/// Gives the new file the old one's owner, group, access list and permissions. Returns false if
/// this process is not allowed to. The new file starts out private, and at no step is it open to
/// anyone who could not open the old file.
template <class = void>
bool copy_access([[maybe_unused]] const std::filesystem::path& old_path,
                 [[maybe_unused]] const FileHandle& old_file, TemporaryFile<>& replacement) {
#ifdef _WIN32
  constexpr unsigned long owner_group_and_list = 7;
  constexpr unsigned long not_supported = 50;
  unsigned long size = 0;
  ::GetFileSecurityW(old_path.c_str(), owner_group_and_list, nullptr, 0, &size);
  if (size == 0) {
    return ::GetLastError() == not_supported;
  }
  std::string security(size, '\0');
  const int was_read =
      ::GetFileSecurityW(old_path.c_str(), owner_group_and_list, security.data(), size, &size);
  return was_read != 0 &&
         ::SetFileSecurityW(replacement.name().c_str(), owner_group_and_list, security.data()) != 0;
#else
  constexpr mode_t permission_bits = 0777;
  const FileHandle& file = replacement.file();
  const auto wanted = old_file.status();
  const auto has_owners = [&] {
    const auto found = file.status();
    return found.st_uid == wanted.st_uid && found.st_gid == wanted.st_gid;
  };
  const auto has_permissions = [&] {
    return ((file.status().st_mode ^ wanted.st_mode) & permission_bits) == 0;
  };
  // Each result is read back, since some file systems refuse these calls and others ignore them.
  // The permissions are set last, because until the group is right they would admit the wrong one.
  const int descriptor = file.descriptor();
  return (has_owners() ||
          (::fchown(descriptor, wanted.st_uid, wanted.st_gid) == 0 && has_owners())) &&
         copy_attributes(old_file, file) &&
         (has_permissions() ||
          (::fchmod(descriptor, wanted.st_mode & permission_bits) == 0 && has_permissions()));
#endif
}

}  // namespace ndfuse::detail
