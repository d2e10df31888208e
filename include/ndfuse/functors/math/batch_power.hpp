// pow for batches of floats and of doubles, as exp(y log(x)).
//
// The product multiplies the logarithm's error by y, so every step carries some ten bits more than
// the type has, in a second word. Only the last addition rounds by much, which makes the result
// exact whenever it can be represented, as in 10^3. Each function has a table of 16 entries.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/functors/contraction.hpp>
#include <ndfuse/functors/math/logarithm.hpp>
#include <ndfuse/functors/math/sixteenths.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// log(16 / k), for k from 16 to 31.
inline constexpr DoubleWord<double> logs_of_sixteenths[] = {
    {0, 0},
    {-0x1.f0a30c01162a6p-5, -0x1.85f325c5bbacdp-59},
    {-0x1.e27076e2af2e6p-4, 0x1.61578001e0162p-60},
    {-0x1.5ff3070a793d4p-3, 0x1.bc60efafc6f6ep-58},
    {-0x1.c8ff7c79a9a22p-3, 0x1.4f689f8434012p-57},
    {-0x1.1675cababa60ep-2, -0x1.ce63eab883717p-61},
    {-0x1.4618bc21c5ec2p-2, -0x1.f42decdeccf1dp-56},
    {-0x1.739d7f6bbd007p-2, 0x1.8c76ceb014b04p-56},
    {-0x1.9f323ecbf984cp-2, 0x1.a92e513217f5cp-59},
    {-0x1.c8ff7c79a9a22p-2, 0x1.4f689f8434012p-56},
    {-0x1.f128f5faf06edp-2, 0x1.328df13bb38c3p-56},
    {-0x1.0be72e4252a83p-1, 0x1.259da11330801p-55},
    {-0x1.1e85f5e7040d0p-1, -0x1.ef62cd2f9f1e3p-56},
    {-0x1.307d7334f10bep-1, -0x1.fb590a1f566dap-57},
    {-0x1.41d8fe84672aep-1, -0x1.9192f30bd1806p-55},
    {-0x1.52a2d265bc5abp-1, 0x1.1883750ea4d0ap-57}};

template <std::floating_point T>
struct LogTable {
  // The high words of logarithms end so early that n log(2) + log(16 / k) is exact.
  static constexpr DoubleWord<T> shortened(DoubleWord<double> value) {
    constexpr double unit = sizeof(T) == sizeof(float) ? 0x1p-16 : 0x1p-42;
    const double kept = static_cast<double>(static_cast<std::int64_t>(value.high / unit)) * unit;
    return {static_cast<T>(kept), static_cast<T>(value.high - kept + value.low)};
  }

  constexpr LogTable() {
    for (int k = 0; k < 16; ++k) {
      high[k] = shortened(logs_of_sixteenths[k]).high;
      low[k] = shortened(logs_of_sixteenths[k]).low;
    }
  }

  alignas(64) T high[16] = {};
  T low[16] = {};
  DoubleWord<T> octave = shortened(log_of_two<double>);
};

// x^y for an x that is positive and normal. It needs FMA.
template <Simd V>
class PositivePower {
 public:
  PositivePower(V x, V y) {
    const Words logarithm = logarithm_of(x, y);
    exponent_ = rounded(y * logarithm.high);
    const V low = fma(y, logarithm.low, fms(y, logarithm.high, exponent_));
    value_ = exponential_of({exponent_, low});
  }

  // It is right in the lanes that are neither unsure nor out of range.
  [[nodiscard]] V value() const { return value_; }

  // The lanes where y is not finite, or so large that the rounding of the series would show.
  [[nodiscard]] auto unsure() const { return !(abs(scaled_cube_) < V(T{1} / 16)); }

  // The lanes whose result is surely 0 or infinite, and that result.
  [[nodiscard]] auto out_of_range() const {
    return abs(exponent_) > splat<V>(is_float_batch<V> ? 105 : 746);
  }

  [[nodiscard]] V limit() const { return select(exponent_ > V(0), V(infinity<T>), V(0)); }

 private:
  using T = typename V::value_type;

  static constexpr LogTable<T> table{};

  struct Words {
    V high;
    V low;
  };

  // The sum and its rounding error, where `a` is 0 or no smaller than `b`.
  static Words ordered_sum(V a, V b) {
    const V sum = a + b;
    return {sum, (a - sum) + b};
  }

