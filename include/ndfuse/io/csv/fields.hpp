// The fields and records that CSV text is split into.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail {

/// A record with more fields than this is split in batches, to bound the memory that its CsvField
/// objects take. Each takes more than the text of a typical field.
inline constexpr std::size_t csv_batch_size = std::size_t{1} << 17U;

inline constexpr std::string_view utf8_byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_blank(char character) { return character == ' ' || character == '\t'; }
constexpr bool is_digit(char character) { return character >= '0' && character <= '9'; }
constexpr bool is_line_end(char character) { return character == '\n' || character == '\r'; }

struct CsvField {
  /// The text without the blanks or quotes around it. Quotes inside it are still doubled.
  std::string_view text;
  bool quoted = false;

  [[nodiscard]] bool is_absent() const { return text.empty() && !quoted; }
};

/// One line of the file, or several if a quoted field spans them. Its text stays valid until the
/// next record is read.
struct CsvRecord {
  std::vector<CsvField> fields;  ///< The current batch of fields.
  std::size_t offset = 0;        ///< The column of the batch's first field.
  const char* rest = nullptr;    ///< Where the next batch begins, or null.

  std::size_t count = 0;  ///< The number of fields, which is 0 for a blank line or a comment.
  std::size_t width = 0;  ///< The same, without the empty fields at the end.
  std::string_view text;
  std::string_view comment;
  index_t line = 0;

  /// Whether the record is a blank line or a row of empty cells. A lone "" is not empty, since it
  /// is one missing value. In a header, each "" counts as a name.
  [[nodiscard]] bool is_empty(bool is_header) const {
    const auto has_no_text = [](const CsvField& field) { return field.text.empty(); };
    return width == 0 || (has_no_text(fields[0]) && !is_header && count > 1 && rest == nullptr &&
                          std::ranges::all_of(fields, has_no_text));
  }
};

}  // namespace ndfuse::detail
