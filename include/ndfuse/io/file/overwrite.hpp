// Overwrites a file in place with a finished save. This is the fallback for when a rename is not
// allowed, or would change who may open the file.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <system_error>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file/file_handle.hpp>
#include <ndfuse/io/file/filesystem.hpp>
#include <ndfuse/io/file/temporary_file.hpp>

namespace ndfuse::detail {

/// Whether this process has the file mapped into memory. It is always false outside Linux.
template <class = void>
bool is_mapped([[maybe_unused]] const FileHandle& file) {
#ifdef __linux__
  const FileHandle maps = FileHandle::try_open(file.context(), "/proc/self/maps", O_RDONLY);
  std::string lines;
  for (bool has_more = maps.is_open(); has_more;) {
    constexpr std::size_t chunk = 1U << 16U;
    const std::size_t start = lines.size();
    lines.resize(start + chunk);
    lines.resize(start + maps.read_at(start, lines.data() + start, chunk));
    has_more = lines.size() == start + chunk;
  }
  // Each line of /proc/self/maps ends with a file's inode number and its path. We match the inode
  // and the last part of the path. The folders may differ from ours, and on some file systems the
  // line's device number is not the one that stat gives.
  std::error_code ignored;
  const std::filesystem::path path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file.descriptor()), ignored);
  const std::string name = path.filename();
  const std::string inode = concatenate_text(" ", file.status().st_ino, " ");
  for (std::size_t at = lines.find(inode); at != std::string::npos;
       at = lines.find(inode, at + 1)) {
    if (std::string_view(lines).substr(at, lines.find('\n', at) - at).ends_with(name)) {
      return true;
    }
  }
#endif
  return false;
}

/// Reserves space for the new contents, so that a full disk fails before any byte is changed.
template <class = void>
void reserve_space([[maybe_unused]] const FileHandle& file, [[maybe_unused]] std::uint64_t size) {
#ifdef FALLOC_FL_KEEP_SIZE
  if (::fallocate(file.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    fail_system_call(file.context(), last_system_error());
  }
#endif
}

/// Copies the temporary file into the old one. At every step one version is whole on the disk, and
/// a mixture of the two can never be loaded:
///
///     step                                  old file       temporary file
///     1. sync and name the temporary file   old            new
///     2. spoil the old file's first bytes   not loadable   new
///     3. copy the rest                      not loadable   new
///     4. copy the first bytes               new            new, until its owner removes it
template <class = void>
void overwrite(FileHandle& old_file, TemporaryFile<>& replacement, const std::string& label) {
  if (is_mapped(old_file)) {
    fail<IoError>(label,
                  " can only be overwritten in place by this user, which would change the arrays "
                  "that are mapped from it; drop them first");
  }
  const std::uint64_t size = replacement.file().version().size;
  reserve_space(old_file, size);
  replacement.file().sync();
  const std::string context =
      concatenate_text(label, " was only partly overwritten; the new contents are whole in ",
                       quote_path(replacement.name()));
  sync_folder(replacement.folder());
  old_file.set_context(context);
  replacement.set_context(context);
  const auto copy = [&] {
    const std::string invalid_magic(static_cast<std::size_t>(smaller<std::uint64_t>(size, 8)),
                                    '\xFF');
    old_file.write(invalid_magic.data(), invalid_magic.size());
    old_file.sync();
    replacement.copy_to(old_file, invalid_magic.size(), size);
    old_file.resize(size);
    old_file.sync();
    old_file.seek(0, SEEK_SET);
    replacement.copy_to(old_file, 0, invalid_magic.size());
    old_file.sync();
  };
  on_exception(copy, [&] { replacement.keep(); });
}

}  // namespace ndfuse::detail
