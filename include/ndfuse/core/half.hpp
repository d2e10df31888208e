// The 16-bit floating types. They only store numbers: arithmetic on them is done in float.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ndfuse/core/config.hpp>

namespace ndfuse {
namespace detail::sealed {

// A sign, 15 - Fraction bits of exponent, and Fraction bits of fraction. The conversions have no
// branches, so that a loop of them vectorises.
template <int Fraction>
class ShortFloat {
 public:
  ShortFloat() = default;

  /// Rounds to the nearest value, and a tie to the even one.
  template <class S>
    requires std::is_arithmetic_v<S>
  NDFUSE_FN constexpr ShortFloat(S value) : bits_(narrow(to_float(value))) {}

  template <int Other>
    requires(Other != Fraction)
  NDFUSE_FN constexpr explicit ShortFloat(ShortFloat<Other> other)
      : ShortFloat(static_cast<float>(other)) {}

  NDFUSE_FN constexpr operator float() const {
    const std::uint32_t size = bits_ & 0x7FFFU;
    std::uint32_t wide = size << dropped;
    if constexpr (bias_gap != 0) {
      const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(int(size)) * 0x1p-24F);
      wide += size >= infinite ? 2 * bias_gap : bias_gap;
      wide = size < (1U << Fraction) ? subnormal : wide;
    }
    return std::bit_cast<float>(wide | (bits_ & 0x8000U) << 16U);
  }

  NDFUSE_FN constexpr ShortFloat operator-() const { return from_bits(bits_ ^ 0x8000U); }
  NDFUSE_FN constexpr ShortFloat& operator+=(float other) { return *this = *this + other; }
  NDFUSE_FN constexpr ShortFloat& operator-=(float other) { return *this = *this - other; }
  NDFUSE_FN constexpr ShortFloat& operator*=(float other) { return *this = *this * other; }
  NDFUSE_FN constexpr ShortFloat& operator/=(float other) { return *this = *this / other; }

 private:
  friend class std::numeric_limits<ShortFloat>;

  static constexpr unsigned dropped = 23 - Fraction;
  static constexpr std::uint32_t bias = (1U << (14 - Fraction)) - 1;
  static constexpr std::uint32_t bias_gap = (127 - bias) << 23U;
  static constexpr std::uint32_t infinite = (2 * bias + 1) << Fraction;
  static constexpr std::uint32_t not_a_number = infinite | 1U << (Fraction - 1);

  NDFUSE_FN static constexpr ShortFloat from_bits(std::uint32_t bits) {
    return std::bit_cast<ShortFloat>(static_cast<std::uint16_t>(bits));
  }

  // Converts to float before the rounding to 16 bits. Rounding to nearest twice could turn a value
  // that is just off a 16-bit tie into an exact tie. So a wider number is "rounded to odd": it is
  // truncated, and the last bit is set if anything was lost. It keeps 13 bits, which is two more
  // than a float16 has, and so few that even a subnormal float holds them.
  template <class S>
  NDFUSE_FN static constexpr float to_float(S value) {
    if constexpr (std::same_as<S, float> || sizeof(S) <= 2) {
      return static_cast<float>(value);
    } else {
      if constexpr (std::integral<S> && sizeof(S) == 8) {
        // A large 64-bit integer does not fit a double either, so it is first rounded to odd too.
        const auto nearest = static_cast<float>(value);
        if (nearest >= 0x1p52F || nearest <= -0x1p52F) {
          value = (value & ~S{0x7FF}) | ((value & 0x7FF) != 0 ? 0x800 : 0);
          return to_float(static_cast<double>(value));
        }
      }
      constexpr std::uint64_t lost = (std::uint64_t{1} << (53 - 13)) - 1;
      const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
      return static_cast<float>(std::bit_cast<double>((bits | ((bits & lost) + lost)) & ~lost));
    }
  }

  NDFUSE_FN static constexpr std::uint16_t narrow(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = bits & 0x7FFF'FFFFU;
    const std::uint32_t odd = size >> dropped & 1U;
    std::uint32_t rounded = (size - bias_gap + (1U << (dropped - 1)) - 1 + odd) >> dropped;
    if constexpr (bias_gap != 0) {
      // One ULP of 0.5f equals the spacing of float16's subnormal numbers, so adding 0.5 rounds the
      // value and leaves the result in the low bits.
      const std::uint32_t subnormal =
          std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FFU;
      rounded = rounded < infinite ? rounded : infinite;
      rounded = size < bias_gap + (1U << 23U) ? subnormal : rounded;
    }
    rounded = size > 0x7F80'0000U ? not_a_number : rounded;
    return static_cast<std::uint16_t>(rounded | (bits >> 16U & 0x8000U));
  }

  std::uint16_t bits_;
};

}  // namespace detail::sealed

/// IEEE 754 binary16. It converts implicitly from any number and to `float`.
using float16 = detail::sealed::ShortFloat<10>;

/// The upper half of a `float`: the same range, with 8 significant bits.
using bfloat16 = detail::sealed::ShortFloat<7>;

}  // namespace ndfuse

template <int Fraction>
class std::numeric_limits<ndfuse::detail::sealed::ShortFloat<Fraction>> {
  using T = ndfuse::detail::sealed::ShortFloat<Fraction>;

 public:
  static constexpr bool is_specialized = true;
  static constexpr bool is_signed = true;
  static constexpr bool is_integer = false;
  static constexpr bool is_exact = false;
  static constexpr bool is_bounded = true;
  static constexpr bool has_infinity = true;
  static constexpr bool has_quiet_NaN = true;  // NOLINT(readability-identifier-naming)
  static constexpr bool is_iec559 = Fraction == 10;
  static constexpr bool is_modulo = false;
  static constexpr std::float_round_style round_style = std::round_to_nearest;
  static constexpr int radix = 2;
  static constexpr int digits = Fraction + 1;
  static constexpr int digits10 = Fraction * 3 / 10;
  static constexpr int max_digits10 = 2 + digits * 3 / 10;
  static constexpr int min_exponent = 2 - int{T::bias};
  static constexpr int max_exponent = 1 + int{T::bias};
  static constexpr int min_exponent10 = (min_exponent - 1) * 3 / 10;
  static constexpr int max_exponent10 = max_exponent * 3 / 10;

  static constexpr T(min)() { return T::from_bits(1U << Fraction); }
  static constexpr T(max)() { return T::from_bits(T::infinite - 1); }
  static constexpr T lowest() { return -(max)(); }
  static constexpr T epsilon() { return T::from_bits((T::bias - Fraction) << Fraction); }
  static constexpr T round_error() { return 0.5F; }
  static constexpr T denorm_min() { return T::from_bits(1); }
  static constexpr T infinity() { return T::from_bits(T::infinite); }
  // NOLINTNEXTLINE(readability-identifier-naming)
  static constexpr T quiet_NaN() { return T::from_bits(T::not_a_number); }
};
