// The characters that give CSV text its structure, such as the separator and the decimal mark.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <ndfuse/core/error.hpp>
#include <ndfuse/io/file/file_text.hpp>

namespace ndfuse::detail {

/// The characters that structure a file's text. A zero means that there is no such character.
struct CsvDialect {
  char separator = ',';
  char decimal = '.';
  char thousands = '\0';
  char comment = '#';
};

/// Returns the character as a C++ literal, for an error that suggests an option.
inline std::string character_literal(char character) {
  return character == '\t' ? "'\\t'" : quote_file_text({&character, 1});
}

/// Chooses the default separator if none is given, and throws a ValueError for characters that
/// could be confused with numbers or with each other.
inline CsvDialect checked_dialect(const char* operation, std::optional<char> separator,
                                  char decimal, char thousands = '\0', char comment = '\0') {
  const CsvDialect dialect{separator.value_or(decimal == ',' ? ';' : ','), decimal, thousands,
                           comment};
  const auto require = [&](const char* option, char mark, std::string_view allowed) {
    if (allowed.find(mark) == std::string_view::npos) {
      fail<ValueError>(operation, ": ", option, " cannot be ", character_literal(mark));
    }
  };
  require("the separator", dialect.separator, ",;\t |:~^&/\\!@$%*=_\x1F");
  require("the decimal mark", decimal, ".,");
  if (thousands != '\0') {
    require("the thousands mark", thousands, decimal == '.' ? ", '_" : ". '_");
  }
  if (comment != '\0') {
    require("the comment mark", comment, comment == dialect.separator ? "" : "#%!;/*@$&>~|");
  }
  return dialect;
}

}  // namespace ndfuse::detail
