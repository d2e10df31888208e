// Prepares to read a CSV file: it checks the options and the kind of file, skips lines, and finds
// the file's layout.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <ndfuse/io/csv/sniffer.hpp>
#include <ndfuse/io/csv/tokenizer.hpp>
#include <ndfuse/io/file/file_text.hpp>

namespace ndfuse::detail {

inline void require_csv_text(const std::string& label, std::string_view start) {
  if (start.starts_with("PK\3\4")) {
    fail<IoError>(label, " is a workbook or a ZIP archive, not text; export it as CSV");
  }
  if (const char* const description = start.empty() ? nullptr : describe_file(start)) {
    fail<IoError>(label, " is not a CSV file: ", description);
  }
  if (start.find('\0') != std::string_view::npos) {
    fail<IoError>(label, " has zero bytes, so it is UTF-16 or not text; save it as UTF-8");
  }
}

/// Checks the options. Returns the dialect that they give or imply, with defaults for the rest.
inline CsvDialect checked_load_options(const LoadCsvOptions& options) {
  if (options.skip_rows.value_or(0).value < 0 || options.max_rows.value < 0) {
    fail<ValueError>("load_csv: skip_rows and max_rows must be 0 or more");
  }
  const auto has_name = [](const CsvColumn& column) { return column.name.has_value(); };
  if (options.header == false && std::ranges::any_of(options.columns.list, has_name)) {
    fail<ValueError>("load_csv: a column cannot be named with .header = false");
  }
  const char thousands = options.thousands.value_or('\0');
  return checked_dialect("load_csv", options.separator,
                         options.decimal.value_or(thousands == '.' ? ',' : '.'), thousands,
                         options.comment.value_or('#'));
}

/// Finds the layout, and leaves `tokenizer` at the first line that the options do not skip.
inline CsvLayout prepare_csv(CsvTokenizer& tokenizer, const std::string& label,
                             const LoadCsvOptions& options, const CsvFieldParser& parser) {
  CsvDialect dialect = checked_load_options(options);
  const std::string_view start = tokenizer.unread();
  require_csv_text(label, start);
  // Excel takes the separator from a first line such as sep=; and does not show that line.
  const bool has_separator_line =
      !options.skip_rows && start.size() > 5 && start.starts_with("sep=") &&
      is_line_end(start[5]) && std::string_view(",;\t|").find(start[4]) != std::string_view::npos &&
      start[4] != dialect.comment;
  if (has_separator_line && !options.separator) {
    dialect.separator = start[4];
  }
  tokenizer.skip_lines(options.skip_rows.value_or(has_separator_line ? 1 : 0).value);
  const std::string_view sample = tokenizer.look_ahead(dialect.comment);
  CsvLayout layout = CsvSniffer(sample, options, dialect, parser).find();
  tokenizer.use(layout.number_format.dialect());
  return layout;
}

}  // namespace ndfuse::detail
