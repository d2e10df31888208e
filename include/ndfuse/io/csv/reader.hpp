// Reads the rows of a CSV file into a matrix. Text that could be read in two ways is an error.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/csv/comments.hpp>
#include <ndfuse/io/csv/diagnostics.hpp>
#include <ndfuse/io/csv/prepare.hpp>
#include <ndfuse/io/csv/sniffer.hpp>
#include <ndfuse/io/csv/value_buffer.hpp>

namespace ndfuse::detail {

class CsvReader {
 public:
  CsvReader(ByteSource& source, const LoadCsvOptions& options, const CsvFieldParser& parser)
      : options_(options),
        parser_(parser),
        size_(facts_of(parser.dtype).size),
        state_{source.label()},
        tokenizer_(source),
        layout_(prepare_csv(tokenizer_, state_.label, options, parser)),
        table_line_(tokenizer_.next_line() + layout_.title_lines),
        missing_(options, dialect(), parser),
        values_(parser.dtype) {}

  /// Reads the whole table. Call it only once.
  DArray read() {
    const index_t max_rows = options_.max_rows.value;
    while ((!started() || values_.rows() < max_rows) &&
           tokenizer_.read(state_.record, layout_.header && !started())) {
      take_record();
    }
    if (!started()) {
      take_empty_file();
    }
    return values_.take(values_.rows() - (values_.rows() < max_rows ? last_empty_rows_ : 0),
                        missing_);
  }

  /// The number of bytes that were read from the source but lie after the last row.
  [[nodiscard]] index_t read_ahead() const { return std::ssize(tokenizer_.unread()); }

