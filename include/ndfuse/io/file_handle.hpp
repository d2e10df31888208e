// An owning C file handle, opened by a path in any encoding. C files are used in place of
// <fstream> because they say why a call failed and can create a file exclusively.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include <ndfuse/io/filesystem.hpp>

namespace ndfuse::detail {

struct FileCloser {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

/// Some C libraries fail a single read or write of 2 GiB or more.
inline constexpr std::size_t largest_file_transfer = std::size_t{1} << 30U;

/// Null on failure, with the cause in `errno`.
inline FileHandle open_file(const std::filesystem::path& path, const char* mode) {
#ifdef _WIN32
  return FileHandle(::_wfopen(path.c_str(), std::filesystem::path(mode).c_str()));
#else
  return FileHandle(std::fopen(path.c_str(), mode));
#endif
}

/// The new position, or -1 with the cause in `errno`.
inline std::int64_t seek_file(std::FILE* file, std::int64_t offset, int origin) {
#ifdef _WIN32
  return ::_fseeki64(file, offset, origin) == 0 ? ::_ftelli64(file) : -1;
#else
  return std::fseek(file, offset, origin) == 0 ? std::ftell(file) : -1;
#endif
}

inline std::error_code last_system_error() { return {errno, std::generic_category()}; }

/// The start of an error message: `load_npy: 'x.npy'`.
inline std::string file_label(std::string_view operation, const std::filesystem::path& path) {
  std::string label(operation);
  label += ": '";
#ifdef _WIN32
  label += reinterpret_cast<const char*>(path.u8string().c_str());
#else
  label += path.native();
#endif
  label += '\'';
  return label;
}

}  // namespace ndfuse::detail
