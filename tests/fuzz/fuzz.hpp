// What the fuzz targets share. A parser must load any input or throw an nd::Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include <unistd.h>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace fuzz {

/// Each target defines it.
void run(std::span<const std::byte> input);

inline void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

/// A copy of the elements of an array that a loader gave, which has no gaps between them.
inline std::string bytes_of(const nd::DArray& array) {
  const auto size = static_cast<std::size_t>(array.size() * nd::itemsize(array.dtype()));
  return std::string(std::string_view(static_cast<const char*>(array.data()), size));
}

/// Loads every array from the input as a file.
template <class Load>
void read_archive(std::span<const std::byte> input, Load load) {
  const auto path =
      std::filesystem::temp_directory_path() / ("ndfuse-fuzz-" + std::to_string(getpid()));
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(input.data()), std::ssize(input));
  try {
    const auto archive = load(path);
    for (const std::string& name : archive.names()) {
      require(bytes_of(archive.at(name)) == bytes_of(archive.at(name)));
    }
  } catch (const nd::Error& error) {
    const std::string_view message = error.what();
    require(message.starts_with("load_") || message.starts_with("mmap_"));
  }
  std::filesystem::remove(path);
}

}  // namespace fuzz

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::run(std::as_bytes(std::span(data, size)));
  return 0;
}
