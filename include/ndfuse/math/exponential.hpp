// exp for SIMD batches. xsimd's own overflows and underflows early, at about 88.4 for float.
#pragma once

#include <limits>
#include <numbers>

#include <ndfuse/math/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// AVX-512 multiplies by 2^n in one instruction, with overflow and subnormals right.
#if defined(__AVX512F__)
inline constexpr bool scales_in_one_step = true;
#else
inline constexpr bool scales_in_one_step = false;
#endif

template <class T>
constexpr T inverse_factorial(int n) {
  return n == 0 ? T{1} : static_cast<T>(inverse_factorial<long double>(n - 1) / n);
}

// 1/First! + r/(First + 1)! + ..., up to the term in 1/Last!.
template <int First, int Last, class V>
V exponential_series(V r) {
  constexpr auto coefficient = inverse_factorial<typename V::value_type>(First);
  if constexpr (First == Last) {
    return V(coefficient);
  } else {
    return fma(exponential_series<First + 1, Last>(r), r, V(coefficient));
  }
}

// exp(x) = 2^n exp(r), with |r| <= ln(2) / 2. Right over the whole range, subnormals included.
template <class V>
  requires requires { typename V::arch_type; }
V exponential(V x) {
  using T = typename V::value_type;
  constexpr bool single = sizeof(T) == 4;
  constexpr T lowest_nonzero = single ? T{-104} : T{-746};
  constexpr T surely_infinite = single ? T{89} : T{710};
  // ln(2) in two parts. The first is short enough that its product with n is exact.
  constexpr T ln2_high = static_cast<T>(single ? 0x1.62ep-1 : 0x1.62e42feep-1);
  constexpr T ln2_low = static_cast<T>(single ? 0x1.0bfbe8e7bcd5ep-15 : 0x1.a39ef35793c76p-33);

  // Lanes that underflow are computed from 0: a masked softmax has many, and on some processors
  // each underflow costs a microcode assist.
  const auto underflows = x < V(lowest_nonzero);
  x = select(underflows, V(T{0}), select(x > V(surely_infinite), V(surely_infinite), x));
  const V n = nearbyint(x * V(std::numbers::log2e_v<T>));
  const V r = fma(n, V(-ln2_low), fma(n, V(-ln2_high), x));
  const V series = exponential_series<0, single ? 7 : 13>(r);

  if constexpr (scales_in_one_step && sizeof(V) == 64) {
    return select(underflows, V(T{0}), ldexp(series, to_int(n)));
  } else {
    // Two steps, because 2^n alone may not be a normal number.
    const auto exponent = to_int(select(n == n, n, V(T{0})));
    const auto half = exponent >> 1;
    return select(underflows, V(T{0}), ldexp(ldexp(series, half), exponent - half));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
