// Turns numbers into text by the rules of NumPy's `str`. A format first looks at all the elements
// that are shown, so that their points line up.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ostream>
#include <string>
#include <type_traits>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/common/decimal.hpp>
#include <ndfuse/io/print/digits.hpp>
#include <ndfuse/io/print/shown_elements.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// It copies bytes, because the element may be a `long long` where T is `long`.
template <class T>
T element_at(const std::byte* address) {
  T value;
  std::memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
}

NDFUSE_COLD inline std::size_t max_text_width(const ShownElements& elements,
                                              const ElementFormat& format) {
  std::size_t width = 0;
  for (index_t number = 0; number < elements.count; ++number) {
    std::string word;
    format.append(word, elements[number]);
    width = larger(width, count_characters(word));
  }
  return width;
}

template <class T>
class IntegerFormat final : public ElementFormat {
 public:
  NDFUSE_COLD void append(std::string& text, const std::byte* element) const override {
    const T value = element_at<T>(element);
    if constexpr (std::is_same_v<T, bool>) {
      append_string(text, value ? "True" : "False");
    } else {
      append_text(text, value);
    }
  }
};

/// What a stream's precision and flags ask of floating-point numbers.
struct FloatStyle {
  NDFUSE_COLD explicit FloatStyle(const std::ostream& stream) {
    if (stream.precision() >= 0) {
      precision = static_cast<int>(smaller<std::streamsize>(stream.precision(), max_precision));
    }
    const auto field = stream.flags() & std::ios_base::floatfield;
    is_exact = field == std::ios_base::fixed || field == std::ios_base::scientific;
    if (field == std::ios_base::scientific) {
      notation = std::chars_format::scientific;
    }
  }

  /// Whether the stream names a notation. Then every number has it, with exactly `precision` digits
  /// after the point. Otherwise the numbers decide the notation, and `precision` is only a limit.
  bool is_exact = false;
  int precision = 6;
  std::chars_format notation = std::chars_format::fixed;
};

/// Whether a real number is a whole element, or a part of a complex one.
enum class NumberPart : std::uint8_t { whole, real, imaginary };

template <class T>
class RealFormat final : public ElementFormat {
 public:
  NDFUSE_COLD RealFormat(const ShownElements& elements, FloatStyle style, NumberPart part)
      : style_(style), part_(part), is_scalar_(elements.shape.rank() == 0) {
    if (style.is_exact) {
      return;
    }
    if (needs_scientific(elements)) {
      style_.notation = std::chars_format::scientific;
    }
    Decimal decimal;
    for (index_t number = 0; number < elements.count; ++number) {
      decimal.write_shortest(shortest_at(elements[number]), style_.notation, style_.precision);
      fraction_width_ = larger(fraction_width_, decimal.fraction.size());
      exponent_width_ = larger(exponent_width_, decimal.exponent.size());
    }
  }

  NDFUSE_COLD void append(std::string& text, const std::byte* element) const override {
    Decimal decimal;
    write_digits(decimal, element);
    if (part_ == NumberPart::imaginary && !decimal.is_negative()) {
      append_string(text, "+");
    }
    const bool is_positional = decimal.is_finite() && decimal.exponent.empty() && !style_.is_exact;
    if (style_.is_exact || is_scalar_ || !decimal.is_finite()) {
      decimal.append_to(text);
      // A number on its own is written as Python writes it: "1.0", "1e+16" and "(1+2j)".
      if (is_positional && decimal.fraction.empty() && part_ == NumberPart::whole) {
        append_string(text, ".0");
      }
    } else {
      append_in_column(text, decimal);
    }
    if (part_ == NumberPart::imaginary) {
      append_string(text, "j");
    }
    if (is_positional) {
      append_padding(text, decimal.fraction.size(), fraction_width_);
    }
  }

 private:
  using Real = compute_t<T>;

  [[nodiscard]] T value_at(const std::byte* element) const {
    return element_at<T>(part_ == NumberPart::imaginary ? element + sizeof(T) : element);
  }

