// Turns the elements that are shown into words of one width, by the rules of NumPy's `str`.
#pragma once

#include <charconv>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/common/decimal.hpp>

namespace ndfuse::detail {

using Words = std::vector<std::string>;

/// How floating numbers are written.
struct FloatStyle {
  /// Digits after the point: exactly so many in a given notation, and otherwise at most so many.
  std::size_t precision;
  /// Fixed or scientific. Without one, the numbers decide.
  std::optional<std::chars_format> notation;
};

inline void align_right(Words& words, std::size_t width = 0) {
  for (const std::string& word : words) {
    width = larger(width, word.size());
  }
  for (std::string& word : words) {
    word.insert(0, width - word.size(), ' ');
  }
}

/// Positional notation would show false digits past those that `Precise` can be relied on for.
template <class Precise>
constexpr double positional_limit(double limit_for_double) {
  if constexpr (Half<Precise>) {
    return 1e3;
  } else {
    return sizeof(Precise) == sizeof(float) ? 1e6 : limit_for_double;
  }
}

template <class T>
bool needs_scientific(std::span<const T> values, double limit) {
  T least = largest<T>;
  T greatest = 0;
  for (const T value : values) {
    const Decimal decimal = to_decimal(value, std::chars_format::scientific);
    if (decimal.is_finite() && !decimal.is_zero()) {
      const T magnitude = value < 0 ? -value : value;
      least = smaller(least, magnitude);
      greatest = larger(greatest, magnitude);
    }
  }
  return greatest >= limit || least < static_cast<T>(1e-4) || greatest / least > 1000;
}

/// A number as printf writes it with %f or %e.
template <class T>
std::string word_in_notation(T element, std::chars_format notation, std::size_t precision) {
  const Decimal decimal =
      to_decimal(static_cast<compute_t<T>>(element), notation, static_cast<int>(precision));
  return decimal.whole + (decimal.fraction.empty() ? "" : ".") + decimal.fraction +
         (decimal.exponent.empty() ? "" : "e") + decimal.exponent;
}

/// Words whose points line up once they are aligned to the right.
template <class Precise>
Words floating_words(std::span<const Precise> elements, FloatStyle style) {
  using T = compute_t<Precise>;
  const std::size_t precision = style.precision;
  Words words;
  if (style.notation) {
    for (const Precise element : elements) {
      words.push_back(word_in_notation(element, *style.notation, precision));
    }
    return words;
  }
  std::vector<T> values;
  for (const Precise element : elements) {
    values.push_back(shortest_equivalent(element));
  }
  const bool scientific = needs_scientific<T>(values, positional_limit<Precise>(1e8));
  const auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  std::size_t fraction_width = 0;
  std::size_t exponent_width = 0;
  for (const T value : values) {
    const Decimal decimal = shortest_decimal(value, notation, precision);
    fraction_width = larger(fraction_width, decimal.fraction.size());
    exponent_width = larger(exponent_width, decimal.exponent.size());
  }
  for (const T value : values) {
    Decimal decimal = shortest_decimal(value, notation, precision);
    if (!decimal.is_finite()) {
      words.push_back(decimal.whole);
    } else if (scientific) {
      // A short mantissa is filled out with its true digits, which need not be zeros.
      if (decimal.fraction.size() < fraction_width) {
        decimal = to_decimal(value, notation, static_cast<int>(fraction_width));
      }
      decimal.exponent.insert(1, exponent_width - decimal.exponent.size(), '0');
      words.push_back(decimal.whole + '.' + decimal.fraction + 'e' + decimal.exponent);
    } else {
      decimal.fraction.resize(fraction_width, ' ');
      words.push_back(decimal.whole + '.' + decimal.fraction);
    }
  }
  return words;
}

/// A number on its own is written as Python writes it: "1.0", "1e+16".
template <class T>
std::string floating_scalar_word(T element, FloatStyle style) {
  const std::size_t precision = style.precision;
  if (style.notation) {
    return word_in_notation(element, *style.notation, precision);
  }
  const auto value = shortest_equivalent(element);
  Decimal decimal = shortest_decimal(value, std::chars_format::scientific, precision);
  if (!decimal.is_finite()) {
    return decimal.whole;
  }
  const auto magnitude = static_cast<double>(value < 0 ? -value : value);
  if (decimal.is_zero() || (magnitude >= 1e-4 && magnitude < positional_limit<T>(1e16))) {
    decimal = shortest_decimal(value, std::chars_format::fixed, precision);
    return decimal.whole + '.' + (decimal.fraction.empty() ? "0" : decimal.fraction);
  }
  return decimal.whole + (decimal.fraction.empty() ? "" : ".") + decimal.fraction + 'e' +
         decimal.exponent;
}

/// Python leaves the ".0" off the parts of a complex number, and a real part of 0 out: "(1+2j)",
/// "2j".
template <class T>
std::string complex_scalar_word(std::complex<T> value, FloatStyle style) {
  const auto part = [=](T number) {
    const std::string word = floating_scalar_word(number, style);
    return !style.notation && word.ends_with(".0") ? word.substr(0, word.size() - 2) : word;
  };
  const std::string real = part(value.real());
  const std::string imaginary = part(value.imag()) + 'j';
  return real == "0" && !style.notation
             ? imaginary
             : '(' + real + (imaginary[0] == '-' ? "" : "+") + imaginary + ')';
}

/// The real parts line up among themselves, and so do the imaginary ones.
template <class T>
Words complex_words(std::span<const std::complex<T>> values, FloatStyle style) {
  std::vector<T> reals;
  std::vector<T> imaginaries;
  for (const std::complex<T> value : values) {
    reals.push_back(value.real());
    imaginaries.push_back(value.imag());
  }
  Words tails = floating_words<T>(imaginaries, style);
  for (std::string& tail : tails) {
    tail.insert(tail.find_last_not_of(' ') + 1, 1, 'j');
    tail.insert(0, tail[0] == '-' ? 0 : 1, '+');
  }
  align_right(tails);
  Words words = floating_words<T>(reals, style);
  for (std::size_t index = 0; index < words.size(); ++index) {
    words[index] += tails[index];
  }
  return words;
}

/// The text of an array of rank 0.
template <class T>
std::string scalar_word(T value, [[maybe_unused]] FloatStyle style) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "True" : "False";
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (ComplexNumber<T>) {
    return complex_scalar_word(value, style);
  } else {
    return floating_scalar_word(value, style);
  }
}

/// The text of each element of an array of rank 1 or more.
template <class T>
Words element_words(std::span<const T> values, FloatStyle style) {
  Words words;
  if constexpr (Floating<T>) {
    words = floating_words(values, style);
  } else if constexpr (ComplexNumber<T>) {
    words = complex_words(values, style);
  } else {
    for (const T value : values) {
      words.push_back(scalar_word(value, style));
    }
  }
  // "True" leaves room for "False" even where there is none.
  align_right(words, std::is_same_v<T, bool> ? 5 : 0);
  return words;
}

}  // namespace ndfuse::detail
