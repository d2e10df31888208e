// Recognises the CSV fields that stand for a missing value, and supplies the value that replaces
// them.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/io/csv/numbers.hpp>
#include <ndfuse/io/csv/options.hpp>

namespace ndfuse::detail {

/// Whether the text is one of the words that spreadsheets, R, pandas and databases write for a
/// missing value.
inline bool is_missing_word(std::string_view text) {
  const std::string plain = normalize_number(text, {});
  return std::ranges::any_of(
      std::array{"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"},
      [&](const char* word) { return equals_ignoring_case(plain, word); });
}

class CsvMissing {
 public:
  CsvMissing(const LoadCsvOptions& options, const CsvDialect& dialect, const CsvFieldParser& parser)
      : words_(options.missing_words), size_(facts_of(parser.dtype).size) {
    const auto& fill = options.missing.text;
    has_fill_ = parser.parse(fill.value_or("nan"), {}, fill_.data()) == ParseStatus::ok;
    if (fill && !has_fill_) {
      fail<ValueError>("load_csv: .missing is ", *fill, ", which ", to_string(parser.dtype),
                       " cannot hold");
    }
    if (!has_fill_ && !words_.empty()) {
      fail<ValueError>("load_csv: .missing_words needs .missing, the value that they stand for");
    }
    for (const std::string& word : words_) {
      if (Value value{}; parser.parse(word, dialect, value.data()) == ParseStatus::ok) {
        numbers_.push_back(value);
      }
    }
  }

  /// Whether a field that does not parse as a number stands for a missing value.
  [[nodiscard]] bool has_word(std::string_view text) const {
    return is_missing_word(text) || std::ranges::count(words_, text) != 0;
  }

  /// Whether a parsed number stands for a missing value. Values are compared, and not their text,
  /// so that "-999" in `missing_words` matches -999.0 too.
  [[nodiscard]] bool has_number(const std::byte* element) const {
    return std::ranges::any_of(numbers_, [&](const Value& number) {
      return std::equal(element, element + size_, number.data());
    });
  }

  /// Whether there is a value to store. A type without NaN has one only if the caller gave it.
  [[nodiscard]] bool has_fill() const { return has_fill_; }

  void fill(std::byte* element) const { std::copy_n(fill_.data(), size_, element); }

 private:
  using Value = std::array<std::byte, sizeof(std::complex<double>)>;

  const std::vector<std::string>& words_;
  std::size_t size_;
  Value fill_{};
  bool has_fill_ = false;
  std::vector<Value> numbers_;
};

}  // namespace ndfuse::detail
