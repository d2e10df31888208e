// Writes the error messages of the CSV reader. A message suggests an option only if that option
// loses no value from the file, or else it states the condition under which the option is right.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/io/csv/comments.hpp>
#include <ndfuse/io/csv/sniffer.hpp>

namespace ndfuse::detail {

/// The reader's position, and what it has found so far.
struct CsvReaderState {
  std::string label;
  CsvRecord record = {};
  std::vector<std::string> header = {};
  index_t first_line = 0;  ///< The line of the header or the first row, or 0 before it.
  std::size_t width = 0;
};

/// Returns each set of options with which the field would be a number, as C++ text.
inline std::vector<std::string> options_that_parse(std::string_view text,
                                                   const CsvFieldParser& parser) {
  std::vector<std::string> choices;
  const bool has_mark = text.find_first_of(".,") != std::string_view::npos;
  for (const char decimal : {'.', ','}) {
    const auto thousands = thousands_mark_for(text, decimal, parser);
    if (thousands && (has_mark || choices.empty())) {
      std::string choice = has_mark ? ".decimal = " + character_literal(decimal) : "";
      if (*thousands != '\0') {
        choice += concatenate_text(has_mark ? ", " : "", ".thousands = ",
                                   *thousands == '\'' ? "'\\''" : character_literal(*thousands));
      }
      choices.push_back('{' + choice + '}');
    }
  }
  return choices;
}

class CsvDiagnostics {
 public:
  CsvDiagnostics(const CsvReaderState& state, const CsvLayout& layout, const CsvFieldParser& parser,
                 index_t rows, bool is_last_row)
      : state_(state), layout_(layout), parser_(parser), rows_(rows), is_last_row_(is_last_row) {}

  [[noreturn]] void fail_at(std::size_t column, const std::string& problem) const {
    fail<IoError>(position(state_.record.line, column), problem);
  }

  [[noreturn]] void fail_missing_value(std::string_view text, index_t line,
                                       std::size_t column) const {
    fail<IoError>(position(line, column),
                  text.empty() ? "the field is empty" : quote_file_text(text) + " is no value",
                  ", and ", to_string(parser_.dtype),
                  " has no NaN; set .missing to the value that it stands for");
  }

  [[noreturn]] void fail_bad_field(std::string_view text, ParseStatus result,
                                   std::size_t column) const {
    const std::string quoted = quote_file_text(text);
    if (result != ParseStatus::not_a_number) {
      fail<TypeError>(position(state_.record.line, column), quoted,
                      result == ParseStatus::out_of_range
                          ? " is beyond the range of "
                          : " is not a whole number, as needed for ",
                      to_string(parser_.dtype), "; load the file as a type that holds it");
    }
    const std::vector<std::string> choices = options_that_parse(text.substr(0, 2000), parser_);
    if (choices.size() == 2) {
      fail_at(column, quoted + " has two readings; choose " + choices[0] + " or " + choices[1]);
    }
    if (choices.size() == 1) {
      fail_at(column,
              concatenate_text(quoted, " is not a number with the marks in use; it is one with ",
                               choices[0]));
    }
    fail_at(column, quoted + " is not a number; " + hint_for_text(text, column));
  }

  [[noreturn]] void fail_row_width() const {
    const CsvRecord& record = state_.record;
    const std::size_t count = record.count < state_.width ? record.count : record.width;
    const char separator = layout_.number_format.dialect().separator;
    std::string hint;
    if (!layout_.alternative.empty()) {
      hint += "; if its numbers were split, it reads as " + layout_.alternative;
    } else if (separator == ',' && count > state_.width) {
      hint += state_.width == 1 && count == 2
                  ? "; if the comma is a decimal mark, set .decimal = ','"
                  : "; a field with a comma in it needs quotes";
    }
    if (layout_.header && rows_ == 0 && (count > state_.width || separator == ' ')) {
      hint += concatenate_text("; if line ", state_.first_line,
                               " is a title, or has no name for a column of row names, set "
                               "{.header = false, .skip_rows = ",
                               state_.first_line, "}");
    }
    if (!record.comment.empty()) {
      hint += "; .comment = '\\0' reads " + quote_file_text(record.comment) + " as text";
    } else if (is_footer()) {
      hint += "; " + max_rows_hint();
    } else {
      hint += "; if short rows lack only their last values, set .ragged = true";
    }
    fail_at(smaller(count, state_.width),
            concatenate_text("the row has ", count, count == 1 ? " value" : " values",
                             ", but line ", state_.first_line, " has ", state_.width, hint));
  }

