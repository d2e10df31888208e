// Parses the number in a CSV field. The result does not depend on the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <fast_float/fast_float.h>

#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/io/csv/tokenizer.hpp>

namespace ndfuse::detail {

enum class ParseStatus { ok, not_a_number, out_of_range, not_an_integer };

inline bool equals_ignoring_case(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char a, char b) {
    return (a >= 'A' && a <= 'Z' ? a + ('a' - 'A') : a) == b;
  });
}

/// Parses a real number at the front of the text, and removes it. One too small for T becomes zero.
template <class T>
ParseStatus take_real(std::string_view& text, char decimal, T& value) {
  using fast_float::chars_format;
  const fast_float::parse_options options(chars_format::general | chars_format::allow_leading_plus,
                                          decimal);
  const bool may_be_word = Half<T> && text.find_first_of("nN") < 3;
  std::conditional_t<Half<T>, double, T> wide = 0;
  const auto [end, error] =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), wide, options);
  if (error == std::errc::invalid_argument) {
    return ParseStatus::not_a_number;
  }
  text.remove_prefix(to_size(end - text.data()));
  value = static_cast<T>(wide);
  if constexpr (Half<T>) {
    if (!may_be_word &&
        std::abs(static_cast<float>(value)) > static_cast<float>(std::numeric_limits<T>::max())) {
      return ParseStatus::out_of_range;
    }
  }
  return error != std::errc() && std::abs(wide) > 1 ? ParseStatus::out_of_range : ParseStatus::ok;
}

template <class T>
ParseStatus parse_real(std::string_view text, char decimal, T& value) {
  const ParseStatus result = take_real(text, decimal, value);
  return text.empty() ? result : ParseStatus::not_a_number;
}

/// Parses a complex number in one of Python's forms: 1, 2j, 1+2j or (1+2j).
template <class T>
ParseStatus parse_complex(std::string_view text, char decimal, std::complex<T>& value) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  }
  T first = 0;
  T second = 0;
  ParseStatus result = take_real(text, decimal, first);
  if (result == ParseStatus::not_a_number || text.empty() || text == "j") {
    value = text.empty() ? std::complex<T>(first, 0) : std::complex<T>(0, first);
    return result;
  }
  if (text.find_first_of("+-") != 0 || !text.ends_with('j')) {
    return ParseStatus::not_a_number;
  }
  // Some versions of numpy.savetxt write 1+-2j.
  text.remove_prefix(text.starts_with("+-") ? 1 : 0);
  text.remove_suffix(1);
  const ParseStatus imaginary = parse_real(text, decimal, second);
  value = {first, second};
  return imaginary == ParseStatus::ok ? result : imaginary;
}

/// Rewrites a number such as 3.0 or 1.5e+02 in plain digits, with no rounding.
inline ParseStatus to_plain_integer(std::string_view text, char decimal, std::string& digits) {
  double rounded = 0;
  if (const ParseStatus result = parse_real(text, decimal, rounded); result != ParseStatus::ok) {
    return result;
  }
  if (text.find_first_of("nN") != std::string_view::npos) {
    return ParseStatus::not_an_integer;
  }
  const std::size_t mark = smaller(text.find_first_of("eE"), text.size());
  const std::string_view mantissa = text.substr(0, mark);
  std::ranges::copy_if(mantissa, std::back_inserter(digits), is_digit);
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) {
    digits = "0";
    return ParseStatus::ok;
  }
  // The number fits a double, so it has at most 309 digits before the point.
  double exponent = 0;
  parse_real(text.substr(smaller(mark + 1, text.size())), decimal, exponent);
  const std::size_t fraction = mark - smaller(mantissa.find(decimal), mark - 1) - 1;
  const double length =
      static_cast<double>(digits.size()) - static_cast<double>(fraction) + exponent;
  if (length <= static_cast<double>(digits.find_last_not_of('0'))) {
    return ParseStatus::not_an_integer;
  }
  digits.resize(static_cast<std::size_t>(length), '0');
  digits.insert(0, text.starts_with('-') ? "-" : "");
  return ParseStatus::ok;
}

template <class T>
ParseStatus parse_integer(std::string_view text, char decimal, T& value) {
  const auto parse = [&](std::string_view digits) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  if (parse(text)) {
    return ParseStatus::ok;
  }
  std::string digits;
  const ParseStatus result = to_plain_integer(text, decimal, digits);
  return result != ParseStatus::ok || parse(digits) ? result : ParseStatus::out_of_range;
}

inline ParseStatus parse_bool(std::string_view text, char decimal, bool& value) {
  value = equals_ignoring_case(text, "true");
  if (value || equals_ignoring_case(text, "false")) {
    return ParseStatus::ok;
  }
  std::uint8_t number = 0;
  const ParseStatus result = parse_integer(text, decimal, number);
  value = number != 0;
  return result == ParseStatus::ok && number > 1 ? ParseStatus::out_of_range : result;
}

