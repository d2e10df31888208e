// The errors that name a file, and give the operating system's reason.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file/filesystem.hpp>

namespace ndfuse::detail {

inline std::error_code last_system_error() { return {errno, std::generic_category()}; }

/// Throws an IoError that gives the context, such as `load_npy: 'x.npy' cannot be read`, and then
/// the system's reason.
[[noreturn]] NDFUSE_COLD inline void fail_system_call(const std::string& context,
                                                      const std::error_code& error) {
  fail<IoError>(context, ": ", error.message());
}

inline std::string quote_path(const std::filesystem::path& path) {
  std::string text = "'";
#ifdef _WIN32
  text += reinterpret_cast<const char*>(path.u8string().c_str());
#else
  text += path.native();
#endif
  text += '\'';
  return text;
}

/// Returns the text that begins an error about a file, such as `load_npy: 'x.npy'`.
inline std::string file_label(std::string_view operation, const std::filesystem::path& path) {
  std::string label(operation);
  label += ": ";
  label += quote_path(path);
  return label;
}

inline std::string write_failure(const std::string& label) { return label + " cannot be written"; }

}  // namespace ndfuse::detail
