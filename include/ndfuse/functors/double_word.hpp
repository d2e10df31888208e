// Double-word ("double-double") arithmetic: a number is held as the sum of two floating-point
// numbers, which doubles its precision. It serves the few formulas that cannot afford a rounding.
#pragma once

#include <cmath>

#include <ndfuse/functors/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The number high + low, where low is at most about one ULP of high.
template <std::floating_point T>
struct DoubleWord {
  T high;
  T low;
};

// Returns the rounded sum and its exact rounding error. This is Knuth's TwoSum.
template <class T>
NDFUSE_FN DoubleWord<T> exact_sum(T a, T b) {
  const T sum = a + b;
  const T from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

template <class T>
NDFUSE_FN DoubleWord<T> exact_product(T a, T b) {
  // A plain a * b could be contracted into a later sum, which would then use the unrounded product.
  const T product = std::fma(a, b, T{0});
  return {product, std::fma(a, b, -product)};
}

template <class T>
NDFUSE_FN DoubleWord<T> operator*(DoubleWord<T> a, DoubleWord<T> b) {
  const DoubleWord<T> leading = exact_product(a.high, b.high);
  return {leading.high, leading.low + (a.high * b.low + a.low * b.high)};
}

// 1 / x as one number. One step of Newton's method corrects the plain quotient.
template <class T>
NDFUSE_FN T rounded_reciprocal(DoubleWord<T> x) {
  const T guess = 1 / x.high;
  const T residual = std::fma(-guess, x.high, T{1}) - guess * x.low;
  return std::fma(guess, residual, guess);
}

// x^2 + y^2 + c, accurate however much of it cancels. This is Ogita, Rump and Oishi's SumK: each
// pass gathers the sum in the last term, and leaves its rounding errors in the others.
template <class T>
NDFUSE_FN T squares_plus(T x, T y, T c) {
  const DoubleWord<T> first = exact_product(x, x);
  const DoubleWord<T> second = exact_product(y, y);
  T terms[] = {first.low, second.low, first.high, second.high, c};
  NDFUSE_UNROLL
  for (int pass = 0; pass < 2; ++pass) {
    NDFUSE_UNROLL
    for (int index = 1; index < 5; ++index) {
      const DoubleWord<T> sum = exact_sum(terms[index], terms[index - 1]);
      terms[index] = sum.high;
      terms[index - 1] = sum.low;
    }
  }
  return terms[0] + terms[1] + terms[2] + terms[3] + terms[4];
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
