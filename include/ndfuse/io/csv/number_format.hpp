// Infers a CSV file's decimal mark and thousands mark from its numbers.
//
// The numbers 1,5 and 1.234,5 prove that the decimal mark is a comma, and 1.5 and 1,234.5 that it
// is a point. 1,234 proves nothing, so it can be read only once another number has settled the
// question. After a value has been read with a mark, that mark never changes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <ndfuse/io/csv/numbers.hpp>
#include <ndfuse/io/csv/options.hpp>

namespace ndfuse::detail {

/// Finds a thousands mark with which the text is a number, given this decimal mark. Returns '\0' if
/// the text needs none, and nothing if no mark makes it a number.
inline std::optional<char> thousands_mark_for(std::string_view text, char decimal,
                                              const CsvFieldParser& parser) {
  for (const char thousands : {'\0', decimal == '.' ? ',' : '.', ' ', '\''}) {
    if (parser.is_number(text, {.decimal = decimal, .thousands = thousands})) {
      return thousands;
    }
  }
  return std::nullopt;
}

class CsvNumberFormat {
 public:
  CsvNumberFormat(const LoadCsvOptions& options, const CsvDialect& dialect,
                  const CsvFieldParser& parser)
      : dialect_(dialect),
        parser_(parser),
        decimal_is_fixed_(options.decimal || dialect.thousands == '.' || dialect.thousands == ','),
        thousands_is_fixed_(options.thousands.has_value()),
        // Spreadsheets use semicolons in the countries where 1.234 means a whole number.
        point_may_be_thousands_(!options.separator && dialect.separator == ';') {}

  [[nodiscard]] const CsvDialect& dialect() const { return dialect_; }

  /// Whether the decimal mark is known. Until it is, each field that has a point must be passed to
  /// `resolve` before it is parsed.
  [[nodiscard]] bool knows_decimal() const { return decimal_is_fixed_; }

  /// Whether one of the file's own numbers proves the decimal mark.
  [[nodiscard]] bool has_proof() const { return has_proof_; }

  /// Records what a field proves about the marks. The field may lie ahead of the reader's position.
  void infer_from(std::string_view text) {
    const std::optional<char> with_point = thousands_mark_for(text, '.', parser_);
    const std::optional<char> with_comma = thousands_mark_for(text, ',', parser_);
    // Between commas, 10.100.200.250 is more likely an address than a number.
    const bool may_be_comma = dialect_.separator != ',' || text.find(',') != std::string_view::npos;
    if (with_point.has_value() != with_comma.has_value() && (with_point || may_be_comma)) {
      const char decimal = with_point ? '.' : ',';
      fix_decimal(decimal);
      has_proof_ = has_proof_ || decimal == dialect_.decimal;
    }
    const char thousands = (dialect_.decimal == '.' ? with_point : with_comma).value_or('\0');
    const bool is_certain =
        has_proof_ || (thousands != '.' && thousands != ',' && dialect_.separator != ',');
    if (thousands != '\0' && is_certain && !thousands_is_fixed_) {
      dialect_.thousands = thousands;
      thousands_is_fixed_ = true;
    }
  }

  /// Adopts the decimal mark of a column that is not being read. That does not count as proof.
  void infer_from_unread_column(std::string_view text) {
    for (const char decimal : {'.', ','}) {
      if (thousands_mark_for(text, decimal, parser_) == '\0' &&
          !thousands_mark_for(text, decimal == '.' ? ',' : '.', parser_)) {
        fix_decimal(decimal);
      }
    }
  }

  /// Does what `infer_from` does, for a field that is about to be parsed. Returns false if the
  /// field is still ambiguous.
  [[nodiscard]] bool resolve(std::string_view text) {
    infer_from(text);
    const std::size_t mark = text.find_first_of(".,");
    if (decimal_is_fixed_ || mark == std::string_view::npos ||
        !thousands_mark_for(text, '.', parser_)) {
      return true;
    }
    // If the thousands mark is known to be another character, this one must be the decimal mark.
    if (thousands_is_fixed_ || (text[mark] == '.' && !point_may_be_thousands_)) {
      fix_decimal(text[mark]);
    }
    return decimal_is_fixed_;
  }

  /// Sets the decimal mark, unless it is known already.
  void fix_decimal(char decimal) {
    dialect_.decimal = decimal_is_fixed_ ? dialect_.decimal : decimal;
    decimal_is_fixed_ = true;
  }

 private:
  CsvDialect dialect_;
  CsvFieldParser parser_;
  bool decimal_is_fixed_;
  bool thousands_is_fixed_;
  bool point_may_be_thousands_;
  bool has_proof_ = false;
};

}  // namespace ndfuse::detail
