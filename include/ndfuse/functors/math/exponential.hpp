// Exponentials, and what the elementary functions share.
//
// A real number goes to the standard library's function, which a device has too. A batch goes to
// xsimd's where that is accurate and quick, and otherwise to a formula here.
#pragma once

#include <limits>
#include <numbers>

#include <ndfuse/functors/math/complex_functions.hpp>

#if defined(__AVX512F__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// An op that is the standard library's `function` on real numbers, on_complex's on complex numbers,
// and `on_batches` on batches.
#define NDFUSE_ELEMENTARY_OP(Name, function, on_batches) \
  template <class T>                                     \
  struct Name {                                          \
    static constexpr int long_functions = 1;             \
    using Input = real_t<T>;                             \
                                                         \
    template <class V>                                   \
    NDFUSE_FN V operator()(V x) const {                  \
      if constexpr (Simd<V>) {                           \
        return on_batches(x);                            \
      } else if constexpr (ComplexNumber<T>) {           \
        return on_complex::function(x);                  \
      } else {                                           \
        return std::function(x);                         \
      }                                                  \
    }                                                    \
  };

template <class V>
inline constexpr bool is_single = sizeof(typename V::value_type) == sizeof(float);

// A constant of a batch's type, from any number.
template <Simd V, class S>
V splat(S value) {
  return V(static_cast<typename V::value_type>(value));
}

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }
constexpr double inverse_factorial(int n) { return 1 / factorial(n); }
constexpr double inverse(int n) { return 1.0 / n; }

// c(First) + c(First + Step) x + c(First + 2 Step) x^2 + ..., up to the term in c(Last).
template <double Coefficient(int), int First, int Last, int Step = 1, class V>
NDFUSE_FN V series(V x) {
  constexpr auto coefficient = static_cast<typename ElementOf<V>::type>(Coefficient(First));
  if constexpr (First == Last) {
    return V(coefficient);
  } else {
    return fma(series<Coefficient, First + Step, Last, Step>(x), x, V(coefficient));
  }
}

// Powers of two with no conversion to integers. Adding `zero` to a number rounds it and leaves it,
// biased, in the lowest bits, which a shift makes the exponent. An exponent of -bias gives 0.
template <Simd V>
struct Exponent {
  using T = typename V::value_type;
  using Bits = unsigned_t<sizeof(T)>;

  static constexpr int digits = std::numeric_limits<T>::digits;
  static constexpr T bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T zero = static_cast<T>(Bits{1} << (digits - 1)) + bias;

  static auto bits(V sum) { return bitwise_cast<Bits>(sum); }
  static V power(decltype(bits(V())) exponent) { return bitwise_cast<T>(exponent << (digits - 1)); }
};

// x 2^n, for a whole n of up to twice the largest exponent. If n is NaN, x must be.
template <Simd V>
V times_power_of_two(V x, V n) {
#if defined(__AVX512F__) && !defined(__CUDACC__)
  // One instruction, with overflow and subnormals right. xsimd's takes n to an integer and back.
  if constexpr (sizeof(V) == 64 && is_single<V>) {
    return _mm512_maskz_scalef_ps(0xFFFF, x, n);
  } else if constexpr (sizeof(V) == 64) {
    return _mm512_maskz_scalef_pd(0xFF, x, n);
  }
#endif
  // Two steps, because 2^n alone may not be a normal number.
  using E = Exponent<V>;
  const auto half = E::bits(fma(n, splat<V>(0.5), V(E::zero)));
  return x * E::power(half) * E::power(E::bits(n + V(E::zero + E::bias)) - half);
}

// exp(r) - 1 - r, for |r| <= ln(2) / 2, over r^2.
template <Simd V>
V exponential_tail(V r) {
  return series<inverse_factorial, 2, is_single<V> ? 7 : 13>(r);
}

// The same with a term fewer, fitted for the least relative error in exp(r), which is 4e-9. That of
// exp(r) - 1 would be larger.
constexpr double fitted_tail(int power) {
  constexpr double coefficients[] = {0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558f2p-5, 0x1.123a2p-7,
                                     0x1.6a23dp-10};
  return coefficients[power];
}

// x = n ln(2) + r, with n whole and |r| <= ln(2) / 2.
template <Simd V>
struct OctaveSplit {
  V n;
  V r;

  explicit OctaveSplit(V x) : n(nearbyint(x * splat<V>(std::numbers::log2e))) {
    // ln(2) in two parts. The first is short enough that its product with n is exact.
    const V high = splat<V>(is_single<V> ? 0x1.62ep-1 : 0x1.62e42feep-1);
    const V low = splat<V>(is_single<V> ? 0x1.0bfbe8e7bcd5ep-15 : 0x1.a39ef35793c76p-33);
    r = fma(n, -low, fma(n, -high, x));
  }
};