  [[noreturn]] void fail_ambiguous_comment(const AmbiguousComments::Line& line,
                                           bool reads_first_column) const {
    const std::string& field = line.first_field;
    if (reads_first_column && is_spreadsheet_error(field)) {
      fail<IoError>(
          position(line.number, 0), quote_file_text(field), " is a spreadsheet's error; {",
          as_missing_word(field),
          ", .comment = '\\0'} reads it as a missing value. A remark needs a space after its #");
    }
    fail<IoError>(
        position(line.number, 0), "the line may be a row or a comment; set .comment = '\\0' if ",
        quote_file_text(field), " is a field, or .comment = '#' if the line is to be left out");
  }

 private:
  [[nodiscard]] std::string position(index_t line, std::size_t column) const {
    const bool expects_header = line != state_.first_line && column < state_.header.size();
    return concatenate_text(
        state_.label, " line ", line, ", column ", column + 1,
        expects_header ? " (" + quote_file_text(state_.header[column]) + "): " : ": ");
  }

  [[nodiscard]] bool is_text_column(std::size_t column) const {
    return column < layout_.text_columns.size() && layout_.text_columns[column];
  }

  [[nodiscard]] std::string hint_for_text(std::string_view text, std::size_t column) const {
    const index_t line = state_.record.line;
    const bool is_first_row = line == state_.first_line;
    if (is_text_column(column)) {
      return "the column holds text, " + number_columns() +
             (is_first_row ? ". This line counts as values unless .header = true" : "");
    }
    if (is_footer()) {
      return max_rows_hint();
    }
    if (rows_ == 0 && layout_.header && !has_number() && is_name(text)) {
      return concatenate_text("if it stands for no value, set ", as_missing_word(text),
                              "; if the line is a second header, .skip_rows = ", line - 1);
    }
    const bool holds_value = std::ranges::any_of(text, is_digit) && !text.starts_with('#');
    // Beside numbers, "dec1" may be a name, but "about 5" is more likely a value.
    const bool may_be_name =
        is_name(text) && !(holds_value && text.find(' ') != std::string_view::npos);
    const bool may_be_header = is_first_row && (may_be_name || !has_number());
    std::string hint = holds_value ? "correct it in the file"
                                   : "if it stands for no value, set " + as_missing_word(text);
    if (may_be_header) {
      hint += "; if the line holds names, set .header = true";
    }
    if (is_first_row && column == 0 && is_name(text)) {
      hint += "; a title can be passed over with .skip_rows";
    }
    return hint;
  }

  static std::string as_missing_word(std::string_view text) {
    const std::string quoted = quote_file_text(text);
    return ".missing_words = {\"" + quoted.substr(1, quoted.size() - 2) + "\"}";
  }

  [[nodiscard]] std::string number_columns() const {
    constexpr std::size_t longest = 200;
    std::string list;
    for (std::size_t column = 0; column < state_.width && !list.ends_with("..."); ++column) {
      if (!is_text_column(column) && (column < layout_.text_columns.size() || !list.empty())) {
        list += list.empty() ? "" : ", ";
        list += list.size() > longest ? "..." : std::to_string(column);
      }
    }
    return list.empty() ? "and there are no numbers for .columns to choose"
                        : "and .columns = {" + list + "} reads the columns of numbers";
  }

  [[nodiscard]] bool has_number() const {
    return std::ranges::any_of(state_.record.fields, [&](const CsvField& field) {
      return parser_.is_number(field.text, layout_.number_format.dialect());
    });
  }

  // Whether the record looks like a footer, such as a row of totals or a note on the data's source.
  [[nodiscard]] bool is_footer() const {
    const std::string_view first = state_.record.fields.empty() ? "" : state_.record.fields[0].text;
    return rows_ > 0 && is_last_row_ && is_name(first) && !is_missing_word(first) &&
           !parser_.is_number(first, layout_.number_format.dialect()) &&
           (!is_text_column(0) || !has_number());
  }

  [[nodiscard]] std::string max_rows_hint() const {
    return concatenate_text("if the table ends above this line, set .max_rows = ", rows_);
  }

  const CsvReaderState& state_;
  const CsvLayout& layout_;
  CsvFieldParser parser_;
  index_t rows_;
  bool is_last_row_;
};

}  // namespace ndfuse::detail
