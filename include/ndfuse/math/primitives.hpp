// The vocabulary that ops and reducers are written in.
//
// Their code is generic over a value type: a plain number, on the host or on a device, or a SIMD
// batch. This header gives the words for plain numbers. A batch brings its own under the same
// names, found by argument-dependent lookup, so calls to them are never qualified.
#pragma once

#include <cmath>
#include <concepts>
#include <type_traits>

#include <ndfuse/core/dtype.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class V>
concept Number = std::is_arithmetic_v<V>;

template <Number T>
NDFUSE_FN T select(bool condition, T a, T b) {
  return condition ? a : b;
}

NDFUSE_FN inline bool any(bool condition) { return condition; }

// One rounding where the hardware has it. std::fma would be a slow library call where it has not.
template <std::floating_point T>
NDFUSE_FN T fma(T a, T b, T c) {
  return a * b + c;
}

template <std::floating_point T>
NDFUSE_FN T abs(T x) {
  return std::abs(x);
}

template <std::floating_point T>
NDFUSE_FN T sqrt(T x) {
  return std::sqrt(x);
}

template <std::floating_point T>
NDFUSE_FN T log(T x) {
  return std::log(x);
}

template <std::floating_point T>
NDFUSE_FN T exponential(T x) {
  return std::exp(x);
}

// A few values that travel together, such as the state of a reduction.
template <class V, int N>
struct Values {
  V at[to_size(N)];

  NDFUSE_FN V& operator[](int index) { return at[index]; }
  NDFUSE_FN const V& operator[](int index) const { return at[index]; }
};

template <std::floating_point T>
constexpr T power_of_two(int exponent) {
  T result = 1;
  for (; exponent > 0; --exponent) {
    result *= 2;
  }
  for (; exponent < 0; ++exponent) {
    result /= 2;
  }
  return result;
}

// 2 to the power of so many eighths of the exponent range: for float, 2^(16 * Eighths).
template <std::floating_point T, int Eighths>
inline constexpr T range_step = power_of_two<T>(std::numeric_limits<T>::max_exponent / 8 * Eighths);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
