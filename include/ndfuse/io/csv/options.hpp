// The options of load_csv and save_csv.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/file/file_text.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse::detail {

/// A column by its position or its name.
struct CsvColumn {
  template <Integer I>
  CsvColumn(I index) : position(to_index(index)) {}

  template <std::convertible_to<std::string_view> Text>
  CsvColumn(const Text& text) : name(std::string_view(text)) {}

  index_t position = 0;
  std::optional<std::string> name;
};

/// From braces or a range. Left out, it stands for every column.
struct CsvColumns {
  CsvColumns() = default;
  CsvColumns(std::initializer_list<CsvColumn> columns) : list(columns), given(true) {}

  template <std::ranges::common_range Range>
    requires(!std::convertible_to<Range, std::string_view>)
  CsvColumns(const Range& range) : list(std::begin(range), std::end(range)), given(true) {}

  std::vector<CsvColumn> list;
  bool given = false;
};

/// A number of any type. It is kept as text, and so is read exactly as a field would be.
struct CsvFill {
  CsvFill() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  CsvFill(Number value) : text(concatenate_text(value)) {}

  std::optional<std::string> text;
};

/// The characters that give a file's text its structure. A zero stands for none.
struct CsvMarks {
  char separator = ',';
  char decimal = '.';
  char thousands = '\0';
  char comment = '#';
};

/// As C++ spells it.
inline std::string spell_character(char character) {
  return character == '\t' ? "'\\t'" : quote_file_text({&character, 1});
}

/// Fills in the separator, and refuses marks that could be confused with numbers or each other.
inline CsvMarks checked_marks(const char* operation, std::optional<char> separator, char decimal,
                              char thousands = '\0', char comment = '\0') {
  const CsvMarks marks{separator.value_or(decimal == ',' ? ';' : ','), decimal, thousands, comment};
  const auto require = [&](const char* option, char mark, std::string_view allowed) {
    if (allowed.find(mark) == std::string_view::npos) {
      fail<ValueError>(operation, ": ", option, " cannot be ", spell_character(mark));
    }
  };
  require("the separator", marks.separator, ",;\t |:~^&/\\!@$%*=_\x1F");
  require("the decimal mark", decimal, ".,");
  if (thousands != '\0') {
    require("the thousands mark", thousands, decimal == '.' ? ", '_" : ". '_");
  }
  if (comment != '\0') {
    require("the comment mark", comment, comment == marks.separator ? "" : "#%!;/*@$&>~|");
  }
  return marks;
}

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