  [[nodiscard]] Real shortest_at(const std::byte* element) const {
    return shortest_equivalent(value_at(element));
  }

  /// From this magnitude on, positional notation would show digits that T does not hold.
  [[nodiscard]] double positional_limit() const {
    if constexpr (std::is_same_v<T, double>) {
      return is_scalar_ ? 1e16 : 1e8;
    } else {
      return Half<T> ? 1e3 : 1e6;
    }
  }

  [[nodiscard]] NDFUSE_COLD bool needs_scientific(const ShownElements& elements) const {
    Real least = largest<Real>;
    Real greatest = 0;
    Decimal decimal;
    for (index_t number = 0; number < elements.count; ++number) {
      const Real value = shortest_at(elements[number]);
      decimal.write_shortest(value, std::chars_format::scientific, max_precision);
      if (decimal.is_finite() && !decimal.is_zero()) {
        const Real magnitude = value < 0 ? -value : value;
        least = smaller(least, magnitude);
        greatest = larger(greatest, magnitude);
      }
    }
    // NumPy compares a scalar as a double, and the elements of an array in their own type.
    const bool is_tiny = is_scalar_ ? static_cast<double>(least) < 1e-4 : least < Real(1e-4);
    return static_cast<double>(greatest) >= positional_limit() || is_tiny ||
           (!is_scalar_ && greatest / least > 1000);
  }

  NDFUSE_COLD void write_digits(Decimal& decimal, const std::byte* element) const {
    if (style_.is_exact) {
      decimal.write(static_cast<Real>(value_at(element)), style_.notation, style_.precision);
      return;
    }
    const Real value = shortest_at(element);
    decimal.write_shortest(value, style_.notation, style_.precision);
    // A short mantissa is filled out with its true digits, which need not be zeros.
    if (!decimal.exponent.empty() && decimal.fraction.size() < fraction_width_) {
      decimal.write(value, style_.notation, static_cast<int>(fraction_width_));
    }
  }

  /// Within an array, every finite number has a point, and all exponents are of one width.
  NDFUSE_COLD void append_in_column(std::string& text, const Decimal& decimal) const {
    append_string(text, decimal.whole);
    append_string(text, ".");
    append_string(text, decimal.fraction);
    if (!decimal.exponent.empty()) {
      append_string(text, decimal.exponent[0] == '-' ? "e-" : "e+");
      append_padding(text, decimal.exponent.size(), exponent_width_, '0');
      append_string(text, {decimal.exponent.data() + 1, decimal.exponent.size() - 1});
    }
  }

  FloatStyle style_;
  NumberPart part_;
  bool is_scalar_;
  std::size_t fraction_width_ = 0;
  std::size_t exponent_width_ = 0;
};

/// The real parts line up among themselves, and so do the imaginary ones.
class ComplexFormat final : public ElementFormat {
 public:
  NDFUSE_COLD ComplexFormat(const ShownElements& elements, const ElementFormat& real,
                            const ElementFormat& imaginary, bool is_exact)
      : real_(real),
        imaginary_(imaginary),
        imaginary_width_(max_text_width(elements, imaginary)),
        is_scalar_(elements.shape.rank() == 0),
        is_exact_(is_exact) {}

  NDFUSE_COLD void append(std::string& text, const std::byte* element) const override {
    std::string real;
    std::string imaginary;
    real_.append(real, element);
    imaginary_.append(imaginary, element);
    // Python leaves out a real part of 0, as in "2j".
    if (is_scalar_ && !is_exact_ && real == "0") {
      append_string(text, imaginary.c_str() + (imaginary[0] == '+' ? 1 : 0));
      return;
    }
    append_string(text, is_scalar_ ? "(" : "");
    append_string(text, real);
    append_padding(text, imaginary.size(), imaginary_width_);
    append_string(text, imaginary);
    append_string(text, is_scalar_ ? ")" : "");
  }

 private:
  const ElementFormat& real_;
  const ElementFormat& imaginary_;
  std::size_t imaginary_width_;
  bool is_scalar_;
  bool is_exact_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
