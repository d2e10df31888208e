// Scratch files for the tests of file formats.
#pragma once

#include <complex>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <span>
#include <streambuf>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#include "support/outside_data.hpp"

namespace ndfuse::test {

/// A new folder, removed with its contents at the end of the test.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::random_device random;
    while (path_.empty() || !std::filesystem::create_directory(path_)) {
      path_ = std::filesystem::temp_directory_path() / ("ndfuse-test-" + std::to_string(random()));
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Gives the path of a file that now holds `bytes`.
  [[nodiscard]] std::filesystem::path file(std::string_view bytes,
                                           const std::filesystem::path& name = "a.npy") const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

  [[nodiscard]] std::ptrdiff_t entry_count() const {
    return std::distance(std::filesystem::directory_iterator(path_), {});
  }

 private:
  std::filesystem::path path_;
};

/// Bytes to read as from a pipe, which cannot seek.
class Unseekable : public std::streambuf {
 public:
  explicit Unseekable(std::string bytes) : bytes_(std::move(bytes)) {
    setg(bytes_.data(), bytes_.data(), bytes_.data() + bytes_.size());
  }

 private:
  std::string bytes_;
};

/// A file that NumPy or safetensors wrote, for a TEST_CASE_ON_OUTSIDE_DATA.
inline std::filesystem::path data_file(const std::string& name) {
  return OutsideData::folder() / "files" / name;
}

/// Whether it is [[0, 1, 2], [3, 4, 5]], in any dtype.
inline bool is_grid(const DArray& array) {
  bool same = array.shape() == make_ddim({2, 3});
  for (int index = 0; same && index < 6; ++index) {
    same = array.get<std::complex<double>>({index / 3, index % 3}) == static_cast<double>(index);
  }
  return same;
}

template <class T>
NDArray<T> grid() {
  const auto array = empty<T>({2, 3});
  for (int index = 0; index < 6; ++index) {
    array.data()[index] = static_cast<T>(static_cast<float>(index));
  }
  return array;
}

inline std::span<const std::byte> bytes_in(std::string_view text) {
  return std::as_bytes(std::span(text));
}

inline std::string contents(const std::filesystem::path& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

/// A .npy file of version 1.0 with exactly this header text, unpadded.
inline std::string npy_with_header(std::string_view header, std::string_view data = "") {
  std::string bytes("\x93NUMPY\1\0", 8);
  bytes += static_cast<char>(header.size() % 256);
  bytes += static_cast<char>(header.size() / 256);
  return bytes.append(header).append(data);
}

inline std::string npy(const std::string& descriptor, const std::string& shape,
                       std::string_view data = "", bool fortran_order = false) {
  return npy_with_header("{'descr': '" + descriptor + "', 'fortran_order': " +
                             (fortran_order ? "True" : "False") + ", 'shape': " + shape + ", }\n",
                         data);
}

}  // namespace ndfuse::test