/// Removes thousands marks, but only if they are placed properly: in groups of three as in
/// 1,234,567, or in the Indian way as in 12,34,567.
inline void remove_thousands(std::string& text, char mark) {
  const std::size_t begin = text.find_first_of("+-") == 0 ? 1 : 0;
  std::string digits;
  std::size_t group = 0;
  std::size_t end = begin;
  for (; end < text.size() && (is_digit(text[end]) || text[end] == mark); ++end) {
    if (text[end] != mark) {
      digits += text[end];
      ++group;
    } else if (group > 3 || group < (group == digits.size() ? 1U : 2U) || digits[0] == '0') {
      return;
    } else {
      group = 0;
    }
  }
  if (group == 3) {
    text.replace(begin, end - begin, digits);
  }
}

/// Rewrites Fortran's exponent, as in 2.5D+02, and the 1.#INF00 and 1.#QNAN of older Microsoft C
/// libraries, into the usual forms.
inline void normalize_legacy_formats(std::string& text, char decimal) {
  if (const std::size_t letter = text.find_first_of("dD");
      letter != std::string::npos && letter > 0 &&
      (is_digit(text[letter - 1]) || text[letter - 1] == decimal)) {
    text[letter] = 'e';
  }
  const std::size_t begin = text.find_first_of("+-") == 0 ? 1 : 0;
  const std::string_view number = std::string_view(text).substr(begin);
  if (number.starts_with(std::string{'1', decimal, '#'})) {
    const std::string_view word = number.substr(3, number.find_last_not_of("0e+") - 2);
    if (word == "INF") {
      text = text.substr(0, begin) + "inf";
    } else if (word == "IND" || word == "QNAN" || word == "SNAN") {
      text = "nan";
    }
  }
}

/// Rewrites a typeset number in plain ASCII. It replaces Unicode minus signs, spaces and full-width
/// digits, and removes thousands marks.
inline std::string normalize_number(std::string_view text, const CsvDialect& dialect) {
  constexpr std::pair<std::string_view, std::string_view> replacements[] = {
      {"\xE2\x88\x92", "-"}, {"\xC2\xA0", " "}, {"\xE2\x80\xAF", " "},      {"\xE2\x80\x89", " "},
      {"\xE2\x80\x99", "'"}, {"\t", " "},       {utf8_byte_order_mark, ""}, {"\xE2\x80\x8B", ""}};
  std::string plain;
  while (!text.empty()) {
    // The full-width forms of East Asian keyboards are in the order of ASCII, from U+FF01.
    if (text.size() >= 3 && text.starts_with("\xEF\xBC")) {
      plain += static_cast<char>(' ' + (text[2] & 0x3F));
      text.remove_prefix(3);
      continue;
    }
    const auto* const found = std::ranges::find_if(
        replacements, [&](const auto& entry) { return text.starts_with(entry.first); });
    const bool replaced = found != std::end(replacements);
    plain += replaced ? found->second : text.substr(0, 1);
    text.remove_prefix(replaced ? found->first.size() : 1);
  }
  plain.erase(0, plain.find_first_not_of(' '));
  plain.erase(plain.find_last_not_of(' ') + 1);
  if (dialect.thousands != '\0') {
    remove_thousands(plain, dialect.thousands);
  }
  normalize_legacy_formats(plain, dialect.decimal);
  return plain;
}

/// Parses a field into the T at `destination`. That value is meaningful only if the result is `ok`.
template <class T>
ParseStatus parse_field(std::string_view text, const CsvDialect& dialect, void* destination) {
  const auto parse = [&](std::string_view number) {
    T value{};
    ParseStatus result{};
    if constexpr (std::same_as<T, bool>) {
      result = parse_bool(number, dialect.decimal, value);
    } else if constexpr (std::integral<T>) {
      result = parse_integer(number, dialect.decimal, value);
    } else if constexpr (ComplexNumber<T>) {
      result = parse_complex(number, dialect.decimal, value);
    } else {
      result = parse_real(number, dialect.decimal, value);
    }
    std::memcpy(destination, &value, sizeof value);
    return result;
  };
  const ParseStatus result = parse(text);
  return result == ParseStatus::not_a_number ? parse(normalize_number(text, dialect)) : result;
}

/// Describes the element type to the reader. With the type erased, the reader is compiled only
/// once.
struct CsvFieldParser {
  DType dtype;
  ParseStatus (*parse)(std::string_view text, const CsvDialect& dialect, void* destination);

  /// Whether the text is a number, even one that the type cannot hold.
  [[nodiscard]] bool is_number(std::string_view text, const CsvDialect& dialect) const {
    std::complex<double> ignored;
    return parse(text, dialect, &ignored) != ParseStatus::not_a_number;
  }
};

}  // namespace ndfuse::detail
