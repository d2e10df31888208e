// Splits the first rows of a CSV file with one separator, and finds where the table begins in them.
//
//     Trial 7, spring       a title: it has words, and does not fit the columns below
//
//     day,mass,length       the header: just above the values, with no number in it
//     Mon,,                 values: no words in a column of numbers
//     Tue,1.5,20
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include <ndfuse/io/csv/missing.hpp>
#include <ndfuse/io/csv/names.hpp>
#include <ndfuse/io/csv/number_format.hpp>
#include <ndfuse/io/csv/tokenizer.hpp>

namespace ndfuse::detail {

struct CsvCell {
  /// `other` is text that may be meant as a value, such as a date or a number with a typo.
  enum class Kind { number, missing, name, other };

  CsvField field;
  Kind kind = Kind::other;
  bool is_plain = false;    ///< Whether it is a number in the sample's own dialect.
  bool is_grouped = false;  ///< Whether it needs a thousands mark that was not given.
};

struct CsvSampleRow {
  std::vector<CsvCell> cells;  ///< A very wide row keeps only its first cells.
  std::size_t count = 0;       ///< This and `width` are as in CsvRecord.
  std::size_t width = 0;
  std::size_t phrases = 0;  ///< The number of fields, if single spaces do not split them.
  index_t line = 0;
  bool follows_gap = false;  ///< Whether a blank line or an empty row lies above it.

  [[nodiscard]] bool has(CsvCell::Kind kind) const {
    return std::ranges::count(cells, kind, &CsvCell::kind) != 0;
  }
  [[nodiscard]] bool has_number() const { return has(CsvCell::Kind::number); }
  [[nodiscard]] bool has_name() const { return has(CsvCell::Kind::name); }
};

struct CsvSample {
  using Kind = CsvCell::Kind;

  /// `text` comes from `CsvTokenizer::look_ahead`. `expects_header` says that the options state or
  /// imply that there is a header.
  CsvSample(std::string_view text, const CsvDialect& choice, const LoadCsvOptions& options,
            bool expects_header, const CsvFieldParser& parser)
      : dialect(choice) {
    split(text, options, expects_header, parser);
    measure_columns();
    find_table(expects_header);
    if (options.skip_rows && first > 0) {
      start_at(rows[0].has_name() && !rows[0].has_number() ? 1 : 0, 0);
    }
  }

  [[nodiscard]] bool has_header() const { return first != first_values; }

  [[nodiscard]] std::span<const CsvSampleRow> value_rows() const {
    return std::span(rows).subspan(first_values);
  }

  /// Whether the row has a field for each column, and nothing beyond them.
  [[nodiscard]] bool spans_table(const CsvSampleRow& row) const {
    return (row.count >= width && row.width <= count) ||
           (row.phrases == width && !row.has_number());
  }

  CsvDialect dialect;
  std::vector<CsvSampleRow> rows;  ///< Comments and empty rows are left out.
  std::size_t count = 0;           ///< The number of fields in the rows with most of the numbers.
  std::size_t width = 0;           ///< The same, without columns at the end that are empty.
  std::vector<bool> has_numbers;   ///< Whether each column has any number.
  std::size_t first = 0;           ///< The table's first row. Those before it are its title.
  std::size_t first_values = 0;    ///< The row after the header, or `first` if there is none.

 private:
  void split(std::string_view text, const LoadCsvOptions& options, bool expects_header,
             const CsvFieldParser& parser) {
    CsvTokenizer tokenizer(text, dialect);
    bool follows_gap = false;
    index_t rows_of_numbers = expects_header ? -1 : 0;
    // The sample may end within quotes. The rows before those still count.
    for (CsvRecord record; rows_of_numbers < larger<index_t>(options.max_rows.value, 1) &&
                           tokenizer.read(record, expects_header && rows.empty());) {
      if (record.is_empty(expects_header && rows.empty())) {
        follows_gap = follows_gap || record.comment.empty();
        continue;
      }
      CsvSampleRow& row = rows.emplace_back(describe(record, options, parser));
      // In a header the comment mark is plain text, so a likely header is split again. That is
      // not done where a row such as "Al,# unknown" could be data with a missing value.
      const bool may_be_header =
          rows_of_numbers <= 0 && row.has_name() && !row.has_number() &&
          (expects_header || !options.missing.text || !options.columns.given);
      if (may_be_header && !record.comment.empty()) {
        CsvRecord header;
        if (!CsvTokenizer(record.text, dialect).read(header, true)) {
          return;
        }
        row = describe(header, options, parser);
      }
      row.line = record.line;
      row.follows_gap = follows_gap;
      follows_gap = false;
      rows_of_numbers += row.has_number() || (expects_header && rows.size() == 1) ? 1 : 0;
    }
  }

  [[nodiscard]] CsvSampleRow describe(const CsvRecord& record, const LoadCsvOptions& options,
                                      const CsvFieldParser& parser) const {
    CsvSampleRow row{{}, record.count, record.width};
    // The start of a very wide row shows its layout, unless later columns are asked for.
    const std::size_t most = options.columns.given ? csv_batch_size : 4096;
    for (const CsvField& field :
         std::span(record.fields).first(smaller(most, record.fields.size()))) {
      row.cells.push_back(describe(field, options, parser));
    }
    row.phrases = dialect.separator == ' ' ? join_words(record.fields).size() : record.count;
    return row;
  }