// exp(r), for |r| <= ln(2) / 2.
template <Simd V>
V exponential_within_octave(V r) {
  const V tail = is_single<V> ? series<fitted_tail, 0, 4>(r) : exponential_tail(r);
  return fma(fma(tail, r, V(1)), r, V(1));
}

// exp(x), or with Binary 2^x, for an x that is not far past overflow. Subnormals are right.
template <bool Binary = false, Simd V>
V bounded_exponential(V x) {
  constexpr double unit = Binary ? std::numbers::log2e : 1;
  // Lanes that underflow are computed from 0: a masked softmax has many, and on some processors
  // each underflow costs a microcode assist.
  const auto underflows = x < splat<V>((is_single<V> ? -104 : -746) * unit);
  x = select(underflows, V(0), x);
  OctaveSplit<V> split(x);
  if constexpr (Binary) {
    split.n = nearbyint(x);
    split.r = (x - split.n) * splat<V>(std::numbers::ln2);
  }
  return select(underflows, V(0), times_power_of_two(exponential_within_octave(split.r), split.n));
}

// The larger of x and a bound that is not NaN, and the smaller. A NaN in x stays.
template <class V>
NDFUSE_FN V at_least(V x, V bound) {
  if constexpr (Simd<V> && extremes_keep_first_nan) {
    return max(x, bound);
  } else {
    return select(x < bound, bound, x);
  }
}

template <class V>
NDFUSE_FN V at_most(V x, V bound) {
  if constexpr (Simd<V> && extremes_keep_first_nan) {
    return min(x, bound);
  } else {
    return select(x > bound, bound, x);
  }
}

// exp(x) for x <= 0, in fewer steps where those are not masked for free.
template <class V>
NDFUSE_FN V exponential_of_nonpositive(V x) {
  if constexpr (!Simd<V>) {
    return exponential(x);
  } else if constexpr (sizeof(V) == 64) {
    return bounded_exponential(x);
  } else {
    // The power is raised so that it is normal while the result is above 0. At `least` it is 0,
    // which makes the product 0 with no underflow.
    using E = Exponent<V>;
    const V least = splat<V>(-(double{E::bias} + E::digits) * std::numbers::ln2);
    const OctaveSplit<V> split(at_least(x, least));
    const V raised = E::power(E::bits(split.n + V(E::zero + E::digits)));
    constexpr auto lowering = std::numeric_limits<typename E::T>::epsilon() / 2;
    return exponential_within_octave(split.r) * raised * V(lowering);
  }
}

// For any x.
template <bool Binary = false, Simd V>
V exponential(V x) {
  const V surely_infinite =
      splat<V>((is_single<V> ? 89 : 710) * (Binary ? std::numbers::log2e : 1));
  return bounded_exponential<Binary>(at_most(x, surely_infinite));
}

// These two are for x whose exponential is a normal number.
template <class V>
NDFUSE_FN V moderate_exponential(V x) {
  if constexpr (Simd<V>) {
    const OctaveSplit<V> split(x);
    return times_power_of_two(exponential_within_octave(split.r), split.n);
  } else {
    return exponential(x);
  }
}

template <Simd V>
V moderate_exponential_minus_one(V x) {
  const OctaveSplit<V> split(x);
  const V scale = ldexp(V(1), to_int(select(x == x, split.n, V(0))));
  // With n = 1 the 1 cancels, which would double the error of exp(r) - 1, so it goes first.
  return fma(scale * (split.r * split.r), exponential_tail(split.r),
             fma(scale, split.r, scale - V(1)));
}

// Beyond this, exp(|x|) is near overflow.
template <Simd V>
V steep() {
  return splat<V>(is_single<V> ? 87 : 708);
}

template <Simd V>
V exponential_minus_one(V x) {
  const V limit = steep<V>();
  const V quick = moderate_exponential_minus_one(select(abs(x) > limit, -limit, x));
  return repaired(copysign(quick, x), x > limit, [](auto lane) { return std::expm1(lane); }, x);
}

NDFUSE_ELEMENTARY_OP(Sqrt, sqrt, sqrt)
NDFUSE_ELEMENTARY_OP(Exp, exp, exponential)
NDFUSE_ELEMENTARY_OP(Expm1, expm1, exponential_minus_one)

template <class T>
struct Exp2 : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    if constexpr (Simd<V>) {
      return exponential<true>(x);
    } else {
      return std::exp2(x);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
