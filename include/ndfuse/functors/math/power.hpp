// Powers and roots.
#pragma once

#include <ndfuse/functors/bitwise.hpp>
#include <ndfuse/functors/math/logarithm.hpp>
#include <ndfuse/functors/math/real_power.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class T>
struct Rsqrt : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return V(T{1}) / sqrt(x);
  }
};

template <class T>
struct Cbrt : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    const auto careful = [](T lane) { return std::cbrt(lane); };
    if constexpr (Simd<V>) {
      const V size = abs(x);
      const auto usual =
          size <= V(range_step<T, 6>) && (size >= V(range_step<T, -6>) || size == V(0));
      return with_fallback(copysign(of_usual(size), x), !usual, careful, x);
    } else {
      return careful(x);
    }
  }

 private:
  template <Simd V>
  static V of_usual(V x) {
    if constexpr (is_float_batch<V>) {
      // The bits of a float are roughly its logarithm, so a constant minus a third of them is
      // within 4% of 1 / cbrt(x). Newton's method refines that inverse root without a division.
      const V third(T{1} / 3);
      V inverse_root = bitwise_cast<float>(
          to_int(fma(to_float(bitwise_cast<std::int32_t>(x)), -third, V(0x1.5288ccp30F))));
      NDFUSE_UNROLL
      for (int step = 0; step < 2; ++step) {
        const V residual = fma(-x * inverse_root, inverse_root * inverse_root, V(1));
        inverse_root = fma(inverse_root * third, residual, inverse_root);
      }
      const V square = inverse_root * inverse_root;
      const V root = x * square;
      return fma(fma(-root, root * root, x), square * third, root);
    } else {
      return cbrt(x);
    }
  }
};

template <class T>
struct Hypot : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    const auto careful = [](T x, T y) { return std::hypot(x, y); };
    if constexpr (Simd<V>) {
      const V squares = fma(a, a, b * b);
      const auto too_small = squares < V(range_step<T, -6>) && abs(a) + abs(b) > V(0);
      return with_fallback(sqrt(squares), too_small || !(squares <= V(largest<T>)), careful, a, b);
    } else {
      return careful(a, b);
    }
  }
};

// x^y for finite floats, with x positive and normal. It computes 2^(y log2(x)) in doubles, to 28
// bits, so that results that a float can hold, such as 10^3, are exact.
template <Simd V>
V positive_power(V x, V y) {
  const LogSplit<V> split(x);
  const auto m = widen(split.m);
  const auto n = widen(split.n);
  const auto exponents = widen(y);
  using Wide = typename decltype(m)::value_type;
  double results[V::size];
  NDFUSE_UNROLL
  for (std::size_t half = 0; half < 2; ++half) {
    const Wide ratio = (m[half] - 1) / (m[half] + 1);
    const Wide log2_x =
        fma(ratio * (2 * std::numbers::log2e), series<inverse, 1, 13, 2>(ratio * ratio), n[half]);
    const Wide octaves = clip(exponents[half] * log2_x, Wide(-200), Wide(200));
    const Wide whole = nearbyint(octaves);
    // The addition leaves the biased exponent in the lowest bits.
    const auto scale = bitwise_cast<std::uint64_t>(whole + (0x1p52 + 1023)) << 52;
    const Wide within = series<inverse_factorial, 0, 8>((octaves - whole) * std::numbers::ln2);
    (within * bitwise_cast<double>(scale)).store_unaligned(results + half * Wide::size);
  }
  float narrowed[V::size];
  for (std::size_t lane = 0; lane < V::size; ++lane) {
    narrowed[lane] = static_cast<float>(results[lane]);
  }
  return V::load_unaligned(narrowed);
}

template <class T>
struct Power {
  static constexpr int long_functions = ComplexNumber<T> ? 3 : 2;

  using Input = without_bool_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V x, V y) const {
    if constexpr (std::integral<T>) {
      return each_lane([](auto a, auto b) { return of_integers(a, b); }, x, y);
    } else if constexpr (ComplexNumber<T>) {
      return of_complex(x, y);
    } else if constexpr (Simd<V>) {
      return of_batches(x, y);
    } else {
      return y == 2 ? x * x : real_power(x, y);
    }
  }

 private:
  template <class V>
  NDFUSE_FN static V by_squaring(V x, std::uint64_t exponent) {
    V result(1);
    for (; exponent != 0; exponent /= 2) {
      result = exponent % 2 == 1 ? Multiply<V>{}(result, x) : result;
      x = Multiply<V>{}(x, x);
    }
    return result;
  }

  // A negative power is rounded toward 0, as in PyTorch.
  template <class N>
  NDFUSE_FN static N of_integers(N x, N y) {
    const bool vanishes = std::cmp_less(y, 0) && x != 1 && x != static_cast<N>(-1);
    return vanishes ? N{0} : by_squaring(x, static_cast<unsigned_t<sizeof(N)>>(y));
  }

  template <class V>
  NDFUSE_FN static V of_complex(V x, V y) {
    if (y.im == 0 && abs(y.re) < 100 && y.re == std::trunc(y.re)) {
      const V power = by_squaring(x, static_cast<std::uint64_t>(abs(y.re)));
      return y.re < 0 ? V(1) / power : power;
    }
    return x == V(0) && y.re > 0 ? V(0) : Exp<T>{}(y * Log<T>{}(x));
  }

  template <Simd V>
  static V of_batches(V x, V y) {
    const auto careful = [](T a, T b) { return std::pow(a, b); };
    const auto other = y != V(2);
    if constexpr (is_float_batch<V>) {
      if (any(other)) {
        const V half = y * V(0.5);
        const auto whole = y == trunc(y);
        const auto vanishes = x == V(0) && y > V(0);
        const auto usual =
            is_positive_normal(abs(x)) && abs(y) <= V(largest<T>) && (x > V(0) || whole);
        const V size = select(usual, positive_power(abs(x), select(usual, y, V(0))), V(0));
        const V power = select(whole && half != trunc(half), copysign(size, x), size);
        return with_fallback(select(other, power, x * x), !(usual || vanishes), careful, x, y);
      }
    }
    return with_fallback(x * x, other, careful, x, y);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
