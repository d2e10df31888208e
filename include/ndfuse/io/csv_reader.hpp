// Reads the rows of a CSV file into a matrix, and refuses whatever has two readings.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/array/darray.hpp>
#include <ndfuse/io/byte_queue.hpp>
#include <ndfuse/io/csv_advice.hpp>
#include <ndfuse/io/csv_comments.hpp>
#include <ndfuse/io/csv_missing.hpp>
#include <ndfuse/io/csv_names.hpp>

namespace ndfuse::detail {

class CsvReader {
 public:
  CsvReader(ByteSource& source, const LoadCsvOptions& options, const CsvElement& element)
      : label_(source.label()),
        options_(options),
        element_(element),
        marks_(checked_marks("load_csv", options.separator, options.decimal, options.thousands,
                             options.comment.value_or('#'))),
        missing_(options, marks_, element),
        records_(source, marks_) {
    if (options.skip_rows.value < 0 || options.max_rows.value < 0) {
      fail<ValueError>("load_csv: skip_rows and max_rows must be 0 or more");
    }
    require_text(records_.unread());
    records_.skip_lines(options.skip_rows.value);
    start_ = records_.look_ahead();
  }

  /// Call it once.
  DArray read() {
    while ((!started_ || rows_ < options_.max_rows.value) &&
           records_.read(record_, options_.header && !started_)) {
      take_record();
    }
    rows_ -= rows_ < options_.max_rows.value ? last_blank_rows_ : 0;
    const index_t bytes = rows_ * std::ssize(row_);
    const Buffer buffer = bytes == 0 ? Buffer{} : allocate_host(bytes);
    values_.pop(buffer.data, to_size(bytes));
    const std::size_t columns = started_ ? chosen_.size() : options_.columns.list.size();
    return host_array(element_.dtype, buffer, make_ddim({rows_, columns}), true);
  }

  /// The bytes that were taken from the source and lie after the last row.
  [[nodiscard]] index_t read_ahead() const { return std::ssize(records_.unread()); }

