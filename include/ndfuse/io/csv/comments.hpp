// Finds the lines of a CSV file that begin with # but could also be rows, such as "#NV;3" or
// "#1,95". Skipping one as a comment might lose data, so the reader reports it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/io/csv/missing.hpp>
#include <ndfuse/io/csv/names.hpp>
#include <ndfuse/io/csv/tokenizer.hpp>

namespace ndfuse::detail {

/// Whether a field that begins with # looks like the error that a spreadsheet shows in place of a
/// value. The words differ by language, so this goes by their form: ####, #NV, #WERT!, #Num!, #n/a.
inline bool is_spreadsheet_error(std::string_view field) {
  const auto is_lower_case = [](char byte) { return byte >= 'a' && byte <= 'z'; };
  return field.size() > 1 && field.find_first_of(" \t") == std::string_view::npos &&
         field.find_first_of("0123456789+-.") != 1 &&
         (std::ranges::none_of(field, is_lower_case) || field.ends_with('!') ||
          field.ends_with('?') || field.find('/') == 2);
}

/// Keeps the widest comment of each suspicious kind, to be compared with the table's width later.
class AmbiguousComments {
 public:
  struct Line {
    index_t number = 0;
    std::size_t width = 0;
    std::string first_field = {};
  };

  void note(const CsvRecord& record, char separator, bool is_in_table) {
    ++comments_;
    const std::string_view text = record.comment;
    if (text.size() == 1 || (is_blank(text[1]) && text[1] != separator) || text[1] == ' ') {
      return;
    }
    const std::string_view separators = separator == ' ' ? " \t" : std::string_view(&separator, 1);
    std::size_t end = text.find_first_of(separators);
    const std::string_view first = trimmed(text.substr(0, end));
    std::size_t others = 0;
    std::size_t values = 0;
    std::size_t empties = 0;
    while (end != std::string_view::npos) {
      const std::size_t begin = end + 1;
      end = text.find_first_of(separators, begin);
      const std::string_view field = trimmed(text.substr(begin, end - begin));
      others += field.empty() && separator == ' ' ? 0U : 1U;
      empties += field.empty() && separator != ' ' ? 1U : 0U;
      values += !field.empty() && may_be_value(field) ? 1U : 0U;
    }
    const Line line{record.line, others + 1, std::string(first.substr(0, 64))};
    if (text[1] != '\t' && first.size() > 1) {
      keep_wider(any_, line);
    }
    const bool is_one_word = first.find_first_of(" \t") == std::string_view::npos;
    const bool is_error = is_spreadsheet_error(first);
    // An ordinary comment has spaces too. So if spaces separate the fields, all must look like
    // values.
    const bool has_values =
        values > 0 && (separator != ' ' || values == others || (is_error && first[1] != '#'));
    const bool is_rule = others == 0 && first.find_first_not_of('#') == std::string_view::npos;
    if (is_rule && !is_in_table) {
      rule_ = line;
    } else if (is_one_word && (first.size() > 1 || separator != '\t') &&
               (has_values || (is_error && others == empties))) {
      keep_wider(rows_, line);
    } else if (is_error && is_in_table && separator != ' ') {
      keep_wider(errors_, line);
    }
  }

  /// Returns a comment that could be a row of `width` fields, or null. If some columns are not
  /// read, more comments qualify, because those columns may hold any text.
  [[nodiscard]] const Line* find(std::size_t width, bool reads_first_column, bool reads_all) const {
    if (rows_.width >= width) {
      return &rows_;
    }
    if (!reads_all && errors_.width >= width) {
      return &errors_;
    }
    if (!reads_first_column && any_.width >= width) {
      return &any_;
    }
    // If there are other comments above the table, a line of #### is taken for a divider. Alone, it
    // may be what a spreadsheet shows for a cell that is too narrow.
    return comments_ == 1 && rule_.width >= width ? &rule_ : nullptr;
  }

 private:
  static std::string_view trimmed(std::string_view field) {
    field.remove_prefix(smaller(field.find_first_not_of(" \t\""), field.size()));
    return field.substr(0, field.find_last_not_of(" \t\"") + 1);
  }

  static bool may_be_value(std::string_view field) {
    const std::string plain = normalize_number(field.substr(0, 64), {});
    const std::size_t start = smaller(plain.find_first_not_of("+-.,("), plain.size());
    return is_missing_word(plain) || plain[0] == '#' ||
           equals_ignoring_case(plain.substr(start), "inf") ||
           (is_digit(plain[start]) && !is_name(plain));
  }

  static void keep_wider(Line& kept, const Line& line) {
    if (line.width > kept.width) {
      kept = line;
    }
  }

  Line rows_;    // It has values after its first field.
  Line errors_;  // It has a spreadsheet's error, and then text.
  Line any_;     // It has no space after the comment mark.
  Line rule_;    // It has only comment marks, and is above the table.
  index_t comments_ = 0;
};

}  // namespace ndfuse::detail
