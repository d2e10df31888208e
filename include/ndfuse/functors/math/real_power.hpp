// pow for one real number, exact whenever the result can be represented. CUDA's own is not: its
// pow(2.0, 11.0) is 2047.9999999999998.
#pragma once

#include <cmath>
#include <limits>

#include <ndfuse/functors/complex.hpp>
#include <ndfuse/functors/double_word.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// m^n, to about twice the precision of T and then rounded once.
template <std::floating_point T>
NDFUSE_FN T whole_power(T m, int n) {
  DoubleWord<T> power{1, 0};
  DoubleWord<T> square{m, 0};
  for (int rest = n < 0 ? -n : n; rest != 0; rest /= 2) {
    if (rest % 2 == 1) {
      power = power * square;
    }
    square = square * square;
  }
  return n < 0 ? rounded_reciprocal(power) : power.high + power.low;
}

// x^(n / 2^k) can be represented only if k square roots of x in a row are exact. So this takes
// exact roots until the exponent is whole, as in 16^2.75 = 4^5.5 = 2^11, and then multiplies. The
// significand m and the exponent of x are kept apart, so that nothing overflows on the way. It
// returns NaN if the result cannot be exact.
template <std::floating_point T>
NDFUSE_NOINLINE NDFUSE_FN T power_by_roots(T x, T y) {
  if (y == T{0.5}) {
    return sqrt(x);
  }
  int exponent = 0;
  T m = 2 * std::frexp(x, &exponent);
  exponent -= 1;
  T n = y;
  NDFUSE_NO_UNROLL
  while (n != std::trunc(n)) {
    const int odd = exponent & 1;
    const T square = odd == 1 ? 2 * m : m;
    m = sqrt(square);
    if (std::fma(m, m, -square) != 0) {
      return not_a_number<T>;
    }
    exponent = (exponent - odd) / 2;
    n *= 2;
  }
  // A larger power cannot be exact: it has more digits than T or, if x is a power of two, it is out
  // of range.
  if (abs(n) > (abs(m) == 1 ? 2048 : 64)) {
    return not_a_number<T>;
  }
  return std::ldexp(whole_power(m, static_cast<int>(n)), exponent * static_cast<int>(n));
}

template <std::floating_point T>
NDFUSE_FN T real_power(T x, T y) {
  // Apart from 1, no number has more exact square roots in a row than 2^max_exponent would. So the
  // result can be exact only if y * max_exponent is whole.
  const T steps = y * std::numeric_limits<T>::max_exponent;
  if (steps == std::trunc(steps) && x != 0 && is_finite(x)) {
    if (const T power = power_by_roots(x, y); !is_nan(power)) {
      return power;
    }
  }
  return std::pow(x, y);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
