// Describes how a file stores its elements, and reads and writes the integers in file headers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail {

struct StoredType {
  DType dtype = DType::bool_;
  std::endian order = std::endian::native;
};

/// Returns the size in bytes of an array of this shape, or throws if that overflows. The other
/// extents of an empty array are checked too, because its strides are their products.
inline std::uint64_t checked_bytes(const DDim& shape, DType dtype, const std::string& label) {
  index_t elements = 1;
  for (const index_t extent : shape) {
    if (extent > max_elements / elements) {
      fail<IoError>(label, " has shape ", shape, ", whose size overflows");
    }
    elements *= larger<index_t>(extent, 1);
  }
  return static_cast<std::uint64_t>(product(shape) * itemsize(dtype));
}

inline std::uint64_t little_endian_number(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    number |= std::uint64_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
  }
  return number;
}

inline std::string little_endian_bytes(std::uint64_t number, std::size_t count) {
  std::string bytes;
  for (std::size_t index = 0; index < count; ++index) {
    bytes += static_cast<char>(number >> (8 * index));
  }
  return bytes;
}

}  // namespace ndfuse::detail
