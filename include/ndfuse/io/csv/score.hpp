// Scores how well a separator fits the first rows of a CSV file.
//
// A header with a name for each column counts most. Next comes the number of digits that end up
// inside valid numbers. In "1,5;2,5" a semicolon gives 1,5 and 2,5, which have four digits. A comma
// gives 1, "5;2" and 5, of which the two numbers have two.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <tuple>

#include <ndfuse/io/csv/sample.hpp>

namespace ndfuse::detail {

struct CsvScore {
  explicit CsvScore(const CsvSample& sample) {
    for (const CsvSampleRow& row : sample.value_rows()) {
      has_text = has_text || row.has_name() || row.has(CsvCell::Kind::other);
      for (const CsvCell& cell : row.cells) {
        add(cell, sample.dialect.separator);
      }
    }
    is_rectangular = std::ranges::all_of(std::span(sample.rows).subspan(sample.first),
                                         [&](const auto& row) { return sample.spans_table(row); });
    is_table = is_rectangular && (sample.width > 1 || sample.has_header());
    const CsvSampleRow* const header = sample.has_header() ? &sample.rows[sample.first] : nullptr;
    has_named_columns = header != nullptr && sample.width > 1 && sample.spans_table(*header);
    // Any text has spaces in it. So in a table with text, a space is the last choice of separator,
    // unless it splits a header that has no other separator.
    const auto has_separator = [](const CsvCell& cell) {
      return cell.field.text.find_first_of(",;|") != std::string_view::npos ||
             *(cell.field.text.data() + cell.field.text.size()) == '\t';
    };
    if (sample.dialect.separator == ' ' && has_text &&
        (!has_named_columns || std::ranges::any_of(header->cells, has_separator))) {
      digit_score = smaller<index_t>(digit_score, 1);
    }
  }

  using Rank = std::tuple<bool, index_t, bool, bool>;

  /// A greater rank is a better fit. If two separators have equal ranks, the file is ambiguous.
  [[nodiscard]] Rank rank() const {
    const bool is_confirmed = has_named_columns && is_rectangular && digit_score > 1;
    return {is_confirmed, digit_score, has_named_columns, !splits_groups};
  }

  index_t digit_score = 0;  ///< Twice the number of digits within numbers.
  bool has_named_columns = false;
  bool is_rectangular = false;
  bool is_table = false;       ///< Whether it is rectangular, and has a header or several columns.
  bool splits_groups = false;  ///< Whether it splits a number, as a space does in 1 000.
  bool has_text = false;       ///< Whether there is text among the values.
  bool has_groups = false;
  bool has_commas = false;  ///< Whether any number has a comma in it.

 private:
  void add(const CsvCell& cell, char separator) {
    const std::string_view text = cell.field.text;
    if (cell.kind != CsvCell::Kind::number) {
      return;
    }
    // A number such as nan has no digits, and counts as one.
    digit_score += 2 * larger<index_t>(std::ranges::count_if(text, is_digit), 1);
    splits_groups = splits_groups ||
                    (separator == ' ' && text.size() >= 3 && text[0] == '0' && is_digit(text[1]));
    has_groups = has_groups || cell.is_grouped;
    has_commas = has_commas || text.find(',') != std::string_view::npos;
  }
};

}  // namespace ndfuse::detail
