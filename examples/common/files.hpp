// Opens a file that the user has named, or says why it cannot be opened.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace examples {

inline std::ifstream open_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) {
    throw std::runtime_error("'" + path.string() + "' is a folder, not a file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot open '" + path.string() + "'");
  }
  return file;
}

}  // namespace examples
