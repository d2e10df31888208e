// The decimal digits of one floating-point number, independent of the locale.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/core/dtype.hpp>

namespace ndfuse::detail {

/// A number's text in three parts: -12.5e+03 is "-12", "5" and "+03".
struct Decimal {
  std::string whole;  ///< Or "nan", "inf" or "-inf".
  std::string fraction;
  std::string exponent;  ///< Empty in positional notation.

  // These two read the text, as -ffast-math makes std::isfinite a constant and subnormals zero.
  [[nodiscard]] bool is_finite() const { return whole.back() <= '9'; }
  [[nodiscard]] bool is_zero() const { return (whole == "0" || whole == "-0") && fraction.empty(); }
};

/// The most digits after the point that are written. No double has more.
inline constexpr std::size_t unlimited_precision = 1074;

/// Passes `options` to `std::to_chars`.
template <class T, class... Options>
Decimal to_decimal(T value, Options... options) {
  // The largest double has 309 digits before the point.
  std::array<char, 320 + unlimited_precision> buffer;
  const char* const end =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, options...).ptr;
  std::string_view text(buffer.data(), static_cast<std::size_t>(end - buffer.data()));
  Decimal decimal;
  if (text.find("nan") != std::string_view::npos) {
    decimal.whole = "nan";
    return decimal;
  }
  if (const std::size_t mark = text.find('e'); mark != std::string_view::npos) {
    decimal.exponent = text.substr(mark + 1);
    text = text.substr(0, mark);
  }
  if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    decimal.fraction = text.substr(point + 1);
    text = text.substr(0, point);
  }
  decimal.whole = text;
  return decimal;
}

/// The fewest digits that read back as `value`, rounded if over `precision` follow the point.
template <class T>
Decimal shortest_decimal(T value, std::chars_format notation, std::size_t precision) {
  Decimal decimal = to_decimal(value, notation);
  if (decimal.fraction.size() > precision) {
    decimal = to_decimal(value, notation, static_cast<int>(precision));
    decimal.fraction.erase(decimal.fraction.find_last_not_of('0') + 1);
  }
  return decimal;
}

/// For a 16-bit value, the float with the fewest digits that rounds to it.
template <class T>
compute_t<T> shortest_equivalent(T value) {
  const compute_t<T> exact = value;
  for (int digits = 0; Half<T> && digits < std::numeric_limits<T>::max_digits10; ++digits) {
    std::array<char, 32> text{};
    const auto format = std::chars_format::scientific;
    const char* const end =
        std::to_chars(text.data(), text.data() + text.size(), exact, format, digits).ptr;
    compute_t<T> shorter = exact;
    std::from_chars(text.data(), end, shorter);
    if (static_cast<T>(shorter) == value) {
      return shorter;
    }
  }
  return exact;
}

}  // namespace ndfuse::detail
