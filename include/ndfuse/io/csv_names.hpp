// Column names, written so that a spreadsheet shows them as text, and read back as they were.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/io/csv_numbers.hpp>
#include <ndfuse/io/csv_records.hpp>

namespace ndfuse::detail {

/// Such as "Jan-5" or "SEPT2".
inline bool looks_like_date(std::string_view name) {
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit == std::string_view::npos) {
    return false;
  }
  const std::string_view word = name.substr(0, name.find_last_not_of(" -/.", digit - 1) + 1);
  constexpr std::array<std::string_view, 12> months = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  return word.size() >= 3 && std::ranges::any_of(months, [&](std::string_view month) {
           return equals_ignoring_case(word, month.substr(0, word.size()));
         });
}

/// Whether a spreadsheet would take the name for a formula, a number, a date or a truth value.
/// Apostrophes at its start are passed over, so that the one we add can always be told from them.
inline bool needs_apostrophe(std::string_view name) {
  name.remove_prefix(smaller(name.find_first_not_of("' \t\r\n"), name.size()));
  const std::size_t symbols = smaller(name.find_first_not_of("$(.,"), name.size());
  return name.find_first_of("=+-@") == 0 || (symbols < name.size() && is_digit(name[symbols])) ||
         equals_ignoring_case(name, "true") || equals_ignoring_case(name, "false") ||
         name.starts_with("sep=") || looks_like_date(name);
}

inline std::string format_column_name(std::string_view name, char separator) {
  std::string field = needs_apostrophe(name) ? "'" : "";
  for (const char character : name) {
    field.append(character == '"' ? 2 : 1, character);
  }
  // Quotes also keep a first name from looking like the start of another kind of file.
  const bool plain = describe_file(name) == nullptr && !is_blank(name.front()) &&
                     !is_blank(name.back()) &&
                     name.find_first_of(",;#\"\t\r\n") == std::string_view::npos &&
                     name.find(separator) == std::string_view::npos;
  return plain ? field : '"' + field + '"';
}

inline std::string read_column_name(const CsvField& field) {
  std::string name;
  for (std::size_t index = 0; index < field.text.size(); ++index) {
    name += field.text[index];
    index += field.quoted && field.text[index] == '"' ? 1U : 0U;
  }
  return name.starts_with('\'') && needs_apostrophe(name) ? name.substr(1) : name;
}

}  // namespace ndfuse::detail
