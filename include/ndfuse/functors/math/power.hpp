// Powers and roots.
#pragma once

#include <ndfuse/functors/bitwise.hpp>
#include <ndfuse/functors/math/batch_power.hpp>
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
  // The bits of a number are roughly its logarithm, so a constant minus a third of them is within
  // 4% of 1 / cbrt(x). Newton's method refines that inverse root without a division.
  template <Simd V>
  static V of_usual(V x) {
    constexpr int low_bits = 8 * sizeof(T) - 32;  // A double's guess needs only its upper half.
    const V third(T{1} / 3);
    const V bits = to_float(bitwise_cast<signed_t<sizeof(T)>>(x) >> low_bits);
    const V constant = splat<V>(is_float_batch<V> ? 0x1.5288ccp30 : 0x1.54fbc4p30);
    V inverse_root = bitwise_cast<T>(to_int(fma(bits, -third, constant)) << low_bits);
    NDFUSE_UNROLL
    for (int step = 0; step < 2 + low_bits / 32; ++step) {
      const V residual = fma(-x * inverse_root, inverse_root * inverse_root, V(1));
      inverse_root = fma(inverse_root * third, residual, inverse_root);
    }
    const V square = inverse_root * inverse_root;
    const V root = x * square;
    return fma(fma(-root, root * root, x), square * third, root);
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

template <class T>
struct Power {
  static constexpr int long_functions = ComplexNumber<T> ? 3 : 2;

  using Input = without_bool_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V x, V y) const {
    if constexpr (std::integral<T> && Simd<V>) {
      return of_integer_batches(x, y);
    } else if constexpr (std::integral<T>) {
      return each_lane([](auto a, auto b) { return of_integers(a, b); }, x, y);
    } else if constexpr (ComplexNumber<T>) {
      return of_complex(x, y);
    } else if constexpr (Simd<V>) {
      return power_of_batches(x, y);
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
    if (y == V(2)) {
      return x * x;
    }
    if (y.im == 0 && abs(y.re) < 100 && y.re == std::trunc(y.re)) {
      const V power = by_squaring(x, static_cast<std::uint64_t>(abs(y.re)));
      return y.re < 0 ? V(1) / power : power;
    }
    return x == V(0) && y.re > 0 ? V(0) : Exp<T>{}(y * Log<T>{}(x));
  }

  // It squares until the largest exponent is used up.
  template <Simd V>
  static V of_integer_batches(V x, V y) {
    using N = typename V::value_type;
    const V one(N{1});
    const V zero(N{0});
    if (!any(y != V(N{2}))) {
      return Multiply<N>{}(x, x);
    }
    V result = one;
    if constexpr (std::is_signed_v<N>) {
      result = select(y < zero && x != one && x != V(N{-1}), zero, one);
      y = select(y < zero, y & one, y);
    }
    for (; any(y != zero); y = y >> 1) {
      result = select((y & one) == one, Multiply<N>{}(result, x), result);
      x = Multiply<N>{}(x, x);
    }
    return result;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
