// Writes one floating-point number in decimal, whatever the locale, and splits it into its parts.
#pragma once

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

#include <ndfuse/core/text.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// No double has more digits than this after the point.
inline constexpr int max_precision = 1074;

/// Appends as many copies of `fill` as it takes to bring `size` up to `width`.
NDFUSE_COLD inline void append_padding(std::string& text, std::size_t size, std::size_t width,
                                       char fill = ' ') {
  for (; size < width; ++size) {
    append_string(text, {&fill, 1});
  }
}

/// The text of a number in three parts: -12.5e+03 is "-12", "5" and "+03".
class Decimal {
 public:
  Decimal() = default;
  Decimal(const Decimal&) = delete;
  Decimal& operator=(const Decimal&) = delete;
  ~Decimal() = default;

  /// Writes exactly `precision` digits after the point.
  template <class T>
  NDFUSE_COLD void write(T value, std::chars_format notation, int precision) {
    split(std::to_chars(text_, text_ + sizeof text_, value, notation, precision).ptr);
  }

  /// Writes the fewest digits that read back as `value`. If more than `precision` of them follow
  /// the point, it rounds them and drops trailing zeros.
  template <class T>
  NDFUSE_COLD void write_shortest(T value, std::chars_format notation, int precision) {
    split(std::to_chars(text_, text_ + sizeof text_, value, notation).ptr);
    if (fraction.size() > static_cast<std::size_t>(precision)) {
      write(value, notation, precision);
      while (!fraction.empty() && fraction.back() == '0') {
        fraction.remove_suffix(1);
      }
    }
  }

  // These two read the text, because -ffast-math makes std::isfinite always true and compares
  // subnormal numbers as zero.
  [[nodiscard]] bool is_finite() const { return whole.back() <= '9'; }
  [[nodiscard]] bool is_zero() const {
    return whole.back() == '0' && whole.size() == (is_negative() ? 2U : 1U) && fraction.empty();
  }

  [[nodiscard]] bool is_negative() const { return whole.front() == '-'; }

  /// Appends the number as printf spells it, with a point only if digits follow.
  NDFUSE_COLD void append_to(std::string& text) const {
    append_string(text, whole);
    append_string(text, {".", fraction.empty() ? 0U : 1U});
    append_string(text, fraction);
    append_string(text, {"e", exponent.empty() ? 0U : 1U});
    append_string(text, exponent);
  }

  std::string_view whole;  ///< It may also be "nan", "inf" or "-inf".
  std::string_view fraction;
  std::string_view exponent;  ///< It is empty in positional notation.

 private:
  NDFUSE_COLD void split(const char* end) {
    const char* next = text_;
    const auto take_until_mark = [&] {
      const char* const begin = next;
      while (next != end && *next != '.' && *next != 'e') {
        ++next;
      }
      return std::string_view(begin, static_cast<std::size_t>(next - begin));
    };
    whole = take_until_mark();
    next += next != end && *next == '.' ? 1 : 0;
    fraction = take_until_mark();
    next += next != end ? 1 : 0;
    exponent = take_until_mark();
    // A NaN may come with a sign and a payload, as in "-nan(ind)".
    if (text_[is_negative() ? 1 : 0] == 'n') {
      whole = "nan";
    }
  }

  char text_[320 + max_precision];  // The largest double has 309 digits before the point.
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
