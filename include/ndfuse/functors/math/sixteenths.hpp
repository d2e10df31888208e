// Tables of 16 entries, which fit in registers, and so can be looked up by a whole batch at once.
#pragma once

#include <limits>

#include <ndfuse/functors/contraction.hpp>
#include <ndfuse/functors/double_word.hpp>

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// A constant, given as the sum of two doubles, as the sum of two T.
template <std::floating_point T>
constexpr DoubleWord<T> constant_in(DoubleWord<double> value) {
  const auto high = static_cast<T>(value.high);
  return {high, static_cast<T>(value.high - high + value.low)};
}

// 2^(k / 16), for k from 0 to 15.
inline constexpr DoubleWord<double> sixteenths_of_octave[] = {
    {0x1.0000000000000p+0, 0},
    {0x1.0b5586cf9890fp+0, 0x1.8a62e4adc610bp-54},
    {0x1.172b83c7d517bp+0, -0x1.19041b9d78a76p-55},
    {0x1.2387a6e756238p+0, 0x1.9b07eb6c70573p-54},
    {0x1.306fe0a31b715p+0, 0x1.6f46ad23182e4p-55},
    {0x1.3dea64c123422p+0, 0x1.ada0911f09ebcp-55},
    {0x1.4bfdad5362a27p+0, 0x1.d4397afec42e2p-56},
    {0x1.5ab07dd485429p+0, 0x1.6324c054647adp-54},
    {0x1.6a09e667f3bcdp+0, -0x1.bdd3413b26456p-54},
    {0x1.7a11473eb0187p+0, -0x1.41577ee04992fp-55},
    {0x1.8ace5422aa0dbp+0, 0x1.6e9f156864b27p-54},
    {0x1.9c49182a3f090p+0, 0x1.c7c46b071f2bep-56},
    {0x1.ae89f995ad3adp+0, 0x1.7a1cd345dcc81p-54},
    {0x1.c199bdd85529cp+0, 0x1.11065895048ddp-55},
    {0x1.d5818dcfba487p+0, 0x1.2ed02d75b3707p-55},
    {0x1.ea4afa2a490dap+0, -0x1.e9c23179c2893p-54}};

// The same in type T, with a table for each word.
template <std::floating_point T>
struct SixteenthPowers {
  constexpr SixteenthPowers() {
    for (int k = 0; k < 16; ++k) {
      high[k] = constant_in<T>(sixteenths_of_octave[k]).high;
      low[k] = constant_in<T>(sixteenths_of_octave[k]).low;
    }
  }

  alignas(64) T high[16] = {};
  T low[16] = {};
};

template <std::floating_point T>
inline constexpr SixteenthPowers<T> sixteenth_powers{};

// Rounds a small number to a multiple of 1/16, whose numerator modulo 16 picks an entry of a table.
template <Simd V>
class Sixteenths {
 public:
  using T = typename V::value_type;

  // The sum's ULP is 1/16, which leaves the numerator in its lowest bits.
  explicit Sixteenths(V x) : sum_(rounded(x + V(offset))) {}

  Sixteenths(V x, V factor) : sum_(rounded(fma(x, factor, V(offset)))) {}

  [[nodiscard]] V value() const { return sum_ - V(offset); }

  [[nodiscard]] V entry_of(const T* table) const {
    using Index = signed_t<sizeof(T)>;
    const auto index = bitwise_cast<Index>(sum_);
#if defined(__AVX512F__) && !defined(__CUDACC__)
    if constexpr (sizeof(V) == 64 && sizeof(T) == 4) {
      return _mm512_maskz_permutexvar_ps(0xFFFF, index, V::load_unaligned(table));
    } else if constexpr (sizeof(V) == 64) {
      return _mm512_permutex2var_pd(V::load_unaligned(table), index, V::load_unaligned(table + 8));
    }
#endif
#if defined(__AVX2__) && !defined(__CUDACC__)
    if constexpr (sizeof(V) == 32 && sizeof(T) == 4) {
      return _mm256_blendv_ps(_mm256_permutevar8x32_ps(V::load_unaligned(table), index),
                              _mm256_permutevar8x32_ps(V::load_unaligned(table + 8), index),
                              bitwise_cast<T>(index << 28));
    }
#endif
    return V::gather(table, index & Index{15});
  }

 private:
  static constexpr T offset = 3 * power_of_two<T>(std::numeric_limits<T>::digits - 6);

  V sum_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
