// How the printer sees an array: as a pointer into host memory and a layout, with no element type.
#pragma once

#include <cstddef>
#include <string>

#include <ndfuse/core/config.hpp>
#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// An array with more elements than this is summarised, as in NumPy.
inline constexpr index_t print_size_limit = 1000;

/// A summary shows this many items at each end of an axis.
inline constexpr index_t print_edge_items = 3;

/// The shape that is left once the middle of each long axis of a large array is dropped.
NDFUSE_COLD inline DDim shown_shape(DDim shape) {
  if (product(shape) > print_size_limit) {
    for (index_t& extent : shape) {
      extent = smaller(extent, 2 * print_edge_items);
    }
  }
  return shape;
}

/// An array to print. The memory holds either all its elements, or only those that are shown.
struct PrintedArray {
  const void* data;  ///< It is null if the array is empty.
  index_t element_bytes;
  const DDim& shape;
  const DDim& stored_shape;  ///< It is `shape` or `shown_shape(shape)`.
  const DDim& strides;
};

/// The elements that are shown, numbered in row-major order.
class ShownElements {
 public:
  NDFUSE_COLD explicit ShownElements(const PrintedArray& printed)
      : array(printed),
        shape(shown_shape(printed.shape)),
        count(printed.data == nullptr ? 0 : product(shape)) {}

  [[nodiscard]] NDFUSE_COLD const std::byte* operator[](index_t number) const {
    index_t offset = 0;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      const index_t index = number % shape[axis];
      const index_t skipped = index < print_edge_items ? 0 : array.stored_shape[axis] - shape[axis];
      offset += (index + skipped) * array.strides[axis];
      number /= shape[axis];
    }
    return static_cast<const std::byte*>(array.data) + offset * array.element_bytes;
  }

  const PrintedArray& array;
  DDim shape;
  index_t count;
};

/// Whether a byte of UTF-8 is not the first of its character.
constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

NDFUSE_COLD inline std::size_t count_characters(const std::string& text) {
  std::size_t count = 0;
  for (const char byte : text) {
    count += continues_character(byte) ? 0U : 1U;
  }
  return count;
}

/// Turns one element into text.
class ElementFormat {
 public:
  ElementFormat() = default;
  ElementFormat(const ElementFormat&) = delete;
  ElementFormat& operator=(const ElementFormat&) = delete;
  virtual ~ElementFormat() = default;

  virtual void append(std::string& text, const std::byte* element) const = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