  static V rough_reciprocal(V x) {
#if defined(__AVX512F__) && !defined(__CUDACC__)
    if constexpr (sizeof(V) == 64 && is_float_batch<V>) {
      return _mm512_maskz_rcp14_ps(0xFFFF, x);
    } else if constexpr (sizeof(V) == 64) {
      return _mm512_maskz_rcp14_pd(0xFF, x);
    }
#endif
    return V(1) / x;
  }

  // x = 2^n m, and k / 16 is near 1 / m. Then r = m k / 16 - 1 is small and exact, and
  // log(x) = n log(2) + log(16 / k) + r - r^2 / 2 + r^3 / 3 - ...
  Words logarithm_of(V x, V y) {
    using Bits = signed_t<sizeof(T)>;
    constexpr int shift = std::numeric_limits<T>::digits - 1;
    constexpr auto least_m = static_cast<T>(0.508);  // Just above 16 / 31.5.
    const auto exponent = (bitwise_cast<Bits>(x) - std::bit_cast<Bits>(least_m)) >> shift;
    const V m = bitwise_cast<T>(bitwise_cast<Bits>(x) - (exponent << shift));
    const V n = to_float(exponent);
    const Sixteenths<V> reciprocal(rough_reciprocal(m));
    const V r = fms(m, reciprocal.value(), V(1));

    const V half = r * V(-0.5);
    const V square = rounded(half * r);
    const V cube = r * r * r;
    scaled_cube_ = y * cube;
    const Words first =
        ordered_sum(fma(n, V(table.octave.high), reciprocal.entry_of(table.high)), r);
    const Words second = ordered_sum(first.high, square);
    const V errors = fma(n, V(table.octave.low), reciprocal.entry_of(table.low)) +
                     fms(half, r, square) + (first.low + second.low);
    // The odd and the even terms are summed apart, which halves the wait.
    const V tail = fnma(r, series<inverse, 4, is_float_batch<V> ? 6 : 12, 2>(r * r),
                        series<inverse, 3, is_float_batch<V> ? 7 : 11, 2>(r * r));
    return ordered_sum(second.high, fma(cube, tail, errors));
  }

  // z = (n + k / 16) log(2) + s, so exp(z) = 2^n 2^(k / 16) exp(s).
  static V exponential_of(Words z) {
    const Sixteenths<V> octaves(z.high, splat<V>(std::numbers::log2e));
    // xsimd's fnma would round twice on Arm.
    const V s = fma(octaves.value(), V(-log_of_two<T>.high), z.high) +
                fma(octaves.value(), V(-log_of_two<T>.low), z.low);
    const V growth = fma(s * s, series<inverse_factorial, 2, is_float_batch<V> ? 4 : 7>(s), s);
    const V step = octaves.entry_of(sixteenth_powers<T>.high);
    return times_power_of_two(step + fma(step, growth, octaves.entry_of(sixteenth_powers<T>.low)),
                              floor(octaves.value()));
  }

  V exponent_;
  V value_;
  V scaled_cube_;
};

// The lanes that are not `wanted` may hold anything.
template <Simd V>
V general_power(V x, V y, typename V::batch_bool_type wanted) {
  const auto careful = [](auto a, auto b) { return std::pow(a, b); };
  if constexpr (has_fma) {
    const PositivePower<V> power(abs(x), y);
    if (!any(power.unsure() || power.out_of_range() || !is_positive_normal(x))) [[likely]] {
      return power.value();
    }
    const V half = y * V(0.5);
    const auto whole = y == trunc(y);
    const auto vanishes = x == V(0) && y > V(0);
    const auto usual = is_positive_normal(abs(x)) && !power.unsure() && (x > V(0) || whole);
    const V size = select(usual, select(power.out_of_range(), power.limit(), power.value()), V(0));
    return with_fallback(select(whole && half != trunc(half), copysign(size, x), size),
                         wanted && !(usual || vanishes), careful, x, y);
  } else {
    return with_fallback(x, wanted, careful, x, y);
  }
}

// A square, a square root and a reciprocal are each one instruction, which rounds correctly.
template <Simd V>
V power_of_batches(V x, V y) {
  const auto is_root = y == V(0.5) && x >= V(0);
  const auto is_reciprocal = y == V(-1);
  const auto is_other = !(y == V(2) || is_root || is_reciprocal);
  const V power = any(is_other) ? general_power(x, y, is_other) : x;
  if (!any(!is_other)) {
    return power;
  }
  const V root = any(is_root) ? sqrt(abs(x)) : x;
  const V reciprocal = any(is_reciprocal) ? V(1) / x : x;
  return select(is_other, power, select(is_root, root, select(is_reciprocal, reciprocal, x * x)));
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
