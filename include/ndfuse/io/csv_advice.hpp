// Guesses the options that a CSV file needs. A guess only words an error, and never reads a value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ndfuse/io/csv_numbers.hpp>
#include <ndfuse/io/csv_options.hpp>
#include <ndfuse/io/csv_sample.hpp>

namespace ndfuse::detail {

class CsvAdvice {
 public:
  /// `start` is the text that follows the skipped lines.
  CsvAdvice(std::string_view start, const LoadCsvOptions& options, const CsvMarks& marks,
            const CsvElement& element)
      : options_(options), marks_(marks), best_(start, marks, element) {
    const auto occurs = [&](char mark) { return start.find(mark) != std::string_view::npos; };
    constexpr std::pair<char, char> decimal_and_thousands[] = {
        {'.', '\0'}, {',', '\0'}, {'.', ','}, {',', '.'}};
    for (const char separator : {marks.separator, ';', ',', '\t', '|', ' '}) {
      for (const auto& [decimal, thousands] : decimal_and_thousands) {
        if ((separator == ';' || occurs(separator)) && (thousands == '\0' || occurs(thousands))) {
          const char comment = marks.comment == separator ? '\0' : marks.comment;
          consider({start, {separator, decimal, thousands, comment}, element});
        }
      }
    }
  }

  [[nodiscard]] const CsvMarks& best_marks() const { return best_.marks; }

  /// Options to change, as they would be typed. Empty if the file's layout is not at fault.
  [[nodiscard]] std::string changes() const { return changes_for(best_); }

  /// The same for a reading with another decimal mark, if one fits as well.
  [[nodiscard]] std::string rival_changes() const { return rival_ ? changes_for(*rival_) : ""; }

 private:
  void consider(CsvSample other) {
    if (other.digits > best_.digits) {
      best_ = std::move(other);
      rival_.reset();
      return;
    }
    if (rival_ || other.digits < best_.digits || other.marks.decimal == best_.marks.decimal) {
      return;
    }
    // 1,234 is a number under either mark, and 1,5 is one field or two.
    if (other.marks.separator == best_.marks.separator
            ? best_.marks.decimal != marks_.decimal || best_.marks.thousands != marks_.thousands
            : other.is_rectangular() && !best_.is_rectangular()) {
      rival_ = std::move(other);
    }
  }

  [[nodiscard]] std::string changes_for(const CsvSample& sample) const {
    std::string text;
    const auto add_if = [&](bool needed, const auto&... parts) {
      text += needed ? concatenate_text(text.empty() ? "{" : ", ", parts...) : "";
    };
    // A decimal comma changes the default separator.
    const CsvMarks& marks = sample.marks;
    const bool new_decimal = marks.decimal != marks_.decimal;
    add_if(marks.separator != marks_.separator || (new_decimal && !options_.separator),
           ".separator = ", spell_character(marks.separator));
    add_if(new_decimal, ".decimal = ", spell_character(marks.decimal));

    const std::vector<bool> numbers = sample.number_columns();
    const auto data = sample.first_data(numbers);
    if (data != sample.rows.end()) {
      const bool has_preamble = data != sample.rows.begin();
      const bool header = has_preamble && (options_.header || data[-1].width >= numbers.size());
      add_if(header && !options_.header, ".header = true");
      const auto first = header ? data - 1 : data;
      add_if(first != sample.rows.begin(),
             ".skip_rows = ", options_.skip_rows.value + first->line - 1);
      add_if(!options_.columns.given && std::count(numbers.begin(), numbers.end(), false) != 0,
             ".columns = {", list_columns(numbers), "}");
    }
    add_if(marks.thousands != '\0' && marks.thousands != marks_.thousands,
           ".thousands = ", spell_character(marks.thousands));
    return text.empty() ? text : text + '}';
  }

  static std::string list_columns(const std::vector<bool>& wanted) {
    constexpr std::size_t longest = 60;
    std::string list;
    for (std::size_t column = 0; column < wanted.size(); ++column) {
      if (list.size() > longest) {
        return list + ", ...";
      }
      if (wanted[column]) {
        list += concatenate_text(list.empty() ? "" : ", ", column);
      }
    }
    return list;
  }

  const LoadCsvOptions& options_;
  CsvMarks marks_;
  CsvSample best_;
  std::optional<CsvSample> rival_;
};

/// The options under which one field would be a number. Empty if there are none.
inline std::string marks_that_read(std::string_view text, const CsvMarks& marks,
                                   const CsvElement& element) {
  std::string choices;
  for (const char decimal : {marks.decimal, marks.decimal == '.' ? ',' : '.'}) {
    for (const char thousands : {'\0', decimal == '.' ? ',' : '.', ' ', '\'', '_'}) {
      if (element.recognises(text, {.decimal = decimal, .thousands = thousands})) {
        std::string choice =
            decimal == marks.decimal ? "" : ".decimal = " + spell_character(decimal);
        if (thousands != '\0') {
          choice += choice.empty() ? ".thousands = " : ", .thousands = ";
          choice += spell_character(thousands);
        }
        choices += (choices.empty() ? "" : " or ") + choice;
        break;
      }
    }
  }
  return choices;
}

}  // namespace ndfuse::detail
