// Logarithms. A batch of floats is split as x = 2^n m, with m near 1, so that log(x) = n log(2) +
// log(m), and log(m) comes from a polynomial. A batch of doubles uses xsimd's functions.
#pragma once

#include <bit>
#include <numbers>

#include <ndfuse/functors/math/exponential.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Splits x into 2^n m, with m from sqrt(1/2) to sqrt(2). The floats must be positive and normal.
template <Simd V>
struct LogSplit {
  V n;
  V m;

  explicit LogSplit(V x) {
    const auto bits = bitwise_cast<std::int32_t>(x);
    const auto exponent =
        (bits - std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
    n = to_float(exponent);
    m = bitwise_cast<float>(bits - (exponent << 23));
  }
};

template <Simd V>
auto is_positive_normal(V x) {
  using T = typename V::value_type;
  return x >= V((std::numeric_limits<T>::min)()) && x <= V(largest<T>);
}

// The coefficients of a minimax polynomial for (log(1 + f) - f) / f^2, with 1 + f from sqrt(1/2) to
// sqrt(2). Its error is within 0.11 ULP of the logarithm.
constexpr double logarithm_coefficient(int power) {
  constexpr double fit[] = {-0.5,       0.3333333,   -0.2500082, 0.20001227, -0.16623357,
                            0.14201759, -0.13160183, 0.12761575, -0.07634493};
  return fit[power];
}

enum class Radix : std::uint8_t { e, two, ten };

template <Radix Which = Radix::e, Simd V>
V logarithm(V x) {
  const auto of_library = [](auto value) {
    using std::log, std::log2, std::log10;
    if constexpr (Which == Radix::e) {
      return log(value);
    } else {
      return Which == Radix::two ? log2(value) : log10(value);
    }
  };
  if constexpr (is_float_batch<V>) {
    constexpr double factors[] = {1, std::numbers::log2e, std::numbers::log10e};
    constexpr double factor = factors[static_cast<int>(Which)];
    // The logarithm of 2 is split in two parts, so that the high part times n is exact.
    constexpr double octave = Which == Radix::two ? 1 : std::numbers::ln2 * factor;
    constexpr double octave_high = static_cast<int>(octave * 0x1p16) * 0x1p-16;
    const LogSplit<V> split(x);
    const V f = split.m - V(1);
    V rest = f * f * series<logarithm_coefficient, 0, 8>(f);
    if constexpr (Which != Radix::e) {
      rest = fma(rest, splat<V>(factor), f * splat<V>(factor - static_cast<float>(factor)));
    }
    const V low_part = fma(f, splat<V>(factor), fma(split.n, splat<V>(octave - octave_high), rest));
    return with_fallback(fma(split.n, splat<V>(octave_high), low_part), !is_positive_normal(x),
                         of_library, x);
  } else {
    // xsimd is wrong for subnormal doubles.
    return with_fallback(of_library(x), !is_positive_normal(x), of_library, x);
  }
}

NDFUSE_ELEMENTARY_OP(Log, log, logarithm)
NDFUSE_ELEMENTARY_OP(Log2, log2, logarithm<Radix::two>)
NDFUSE_ELEMENTARY_OP(Log10, log10, logarithm<Radix::ten>)

template <class T>
struct Log1p {
  using Input = real_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    using std::log1p;
    if constexpr (ComplexNumber<T>) {
      return on_complex::log1p(x);
    } else {
      return copysign(log1p(x), x);
    }
  }
};

template <class T>
struct LogAddExp : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    // For equal infinities, a - b would be NaN.
    const V gap = select(a == b, V(T{0}), abs(a - b));
    return select(a < b, b, a) + Log1p<T>{}(exponential(-gap));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