  /// Of the columns that were read. None without a header.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (std::size_t index = 0; options_.header && index < chosen_.size(); ++index) {
      names.push_back(chosen_[index] < header_.size() ? header_[chosen_[index]] : "");
    }
    return names;
  }

 private:
  void require_text(std::string_view start) const {
    if (start.starts_with("PK\3\4")) {
      fail<IoError>(label_, " is a workbook or a ZIP archive, not text; export it as CSV");
    }
    if (const char* const seems = start.empty() ? nullptr : describe_file(start)) {
      fail<IoError>(label_, " is not a CSV file: ", seems);
    }
    if (start.find('\0') != std::string_view::npos) {
      fail<IoError>(label_, " has zero bytes, so it is UTF-16 or not text; save it as UTF-8");
    }
  }

  void take_record() {
    const bool fills = options_.missing.text && (started_ || !options_.header);
    if (record_.fields.empty() && !record_.comment.empty()) {
      take_comment();
    } else if (record_.fields.empty()) {
      // In a table of one column, this is how a spreadsheet writes an empty cell.
      if (fills && width_ == 1) {
        record_.fields.emplace_back();
        take_row();
        ++last_blank_rows_;
      }
    } else if (record_.width() == 0 && !fills) {
      empty_row_ = started_ && empty_row_ == 0 ? record_.line : empty_row_;
    } else if (!started_) {
      take_first_record();
    } else {
      take_row();
      last_blank_rows_ = 0;
    }
  }

  void take_comment() {
    comment_line_ = record_.line;
    if (!options_.comment) {
      comments_.note(record_.comment, record_.line, marks_.separator);
    }
    if (started_) {
      require_certain_comments();
    }
  }

  void require_certain_comments() const {
    if (const index_t line = comments_.find(width_, reads_first_column_); line != 0) {
      fail<IoError>(label_, " line ", line, ", column 1: the line may be a comment or a row; ",
                    "set .comment = '#' if it is a comment, or .comment = '\\0' if not");
    }
  }

  // It fixes the number of columns.
  void take_first_record() {
    started_ = true;
    first_line_ = record_.line;
    if (options_.header) {
      remove_header_mark();
    }
    width_ = options_.missing.text && !options_.header ? record_.fields.size() : record_.width();
    most_width_ = width_;
    if (options_.header) {
      take_header();
    }
    if (options_.columns.given) {
      require_comma_separators();
      choose_columns();
    } else {
      chosen_.resize(width_);
      std::iota(chosen_.begin(), chosen_.end(), std::size_t{0});
    }
    require_certain_comments();
    row_.resize(chosen_.size() * facts_of(element_.dtype).size);
    if (!options_.header && options_.max_rows.value > 0) {
      take_row();
    }
  }

  // numpy.savetxt writes "# " before its header.
  void remove_header_mark() {
    CsvField& first = record_.fields[0];
    if (!first.quoted && first.text.starts_with("# ")) {
      first.text.remove_prefix(2);
    } else if (!first.quoted && first.text == "#" && marks_.separator == ' ' &&
               record_.width() > 1) {
      record_.fields.erase(record_.fields.begin());
    }
  }

  void take_header() {
    // No row comes before the header.
    comments_ = {};
    const std::span<const CsvField> fields = std::span(record_.fields).first(width_);
    const auto is_value = [&](const CsvField& field) {
      return element_.recognises(field.text, marks_);
    };
    if (comment_line_ != 0 && std::ranges::any_of(fields, is_value)) {
      fail_at(0,
              concatenate_text("the header may be this row of numbers or the comment on line ",
                               comment_line_),
              concatenate_text("set .skip_rows = ", record_.line - 1,
                               " for the row, or .skip_rows = ", comment_line_ - 1,
                               ", .comment = '\\0' for the comment"));
    }
    for (const CsvField& field : fields) {
      header_.push_back(read_column_name(field));
    }
  }

  // The first column of 1,5;2,5 would read as 1 with nothing to show that it is wrong.
  void require_comma_separators() const {
    if (options_.separator || marks_.separator != ',' ||
        start_.find_first_of(";\t| ") == std::string::npos) {
      return;
    }
    const CsvMarks best = advice().best_marks();
    if (best.separator != ',' && (best.decimal == ',' || best.thousands == ',')) {
      fail_layout(0, "the commas may be decimal marks, or group digits", "set .separator");
    }
  }

  void choose_columns() {
    std::multimap<std::string_view, std::size_t> positions;
    for (const std::string& name : header_) {
      positions.emplace(name, positions.size());
    }
    for (const CsvColumn& column : options_.columns.list) {
      if (column.name && !options_.header) {
        fail<ValueError>("load_csv: a column can be named only with .header = true");
      }
      if (column.name && positions.count(*column.name) != 1) {
        fail_layout(
            0,
            concatenate_text(positions.count(*column.name), " columns are named ",
                             quote_name(*column.name)),
            "the first is " + quote_name(header_[0]) + ", and .columns also takes positions");
      }
      const index_t width = static_cast<index_t>(width_);
      if (column.position < -width || (column.position >= width && !options_.ragged)) {
        fail_layout(width_,
                    concatenate_text(".columns has ", column.position, ", but the row has ", width_,
                                     " values"),
                    "positions count from 0");
      }
      chosen_.push_back(column.name ? positions.find(*column.name)->second
                                    : to_size(column.position + (column.position < 0 ? width : 0)));
    }
    // Empty fields that end the first row may be columns. That moves only negative positions.
    if (std::ranges::none_of(options_.columns.list, [](const auto& c) { return c.position < 0; })) {
      most_width_ = record_.fields.size();
    }
    reads_first_column_ = std::ranges::count(chosen_, 0U) != 0;
  }

  void take_row() {
    if (empty_row_ != 0) {
      record_.line = empty_row_;
      fail_layout(0, "the row has only separators", "set .missing to fill it" + stop_here(), true);
    }
    if (record_.fields.size() != width_) {
      check_width();
    }
    const std::size_t size = facts_of(element_.dtype).size;
    std::byte* destination = row_.data();
    for (const std::size_t column : chosen_) {
      const std::string_view text =
          column < record_.fields.size() ? record_.fields[column].text : std::string_view();
      const Parsed result = element_.parse(text, marks_, destination);
      if (result != Parsed::ok || missing_.has_number(destination)) {
        fill_or_fail(text, result, column, destination);
      }
      destination += size;
    }
    values_.push(row_.data(), row_.size());
    ++rows_;
  }

  void check_width() const {
    const bool is_short = record_.fields.size() < width_;
    const bool is_long = record_.width() > most_width_;
    if (is_short ? options_.ragged : !is_long || (options_.ragged && options_.columns.given)) {
      return;
    }
    const std::size_t count = is_short ? record_.fields.size() : record_.width();
    std::string remedy =
        is_short ? ".ragged = true with .missing fills short rows"
                 : ".ragged = true with .columns takes part of long rows, and .missing keeps the "
                   "first row's empty fields";
    if (options_.header && rows_ == 0 && count == width_ + 1) {
      remedy = concatenate_text("if the first column holds row names, drop .header and set ",
                                ".skip_rows = ", first_line_, ", .columns = {1, ...}");
    }
    if (!record_.comment.empty()) {
      remedy += "; .comment = '\\0' reads " + quote_file_text(record_.comment) + " as text";
    }
    fail_layout(smaller(count, width_),
                concatenate_text("the row has ", count, count == 1 ? " value" : " values",
                                 ", but line ", first_line_, " has ", width_),
                remedy + stop_here());
  }

  void fill_or_fail(std::string_view text, Parsed result, std::size_t column,
                    std::byte* destination) const {
    const bool is_missing = result == Parsed::ok || missing_.has_word(text);
    if (is_missing && options_.missing.text) {
      missing_.fill(destination);
    } else if (is_missing) {
      fail_layout(column,
                  text.empty() ? "the field is empty" : quote_file_text(text) + " is no value",
                  "set .missing to the value that it stands for", true);
    } else if (result == Parsed::not_a_number) {
      const std::string choices = marks_that_read(text, marks_, element_);
      fail_layout(column, quote_file_text(text) + " is not a number",
                  choices.empty()
                      ? "list it in .missing_words, or choose other .columns" + stop_here()
                      : "it is one with " + choices,
                  !choices.empty());
    } else if (result != Parsed::ok) {
      fail<TypeError>(position(column), quote_file_text(text),
                      result == Parsed::out_of_range ? " is beyond the range of "
                                                     : " is not a whole number, as needed for ",
                      to_string(element_.dtype), "; load the file as a type that holds it");
    }
  }

  [[nodiscard]] std::string stop_here() const {
    return rows_ == 0 ? "" : concatenate_text("; .max_rows = ", rows_, " stops before this line");
  }

  [[nodiscard]] CsvAdvice advice() const { return {start_, options_, marks_, element_}; }

  [[nodiscard]] std::string position(std::size_t column) const {
    const bool named = record_.line != first_line_ && column < header_.size();
    return concatenate_text(label_, " line ", record_.line, ", column ", column + 1,
                            named ? " (" + quote_file_text(header_[column]) + "): " : ": ");
  }

  [[noreturn]] void fail_at(std::size_t column, const std::string& problem,
                            const std::string& remedy) const {
    fail<IoError>(position(column), problem, "; ", remedy);
  }

  // Options that fit the whole file better take the place of a remedy that is not `sure`.
  [[noreturn]] void fail_layout(std::size_t column, const std::string& problem,
                                const std::string& remedy, bool sure = false) const {
    const CsvAdvice guess = advice();
    std::string text = remedy;
    if (const std::string changes = guess.changes(); !changes.empty()) {
      text = (sure ? remedy + "; " : "") + "the file seems to need " + changes;
    }
    if (const std::string rival = guess.rival_changes(); !rival.empty()) {
      text += "; or else, for other values, " + rival;
    }
    // Names such as 2019 pass for values.
    if (record_.line == first_line_ && !options_.header &&
        text.find(".header") == std::string::npos && text.find(".skip_rows") == std::string::npos) {
      text += "; add .header = true if this line holds names";
    }
    fail_at(column, problem, text);
  }

  std::string label_;
  const LoadCsvOptions& options_;
  CsvElement element_;
  CsvMarks marks_;
  CsvMissing missing_;
  CsvRecords records_;
  std::string start_;  // Of the text after the skipped lines.

  CsvRecord record_;
  bool started_ = false;
  index_t first_line_ = 0;
  index_t comment_line_ = 0;  // Of the last comment, or 0.
  index_t empty_row_ = 0;     // The line of a row of separators, which no row may follow; or 0.
  std::size_t width_ = 0;
  std::size_t most_width_ = 0;
  std::vector<std::string> header_;
  std::vector<std::size_t> chosen_;
  bool reads_first_column_ = true;
  DoubtfulComments comments_;

  std::vector<std::byte> row_;
  ByteQueue values_;
  index_t rows_ = 0;
  index_t last_blank_rows_ = 0;  // They count only if a row follows.
};

}  // namespace ndfuse::detail
