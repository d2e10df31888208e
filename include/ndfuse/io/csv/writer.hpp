// Writes an array as CSV text that reads back to the same values.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/io/common/decimal.hpp>
#include <ndfuse/io/common/write_elements.hpp>
#include <ndfuse/io/csv/names.hpp>
#include <ndfuse/io/csv/options.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Appends a number in the fewest digits that read back as the same value.
template <class T>
void append_number(std::string& text, T value, char decimal, bool with_sign = false) {
  if constexpr (ComplexNumber<T>) {
    text += '(';
    append_number(text, value.real(), decimal);
    append_number(text, value.imag(), decimal, true);
    text += "j)";
  } else if constexpr (Half<T>) {
    append_number(text, shortest_equivalent(value), decimal);
  } else {
    std::array<char, 32> digits{};
    char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), +value).ptr;
    std::replace(digits.data(), end, '.', decimal);
    std::string_view number(digits.data(), end);
    if (number.starts_with("-nan")) {
      number = "nan";
    }
    text += with_sign && !number.starts_with('-') ? "+" : "";
    text += number;
  }
}

class CsvWriter {
 public:
  /// Checks the shape and the options, so that a bad one fails before the output is opened.
  CsvWriter(const DDim& shape, const SaveCsvOptions& options)
      : dialect_(checked_dialect("save_csv", options.separator, options.decimal)),
        columns_(shape.rank() == 2 ? shape[1] : 1) {
    if (shape.rank() > 2) {
      fail<ShapeError>("save_csv: shape ", shape, " has more than two axes; reshape it");
    }
    if (options.names.empty()) {
      return;
    }
    if (std::ssize(options.names) != columns_) {
      fail<ShapeError>("save_csv: ", options.names.size(), " names were given for shape ", shape);
    }
    for (const std::string& name : options.names) {
      if (name.find('\0') != std::string::npos) {
        fail<ValueError>("save_csv: the name ", quote_name(name), " has a zero byte");
      }
      text_ += format_column_name(name, dialect_.separator);
      end_field();
    }
    // Without a byte order mark, Excel reads the names in the system's code page.
    if (std::ranges::any_of(text_, [](char byte) { return (byte & 0x80) != 0; })) {
      text_.insert(0, utf8_byte_order_mark);
    }
  }

  template <class A>
  void write(ByteSink& sink, const A& array) {
    ArrayChunks<A> chunks(array);
    for (auto chunk = chunks.next(); chunk.size() != 0; chunk = chunks.next()) {
      if constexpr (Expression<A>) {
        write_values(sink, chunk.data(), chunk.size());
      } else {
        with_element_type(chunk.dtype(), [&]<class T>() {
          write_values(sink, static_cast<const T*>(chunk.data()), chunk.size());
        });
      }
    }
    sink.write(text_.data(), text_.size());
  }

 private:
  template <class T>
  void write_values(ByteSink& sink, const T* values, index_t count) {
    constexpr std::size_t block = std::size_t{64} << 10U;
    // If the decimal mark is also the separator, each number must be quoted.
    const char* const quote = dialect_.decimal == dialect_.separator ? "\"" : "";
    for (index_t index = 0; index < count; ++index) {
      if (text_.size() >= block && column_ == 0) {
        sink.write(text_.data(), text_.size());
        text_.clear();
      }
      line_start_ = column_ == 0 ? text_.size() : line_start_;
      text_ += quote;
      append_number(text_, values[index], dialect_.decimal);
      text_ += quote;
      end_field();
    }
  }

  void end_field() {
    if (text_.size() - line_start_ > csv_line_limit) {
      fail<ShapeError>("save_csv: a row of ", columns_, " values is longer than the limit of ",
                       csv_line_limit, " bytes; transpose the array, or use save_npy");
    }
    column_ = column_ + 1 == columns_ ? 0 : column_ + 1;
    text_ += column_ == 0 ? '\n' : dialect_.separator;
  }

  CsvDialect dialect_;
  index_t columns_;
  index_t column_ = 0;
  std::string text_;  // The text that has not been written yet.
  std::size_t line_start_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