  [[nodiscard]] CsvCell describe(const CsvField& field, const LoadCsvOptions& options,
                                 const CsvFieldParser& parser) const {
    // With the wrong separator, a field may be a whole line. Only its start is examined, for speed.
    constexpr std::size_t longest = 2000;
    const std::string_view text = field.text.substr(0, longest);
    if (text.size() < longest && parser.is_number(text, dialect)) {
      return {field, Kind::number, true};
    }
    if (is_missing_word(text) || std::ranges::count(options.missing_words, text) != 0) {
      return {field, Kind::missing};
    }
    // The comma that ends the first field of "1, 2" is no decimal mark.
    if (text.size() < longest && std::ranges::any_of(text, is_digit) && !text.ends_with(',')) {
      for (const char decimal : {',', '.'}) {
        if (const auto thousands = thousands_mark_for(text, decimal, parser)) {
          return {field, Kind::number, false, *thousands != '\0'};
        }
      }
    }
    return {field, is_name(text) ? Kind::name : Kind::other};
  }

  void measure_columns() {
    std::map<std::size_t, std::ptrdiff_t> numbers_by_count;
    std::ptrdiff_t most = 1;
    for (const CsvSampleRow& row : rows) {
      const std::ptrdiff_t numbers = std::ranges::count(row.cells, Kind::number, &CsvCell::kind);
      numbers_by_count[row.count] += numbers;
      if (numbers > 0 && numbers_by_count[row.count] >= most) {
        most = numbers_by_count[row.count];
        count = row.count;
      }
    }
    has_numbers.resize(smaller(count, csv_batch_size));
    for (const CsvSampleRow& row : rows) {
      if (row.count != count || !row.has_number()) {
        continue;
      }
      width = larger(width, row.width);
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        has_numbers[column] = has_numbers[column] || row.cells[column].kind == Kind::number;
      }
    }
  }

  // Whether the row could be data: all its words are in columns that hold no numbers.
  [[nodiscard]] bool may_be_values(const CsvSampleRow& row) const {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (row.cells[column].kind == Kind::name &&
          (row.count < width || column >= has_numbers.size() || has_numbers[column])) {
        return false;
      }
    }
    return true;
  }

  void find_table(bool expects_header) {
    if (count == 0) {
      // The sample has no numbers. A single phrase is then not taken for a header.
      const bool may_be_header = !rows.empty() && rows[0].has_name() &&
                                 rows[0].count < csv_batch_size &&
                                 (rows.size() > 1 || rows[0].width > 1);
      start_at(may_be_header ? 1 : 0, 0);
      return;
    }
    auto values = std::ranges::find_if(
        rows, [&](const CsvSampleRow& row) { return row.has_number() && may_be_values(row); });
    values = values != rows.end() ? values : std::ranges::find_if(rows, &CsvSampleRow::has_number);
    find_header(to_size(values - rows.begin()), expects_header);
    for (std::size_t index = 0; index < first; ++index) {
      if (rows[index].has_number() && !may_be_title_with_number(index)) {
        find_header(index, expects_header);
      }
    }
  }

  void find_header(std::size_t values, bool expects_header) {
    while (values > 0 && may_be_values(rows[values - 1])) {
      --values;
    }
    if (values == 0 || rows[values - 1].has_number() || is_title(values - 1, expects_header)) {
      start_at(values, values);
      return;
    }
    // If two full rows of words precede the values, the upper one is the header. The lower one may
    // be data written in words, so it is left to cause an error, and is not skipped.
    std::size_t header = values - 1;
    while (header > 0 && !rows[header].follows_gap && rows[header - 1].width >= width &&
           spans_table(rows[header - 1]) && !rows[header - 1].has_number()) {
      --header;
    }
    start_at(header + 1, header);
  }

  // Whether a row of words just above the values is a title, and not a header.
  [[nodiscard]] bool is_title(std::size_t index, bool expects_header) const {
    const CsvSampleRow& row = rows[index];
    if (expects_header) {
      return !spans_table(row) && rows[index + 1].follows_gap &&
             (row.phrases == 1 || rows[index + 1].has_name());
    }
    const bool is_double_spaced = index + 2 < rows.size() && rows[index + 2].follows_gap;
    if (rows[index + 1].follows_gap && !is_double_spaced) {
      return !spans_table(row) || row.width == 1 || row.phrases == 1;
    }
    return row.count == 1 && width > 1;
  }

  // Whether a row that has both words and numbers is a title. It could also be data with a typo, so
  // it counts as a title only if a blank line or its width sets it apart from the table.
  [[nodiscard]] bool may_be_title_with_number(std::size_t index) const {
    const CsvSampleRow& row = rows[index];
    const auto below = std::span(rows).subspan(index + 1, first - index);
    const bool is_apart = std::ranges::any_of(below, &CsvSampleRow::follows_gap);
    const bool begins_with_name = row.cells[0].kind == Kind::name;
    if (has_header()) {
      return is_apart || (begins_with_name && !spans_table(row));
    }
    return is_apart && (row.phrases == 1 || (begins_with_name && !spans_table(row)));
  }

  void start_at(std::size_t values, std::size_t table) {
    first_values = values;
    first = table;
  }
};

}  // namespace ndfuse::detail