  /// The names of the columns that were read. There are none if the file has no header.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (std::size_t index = 0; layout_.header && started() && index < columns(); ++index) {
      const std::size_t column = options_.columns.given ? chosen_[index] : index;
      names.push_back(column < state_.header.size() ? state_.header[column] : "");
    }
    return names;
  }

 private:
  [[nodiscard]] const CsvDialect& dialect() const { return layout_.number_format.dialect(); }
  [[nodiscard]] bool started() const { return state_.first_line != 0; }
  [[nodiscard]] std::size_t columns() const {
    return options_.columns.given ? chosen_.size() : state_.width;
  }

  [[nodiscard]] CsvDiagnostics diagnostics() const {
    return {state_, layout_, parser_, values_.rows(), tokenizer_.is_past_last_number()};
  }

  void take_record() {
    const CsvRecord& record = state_.record;
    if (record.count == 0 && !record.comment.empty()) {
      take_comment();
    } else if (record.line < table_line_) {
      return;
    } else if (record.is_empty(layout_.header && !started())) {
      take_empty_row();
    } else {
      last_empty_rows_ = 0;
      if (started() || take_first_record()) {
        take_row();
      }
    }
  }

  void take_empty_file() {
    for (const CsvColumn& column : options_.columns.list) {
      if (column.name) {
        fail<IoError>(state_.label, " has no rows, so .columns cannot find ",
                      quote_name(*column.name));
      }
    }
    values_.set_columns(options_.columns.list.size());
  }

  // An empty row is skipped, unless the caller gave a missing value and another row follows. In a
  // table of one column a blank line counts as a row, since that is how spreadsheets write an empty
  // cell there.
  void take_empty_row() {
    const std::size_t count = state_.record.count;
    const bool is_row = count == 0 ? state_.width == 1 : count >= state_.width || options_.ragged;
    if (!options_.missing.text || !is_row ||
        (!started() && (layout_.header || !take_first_record()))) {
      return;
    }
    for (std::size_t column = 0; column < columns(); ++column) {
      missing_.fill(values_.extend_row(size_));
    }
    values_.end_row();
    ++last_empty_rows_;
  }

  void take_comment() {
    comment_line_ = state_.record.line;
    if (!options_.comment) {
      comments_.note(state_.record, dialect().separator, started());
    }
    if (started()) {
      require_unambiguous_comments();
    }
  }

  void require_unambiguous_comments() const {
    const std::size_t least =
        options_.ragged ? smaller<std::size_t>(state_.width, 2) : state_.width;
    if (const auto* line = comments_.find(least, reads_first_column_, !options_.columns.given)) {
      diagnostics().fail_ambiguous_comment(*line, reads_first_column_);
    }
  }

  // The first record sets the number of columns. Returns whether it is also a row of values.
  bool take_first_record() {
    const CsvRecord& record = state_.record;
    state_.first_line = record.line;
    if (!layout_.description.empty()) {
      diagnostics().fail_at(
          0, "the table has two readings: " + layout_.alternative + ", or " + layout_.description);
    }
    state_.width = options_.missing.text ? record.count : record.width;
    min_field_count_ = record.count;
    if (layout_.header) {
      take_header();
    }
    if (options_.columns.given) {
      choose_columns();
    }
    require_unambiguous_comments();
    values_.set_columns(columns());
    return !layout_.header && options_.max_rows.value > 0;
  }

  void take_header() {
    // Comments above the header cannot be rows, so they are forgotten.
    comments_ = {};
    CsvRecord& record = state_.record;
    const std::size_t trailing = record.count - record.width;
    remove_header_mark(record, dialect().separator);
    if (layout_.header_has_phrases) {
      record.fields = join_words(record.fields);
    }
    do {
      for (const CsvField& field : record.fields) {
        if (comment_line_ >= table_line_ && parser_.is_number(field.text, dialect())) {
          diagnostics().fail_at(
              0, concatenate_text("the header may be this row of numbers or the comment on line ",
                                  comment_line_, "; set .skip_rows = ", comment_line_ - 1,
                                  ", .comment = '\\0' for the comment, or .skip_rows = ",
                                  record.line - 1, " for the row"));
        }
        state_.header.push_back(read_column_name(field));
      }
    } while (tokenizer_.read_batch(record));
    min_field_count_ = state_.header.size();
    state_.width = min_field_count_ - trailing;
    state_.header.resize(state_.width);
  }

  void choose_columns() {
    std::multimap<std::string_view, std::size_t> positions;
    for (const std::string& name : state_.header) {
      positions.emplace(name, positions.size());
    }
    const index_t width = to_index(state_.width);
    for (const CsvColumn& column : options_.columns.list) {
      if (column.name && positions.count(*column.name) != 1) {
        diagnostics().fail_at(0, concatenate_text(positions.count(*column.name),
                                                  " columns are named ", quote_name(*column.name),
                                                  "; the first is ", quote_name(state_.header[0]),
                                                  ", and .columns also takes positions"));
      }
      if (column.position < -width ||
          (column.position >= to_index(min_field_count_) && !options_.ragged)) {
        diagnostics().fail_at(
            state_.width, concatenate_text(".columns has ", column.position, ", but the row has ",
                                           width, " values; positions count from 0"));
      }
      chosen_.push_back(column.name ? positions.find(*column.name)->second
                                    : to_size(column.position + (column.position < 0 ? width : 0)));
      // A position from the end needs the width to be certain. So empty fields at the end of the
      // first row may not become columns later.
      counts_from_end_ = counts_from_end_ || column.position < 0;
    }
    reads_first_column_ = std::ranges::count(chosen_, 0U) != 0;
  }

  void take_row() {
    const CsvRecord& record = state_.record;
    if (record.count != state_.width || min_field_count_ != state_.width) {
      fit_width();
    }
    const bool may_be_ambiguous =
        !layout_.number_format.knows_decimal() && record.text.find('.') != std::string_view::npos;
    if (options_.columns.given) {
      read_chosen_fields(may_be_ambiguous);
    } else {
      read_all_fields(may_be_ambiguous);
    }
    values_.end_row();
    last_row_line_ = record.line;
  }

  // The column after the current batch. The last batch has no end, so that it covers the fields
  // that a short row lacks.
  [[nodiscard]] std::size_t batch_end() const {
    return state_.record.rest == nullptr ? SIZE_MAX : state_.record.offset + csv_batch_size;
  }

  void read_all_fields(bool may_be_ambiguous) {
    do {
      const std::size_t begin = smaller(state_.record.offset, state_.width);
      const std::size_t end = smaller(batch_end(), state_.width);
      std::byte* destination = values_.extend_row((end - begin) * size_);
      for (std::size_t column = begin; column < end; ++column, destination += size_) {
        read_field(column, may_be_ambiguous, destination);
      }
    } while (tokenizer_.read_batch(state_.record));
  }

  void read_chosen_fields(bool may_be_ambiguous) {
    std::byte* const row = values_.extend_row(chosen_.size() * size_);
    do {
      for (std::size_t index = 0; index < chosen_.size(); ++index) {
        if (chosen_[index] >= state_.record.offset && chosen_[index] < batch_end()) {
          read_field(chosen_[index], may_be_ambiguous, row + index * size_);
        }
      }
    } while (tokenizer_.read_batch(state_.record));
  }

  void read_field(std::size_t column, bool may_be_ambiguous, std::byte* destination) {
    const std::vector<CsvField>& fields = state_.record.fields;
    const std::size_t index = column - state_.record.offset;
    const std::string_view text = index < fields.size() ? fields[index].text : std::string_view();
    if ((may_be_ambiguous && text.find('.') != std::string_view::npos &&
         !layout_.number_format.knows_decimal()) ||
        parser_.parse(text, dialect(), destination) != ParseStatus::ok ||
        missing_.has_number(destination)) {
      read_unusual_field(text, column, destination);
    }
  }

  // The slow path, for a missing value, a number that settles the file's marks, or an error.
  void read_unusual_field(std::string_view text, std::size_t column, std::byte* destination) {
    if (!missing_.has_word(text)) {
      const ParseStatus result = layout_.number_format.resolve(text)
                                     ? parser_.parse(text, dialect(), destination)
                                     : ParseStatus::not_a_number;
      if (result != ParseStatus::ok) {
        diagnostics().fail_bad_field(text, result, column);
      }
      if (!missing_.has_number(destination)) {
        return;
      }
    }
    if (!missing_.has_fill()) {
      diagnostics().fail_missing_value(text, state_.record.line, column);
    }
    missing_.fill(destination);
  }

  // Handles a row whose width differs from the table's. Empty fields that have ended every row so
  // far become columns as soon as a row has a value there.
  void fit_width() {
    const CsvRecord& record = state_.record;
    const bool is_long = record.width > (counts_from_end_ ? state_.width : min_field_count_);
    if (!options_.ragged && (record.count < state_.width || is_long)) {
      diagnostics().fail_row_width();
    }
    if (options_.columns.given) {
      return;
    }
    min_field_count_ = smaller(min_field_count_, record.count);
    if (record.width > state_.width) {
      if (values_.rows() > 0 && !missing_.has_fill()) {
        diagnostics().fail_missing_value("", last_row_line_, state_.width);
      }
      state_.width = record.width;
      values_.set_columns(state_.width);
    }
  }

  const LoadCsvOptions& options_;
  CsvFieldParser parser_;
  std::size_t size_;  // The size of one element in bytes.
  CsvReaderState state_;
  CsvTokenizer tokenizer_;
  CsvLayout layout_;
  index_t table_line_;  // The first line after the title.
  CsvMissing missing_;

  // The fewest fields in any row so far, counting the empty ones at its end.
  std::size_t min_field_count_ = 0;
  std::vector<std::size_t> chosen_;
  bool counts_from_end_ = false;
  bool reads_first_column_ = true;
  index_t last_row_line_ = 0;
  index_t comment_line_ = 0;  // The line of the last comment, or 0.
  AmbiguousComments comments_;

  CsvValueBuffer values_;
  index_t last_empty_rows_ = 0;  // These become rows only if another row follows.
};

}  // namespace ndfuse::detail
