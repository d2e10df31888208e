// Writes column names so that no spreadsheet runs them as formulas, and reads them back unchanged.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/io/csv/numbers.hpp>
#include <ndfuse/io/csv/tokenizer.hpp>

namespace ndfuse::detail {

inline std::string_view without_apostrophes(std::string_view name) {
  return name.substr(smaller(name.find_first_not_of("' \t\r\n"), name.size()));
}

/// Whether a spreadsheet would run the name as a formula. A plain number such as -1 is harmless.
inline bool is_formula(std::string_view name) {
  name = without_apostrophes(name);
  const bool is_number = name.size() > 1 && name.find_first_of("+-") == 0 &&
                         name.find_first_not_of("0123456789.", 1) == std::string_view::npos;
  return (name.find_first_of("=+-@") == 0 && !is_number) || name.starts_with("sep=");
}

/// Whether the name begins with an apostrophe that only tells a spreadsheet to treat the rest as
/// text, as in '=A1, '007, 'TRUE or 'SEPT2. Any other apostrophe is part of the name. Files that
/// are already saved depend on exactly this rule, so it must not change.
inline bool has_escape_apostrophe(std::string_view name) {
  const std::string_view rest = without_apostrophes(name);
  const std::size_t digit = rest.find_first_of("0123456789");
  const bool has_digit = digit != std::string_view::npos;
  const std::string_view word = rest.substr(0, rest.find_last_not_of(" -/.", digit - 1) + 1);
  bool is_month = false;
  for (const std::string_view month :
       {"january", "february", "march", "april", "may", "june", "july", "august", "september",
        "october", "november", "december"}) {
    is_month =
        is_month || (word.size() >= 3 && equals_ignoring_case(word, month.substr(0, word.size())));
  }
  return name.starts_with('\'') &&
         (is_formula(rest) || rest.find_first_of("+-") == 0 ||
          (has_digit && (is_month || digit == rest.find_first_not_of("$(.,"))) ||
          equals_ignoring_case(rest, "true") || equals_ignoring_case(rest, "false"));
}

inline std::string format_column_name(std::string_view name, char separator) {
  std::string field = is_formula(name) || has_escape_apostrophe(name) ? "'" : "";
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
  return has_escape_apostrophe(name) ? name.substr(1) : name;
}

/// Removes the "# " that numpy.savetxt writes before its header.
inline void remove_header_mark(CsvRecord& header, char separator) {
  CsvField& first = header.fields[0];
  if (!first.quoted && first.text.starts_with("# ")) {
    first.text.remove_prefix(2);
  } else if (!first.quoted && first.text == "#" && separator == ' ' && header.width > 1) {
    header.fields.erase(header.fields.begin());
  }
}

/// Joins words that are one space apart into one name. It is for headers of columns that are
/// aligned with spaces, such as "Time (s)   Mass (kg)".
inline std::vector<CsvField> join_words(const std::vector<CsvField>& words) {
  std::vector<CsvField> names;
  for (const CsvField& word : words) {
    const std::string_view last = names.empty() ? "" : names.back().text;
    const char* const end = last.data() + last.size();
    if (*end == ' ' && end + 1 == word.text.data()) {
      names.back().text = {last.data(), last.size() + 1 + word.text.size()};
    } else {
      names.push_back(word);
    }
  }
  return names;
}

/// Whether a field that is not a number looks like a name. A date, 5%, #NV and the typo 4o do not.
inline bool is_name(std::string_view text) {
  const std::string plain = normalize_number(text.substr(0, 256), {});
  int letters = 0;
  bool after_digit = false;
  for (const char character : plain) {
    // Of the characters beyond ASCII, those that begin with C2 and E2 are signs, such as the euro.
    const auto byte = static_cast<unsigned char>(character);
    const bool is_letter =
        ((byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z') || (byte > 0xC2 && byte != 0xE2);
    letters = is_letter ? letters + 1 : 0;
    after_digit = after_digit || is_digit(character);
    if (letters >= (after_digit ? 4 : 1)) {
      return plain[0] != '#' || plain.find(' ') != std::string::npos;
    }
  }
  return has_escape_apostrophe(plain);
}

}  // namespace ndfuse::detail
