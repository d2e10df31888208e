// Divides batches of integers by one number. No SIMD instruction divides integers, so this
// multiplies by the reciprocal, as a fixed-point number with just enough digits to give the exact
// whole part (Granlund and Montgomery, 1994). For bytes, n / 7 is n * 293 >> 11.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <utility>

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/functors/wide_product.hpp>

#if !defined(__CUDACC__)

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The upper word of the product of each unsigned lane and a number.
template <class V>
V multiply_high(V x, typename V::value_type factor) {
  using T = typename V::value_type;
  if constexpr (sizeof(T) == 8) {
    // Long multiplication, with digits of 32 bits.
    const V low(factor);
    const V high(factor >> 32U);
    const V first = math::wide_product(x >> 32, low) + (math::wide_product(x, low) >> 32);
    const V second = math::wide_product(x, high) + (first & V(0xFFFF'FFFFU));
    return math::wide_product(x >> 32, high) + (first >> 32) + (second >> 32);
  } else {
    // The even lanes and the odd ones are each multiplied in lanes twice as wide.
    using Wide = unsigned_t<2 * sizeof(T)>;
    constexpr int bits = 8 * sizeof(T);
    const auto pairs = xsimd::bitwise_cast<Wide>(x);
    const Batch<Wide> by(Wide{factor});
    const Batch<Wide> upper(static_cast<Wide>(~Wide{largest<T>}));
    return xsimd::bitwise_cast<T>((math::wide_product(pairs, by) >> bits) |
                                  (math::wide_product(pairs >> bits, by) & upper));
  }
}

// Its results are those of math::FlooredDivision, for a divisor of 0 or -1 too.
template <std::integral T>
class Divisor {
 public:
  using V = Batch<T>;

  explicit Divisor(T divisor)
      : divisor_(static_cast<Bits>(divisor)),
        negates_(std::cmp_less(divisor, 0) ? largest<Bits> : Bits{0}),
        keeps_(divisor == 0 ? Bits{0} : largest<Bits>) {
    const auto size = larger(static_cast<Bits>((divisor_ ^ negates_) - negates_), Bits{1});
    const auto shift = static_cast<int>(std::bit_width(static_cast<Bits>(size - 1)));
    first_shift_ = smaller(shift, 1);
    second_shift_ = shift - first_shift_;
    // The reciprocal is 2^(bits + shift) / size, rounded up. Its leading 1 does not fit a lane.
    const auto power = static_cast<Bits>(shift == bits ? Bits{0} : Bits{1} << shift);
    reciprocal_ = static_cast<Bits>(fraction(static_cast<Bits>(power - size), size) + 1);
  }

  // A negative n has the quotient ~(~n / d), in which ~n is not negative.
  [[nodiscard]] V quotient(V x) const {
    auto number = xsimd::bitwise_cast<Bits>(x);
    Words negative(Bits{0});
    if constexpr (std::is_signed_v<T>) {
      // For a negative divisor, both numbers change sign. The lowest integer keeps its bits, which
      // are then right as an unsigned number.
      const Words flipped = number ^ Words(negates_);
      number = flipped - Words(negates_);
      negative = xsimd::bitwise_cast<Bits>(xsimd::bitwise_cast<T>(number & flipped) >> (bits - 1));
      number ^= negative;
    }
    const Words high = multiply_high(number, reciprocal_);
    const Words whole = (high + ((number - high) >> first_shift_)) >> second_shift_;
    return xsimd::bitwise_cast<T>((whole ^ negative) & Words(keeps_));
  }

  [[nodiscard]] V remainder(V x) const {
    const Words taken = xsimd::bitwise_cast<Bits>(quotient(x)) * Words(divisor_);
    return xsimd::bitwise_cast<T>((xsimd::bitwise_cast<Bits>(x) - taken) & Words(keeps_));
  }

 private:
  using Bits = unsigned_t<sizeof(T)>;
  using Words = Batch<Bits>;

  static constexpr int bits = 8 * sizeof(T);

  // The first `bits` binary digits of a fraction that is below 1.
  static Bits fraction(Bits above, Bits below) {
    if constexpr (bits < 64) {
      return static_cast<Bits>((std::uint64_t{above} << bits) / below);
    } else {
      if (below >> 32U == 0) {
        const Bits rest = (above << 32U) % below;
        return (above << 32U) / below << 32U | (rest << 32U) / below;
      }
      Bits digits = 0;
      for (int digit = 0; digit < bits; ++digit) {
        const bool fits = above >= below - above;
        above += above - (fits ? below : 0);
        digits += digits + Bits{fits};
      }
      return digits;
    }
  }

  Bits divisor_;
  Bits negates_;  // All ones if the divisor is negative.
  Bits keeps_;    // All ones unless it is 0.
  Bits reciprocal_;
  int first_shift_;
  int second_shift_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#endif
