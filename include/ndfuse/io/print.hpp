// Printing of arrays and expressions, in the text that NumPy's `str` gives.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>

#include <ndfuse/array/darray.hpp>
#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/io/print_layout.hpp>
#include <ndfuse/io/print_words.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Copies the elements that are shown, and no others, to `next`. Returns the end of the copies.
template <class T, class P>
T* gather_shown(const NDArray<const T, DDim, P>& array, bool elide, T* next) {
  const DDim shape = array.shape();
  const auto is_long = [](index_t extent) { return extent > 2 * print_edge_items; };
  if (!elide || std::none_of(shape.begin(), shape.end(), is_long)) {
    for (const T value : array.to(Cpu{})) {
      *next++ = value;
    }
  } else if (is_long(shape[0])) {
    next = gather_shown(array.slice(range(0, print_edge_items)), elide, next);
    next = gather_shown(array.slice(range(-print_edge_items, none)), elide, next);
  } else {
    for (index_t row = 0; row < shape[0]; ++row) {
      next = gather_shown(array.slice(row), elide, next);
    }
  }
  return next;
}

/// With no `precision`, elements get NumPy's eight digits, and a lone number all that it needs.
template <class T, class P>
std::string format_array(const NDArray<const T, DDim, P>& array,
                         std::optional<std::size_t> precision) {
  if (array.size() == 0) {
    return "[]";
  }
  const index_t shown = product(shown_shape(array.shape()));
  const auto count = to_size(shown);
  // Not a vector, whose bools are packed into bits.
  const auto values = std::make_unique<T[]>(count);
  gather_shown(array, shown < array.size(), values.get());
  if (array.rank() == 0) {
    return scalar_word(values[0], precision.value_or(unlimited_precision));
  }
  return PrintLayout::arrange(
      array.shape(), element_words(std::span<const T>(values.get(), count), precision.value_or(8)));
}

/// A stream cannot tell `std::setprecision(6)` from its default, so both ask for nothing.
inline std::optional<std::size_t> requested_precision(const std::ostream& stream) {
  if (stream.precision() == 6 || stream.precision() < 0) {
    return std::nullopt;
  }
  return smaller(to_size(stream.precision()), unlimited_precision);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Prints an array, or the result of an expression, as NumPy's `print` does and in any locale.
/// Past 1,000 elements, only the first and last three along each axis are read and shown.
///
///     std::cout << std::setprecision(3) << nd::arange<float>(3) / 3;  // [0.    0.333 0.667]
template <Expression E>
std::ostream& operator<<(std::ostream& stream, const E& expression) {
  return stream << detail::format_array(detail::evaluate_for_reading(expression),
                                        detail::requested_precision(stream));
}

template <std::same_as<DArray> Dynamic>
std::ostream& operator<<(std::ostream& stream, const Dynamic& array) {
  detail::with_typed("print", array, [&](const auto& typed) { stream << typed; });
  return stream;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
