// Printing of arrays and expressions, in the text that NumPy's `str` gives.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <ostream>
#include <span>
#include <sstream>
#include <string>

#include <ndfuse/array/components.hpp>
#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/array/wrap.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/print/layout.hpp>
#include <ndfuse/io/print/words.hpp>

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

/// Each struct is a word, as its own `operator<<` writes it.
template <UserStruct T>
Words struct_words(std::span<const T> values, const std::ostream& model) {
  static_assert(
      requires(std::ostream& stream, const T& value) { stream << value; },
      "ndfuse: to print an array of structs, give the struct an operator<<");
  Words words;
  for (const T& value : values) {
    std::ostringstream text;
    text.copyfmt(model);
    text.width(0);
    text << value;
    words.push_back(std::move(text).str());
  }
  return words;
}

/// What the stream's precision and notation ask for. A negative precision is the default of 6.
inline FloatStyle style_of(const std::ostream& stream) {
  const std::streamsize digits = stream.precision() < 0 ? 6 : stream.precision();
  FloatStyle style{smaller(to_size(digits), unlimited_precision), std::nullopt};
  const auto notation = stream.flags() & std::ios_base::floatfield;
  if (notation == std::ios_base::fixed) {
    style.notation = std::chars_format::fixed;
  } else if (notation == std::ios_base::scientific) {
    style.notation = std::chars_format::scientific;
  }
  return style;
}

template <class T, class P>
std::string format_array(const NDArray<const T, DDim, P>& array, const std::ostream& model) {
  if (array.size() == 0) {
    return "[]";
  }
  const index_t shown = product(shown_shape(array.shape()));
  const auto values = allocate_array<T>("print", Dim<1>(shown), Cpu{});
  gather_shown(array, shown < array.size(), values.data());
  const std::span<const T> all(values.data(), to_size(shown));
  if constexpr (UserStruct<T>) {
    const Words words = struct_words(all, model);
    return array.rank() == 0 ? words[0] : PrintLayout::arrange(array.shape(), words);
  } else {
    const FloatStyle style = style_of(model);
    return array.rank() == 0 ? scalar_word(all[0], style)
                             : PrintLayout::arrange(array.shape(), element_words(all, style));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Prints an array, or the result of an expression, as NumPy's `print` does and in any locale.
/// Floats obey the stream's precision, `std::fixed` and `std::scientific`.
/// Past 1,000 elements, only the first and last three along each axis are read and shown.
///
///     std::cout << std::setprecision(3) << nd::arange<float>(3) / 3;  // [0.    0.333 0.667]
template <Expression E>
std::ostream& operator<<(std::ostream& stream, const E& expression) {
  if constexpr (detail::VecOrMat<detail::value_of<E>>) {
    return stream << ndfuse::as_scalars(expression);
  } else {
    return stream << detail::format_array(detail::evaluate_for_reading(expression), stream);
  }
}

/// A Vec or a Mat prints as an array of its components.
template <detail::VecOrMat X>
std::ostream& operator<<(std::ostream& stream, const X& value) {
  return stream << ndfuse::wrap(&value, Dim<0>{});
}

template <std::same_as<DArray> Dynamic>
std::ostream& operator<<(std::ostream& stream, const Dynamic& array) {
  detail::with_typed("print", array, [&](const auto& typed) { stream << typed; });
  return stream;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
