// The options of load_csv and save_csv.
#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse::detail {

/// Identifies a column by its position or by its name.
struct CsvColumn {
  template <Integer I>
  CsvColumn(I index) : position(to_index(index)) {}

  template <std::convertible_to<std::string_view> Text>
  CsvColumn(const Text& text) : name(std::string_view(text)) {}

  index_t position = 0;
  std::optional<std::string> name;
};

/// A list of columns, which converts from braces or a range. If it is not given, all are read.
struct CsvColumns {
  CsvColumns() = default;
  CsvColumns(std::initializer_list<CsvColumn> columns) : list(columns), given(true) {}

  template <class Range>
    requires(!std::convertible_to<Range, std::string_view>) && requires(const Range& range) {
      { std::end(range) } -> std::same_as<decltype(std::begin(range))>;
    }
  CsvColumns(const Range& range) : list(std::begin(range), std::end(range)), given(true) {}

  std::vector<CsvColumn> list;
  bool given = false;
};

/// The value for missing fields, which may be a number of any type. It is kept as text and parsed
/// like a field, so the same rules decide whether the element type can hold it.
struct CsvFill {
  CsvFill() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  CsvFill(Number value) : text(concatenate_text(value)) {}

  std::optional<std::string> text;
};

}  // namespace ndfuse::detail

namespace ndfuse {

/// The separator, the marks within numbers, a title and a header are found in the file, unless
/// they are given here.
struct LoadCsvOptions {
  detail::NamedFieldsOnly guard = {};
  std::optional<char> separator = {};  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal = {};    ///< '.' or ','.
  std::optional<bool> header = {};     ///< Whether the first row holds the columns' names.
  /// Lines to pass over unread, blank ones included. The table begins right after them.
  std::optional<detail::Extent> skip_rows = {};
  /// Positions from 0, negative from the end, or names in the header. By default all.
  detail::CsvColumns columns = {};
  /// The value of an empty field, and of words such as NA. By default NaN, if the type has one.
  detail::CsvFill missing = {};
  std::vector<std::string> missing_words = {};  ///< More words, or numbers, that mean no value.
  std::optional<char> thousands = {};  ///< The mark between groups of digits. '\0' for none.
  std::optional<char> comment = {};    ///< By default '#'. '\0' for none.
  detail::Extent max_rows = INT64_MAX;
  bool ragged = false;  ///< Lets rows differ in length. Short ones end in missing values.
};

struct SaveCsvOptions {
  detail::NamedFieldsOnly guard = {};
  std::optional<char> separator = {};  ///< By default ',', or ';' with a decimal comma.
  char decimal = '.';
  std::vector<std::string> names = {};  ///< A header, with one name for each column.
};

}  // namespace ndfuse
