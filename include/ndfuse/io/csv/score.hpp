// Measures how well a separator fits the first rows of a CSV file.
//
// A header with a name for each column counts most. Next come the digits that are left within
// numbers: in 1,5;2,5 a semicolon leaves four, and a comma two.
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
    // Any text has spaces. Beside text they are a last resort, unless the header has only them.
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

  /// The greater the better. Two readings that are equal in it are both possible.
  [[nodiscard]] Rank rank() const {
    const bool is_confirmed = has_named_columns && is_rectangular && digit_score > 1;
    return {is_confirmed, digit_score, has_named_columns, !splits_groups};
  }

  index_t digit_score = 0;  ///< Twice the number of digits within numbers.
  bool has_named_columns = false;
  bool is_rectangular = false;
  bool is_table = false;       ///< Rectangular, and more than a bare column.
  bool splits_groups = false;  ///< As a space would in 1 000.
  bool has_text = false;       ///< Among the values.
  bool has_groups = false;
  bool has_commas = false;  ///< Within numbers.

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
