// Nests the elements of an array in brackets and wraps the lines, as NumPy does.
//
// The printer's functions are marked cold, because code that is optimised for size compiles faster.
#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

#include <ndfuse/io/print/formats.hpp>
#include <ndfuse/io/print/printer.hpp>  // NOLINT(misc-header-include-cycle)

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline constexpr std::size_t print_line_width = 75;

class PrintLayout {
 public:
  PrintLayout(const ShownElements& elements, const ElementFormat& format, std::size_t width,
              std::string& text)
      : elements_(elements), format_(format), width_(width), text_(text) {}

  /// Appends the items along `axis`, in brackets.
  NDFUSE_COLD void append_block(int axis) {
    const index_t shown = elements_.shape[axis];
    append_string(text_, "[");
    for (index_t index = 0; index < shown; ++index) {
      if (index == print_edge_items && shown < elements_.array.shape[axis]) {
        separate(axis, 3);
        append_string(text_, "...");
      }
      if (axis + 1 == elements_.shape.rank()) {
        append_element(axis, index > 0);
      } else {
        if (index > 0) {
          separate(axis, 0);
        }
        append_block(axis + 1);
      }
    }
    append_string(text_, "]");
  }

 private:
  NDFUSE_COLD void append_element(int axis, bool follows_another) {
    std::string word;
    format_.append(word, elements_[next_element_++]);
    const std::size_t characters = count_characters(word);
    if (follows_another) {
      separate(axis, larger(width_, characters));
    }
    append_padding(text_, characters, width_);
    append_string(text_, word);
  }

  /// Moves on to the next item along `axis`. Within a row, that item is `width` columns wide.
  NDFUSE_COLD void separate(int axis, std::size_t width) {
    const auto rank = to_size(elements_.shape.rank());
    const auto indent = to_size(axis) + 1;
    if (indent == rank) {
      // Every line keeps a column free for each closing bracket.
      if (text_.size() - line_start_ + 1 + width + rank <= print_line_width) {
        append_string(text_, " ");
        return;
      }
      while (text_.back() == ' ') {
        text_.pop_back();
      }
    }
    append_padding(text_, 0, larger<std::size_t>(rank - indent, 1), '\n');
    line_start_ = text_.size();
    append_padding(text_, 0, indent);
  }

  const ShownElements& elements_;
  const ElementFormat& format_;
  std::size_t width_;
  std::string& text_;
  index_t next_element_ = 0;
  std::size_t line_start_ = 0;
};

NDFUSE_COMPILED void print_elements(std::ostream& stream, const ShownElements& elements,
                                    const ElementFormat& format, std::size_t width) {
  std::string text;
  if (elements.count == 0) {
    append_string(text, "[]");
  } else if (elements.shape.rank() == 0) {
    format.append(text, elements[0]);
  } else {
    PrintLayout(elements, format, width, text).append_block(0);
  }
  stream << text;
}

NDFUSE_COMPILED void print_in_columns(std::ostream& stream, const ShownElements& elements,
                                      const ElementFormat& format) {
  print_elements(stream, elements, format, max_text_width(elements, format));
}

template <DType Type>
void print_numbers(std::ostream& stream, const PrintedArray& array) {
  using T = element_type_t<Type>;
  const ShownElements elements(array);
  if constexpr (Type == DType::bool_) {
    // "True" leaves room for "False" even where there is none.
    print_elements(stream, elements, IntegerFormat<T>(), 5);
  } else if constexpr (std::is_integral_v<T>) {
    print_in_columns(stream, elements, IntegerFormat<T>());
  } else if constexpr (ComplexNumber<T>) {
    const FloatStyle style(stream);
    const RealFormat<part_t<T>> real(elements, style, NumberPart::real);
    const RealFormat<part_t<T>> imaginary(elements, style, NumberPart::imaginary);
    print_in_columns(stream, elements, ComplexFormat(elements, real, imaginary, style.is_exact));
  } else {
    print_in_columns(stream, elements,
                     RealFormat<T>(elements, FloatStyle(stream), NumberPart::whole));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
