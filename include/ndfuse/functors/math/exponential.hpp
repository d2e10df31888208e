// Exponentials, and the helpers that all the elementary functions share.
//
// A single real number is passed to the standard library's function, which a device has too. A
// batch is passed to xsimd's function where that is accurate and fast, and otherwise to a formula
// here.
//
// The exponential of a batch uses argument reduction:
//
//   x = n ln(2) + r, with n whole and |r| <= ln(2) / 2     x = 5:  n = 7, r = 0.148
//   exp(r) comes from a short polynomial                   exp(r) = 1.1595
//   exp(x) = 2^n exp(r), by adding n to the exponent       exp(5) = 128 * 1.1595 = 148.4
#pragma once

#include <limits>
#include <numbers>

#include <ndfuse/functors/math/complex_functions.hpp>
#include <ndfuse/functors/math/sixteenths.hpp>

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Defines an op. A real number goes to the standard library's function of the given name, a complex
// number to that of `on_complex`, and a batch to `on_batches`. `long_functions` tells the CPU back
// end how much code the op expands to, counted in functions as long as exp or sin.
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
inline constexpr bool is_float_batch = sizeof(typename V::value_type) == sizeof(float);

// Broadcasts a number of any type to all the lanes of a batch.
template <Simd V, class S>
V splat(S value) {
  return V(static_cast<typename V::value_type>(value));
}

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }
constexpr double inverse_factorial(int n) { return 1 / factorial(n); }
constexpr double inverse(int n) { return 1.0 / n; }

// Evaluates a polynomial by Horner's rule. With c for `Coefficient`, up to the term in c(Last):
//
//   c(First) + c(First + Step) x + c(First + 2 Step) x^2 + ...
template <double Coefficient(int), int First, int Last, int Step = 1, class V>
NDFUSE_FN V series(V x) {
  constexpr auto coefficient = static_cast<typename ElementOf<V>::type>(Coefficient(First));
  if constexpr (First == Last) {
    return V(coefficient);
  } else {
    return fma(series<Coefficient, First + Step, Last, Step>(x), x, V(coefficient));
  }
}

template <std::floating_point T>
inline constexpr auto log_of_two = constant_in<T>({0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56});

// Builds 2^n from a floating n, with no conversion to an integer. `zero` is so large that its ULP
// is 1, so `n + zero` rounds n to a whole number and leaves n + bias in the lowest bits. `power`
// shifts those bits into the exponent field. For n = -bias, the result is 0.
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

// x 2^n, for a whole n of up to twice the largest exponent. If n is NaN, x must be NaN too.
template <Simd V>
V times_power_of_two(V x, V n) {
#if defined(__AVX512F__) && !defined(__CUDACC__)
  // AVX-512 does this in one instruction, which handles overflow and subnormals. xsimd's ldexp
  // would convert n to an integer and back.
  if constexpr (sizeof(V) == 64 && is_float_batch<V>) {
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

// (exp(r) - 1 - r) / r^2, from its Taylor series, for |r| <= ln(2) / 2.
template <Simd V>
V exponential_tail(V r) {
  return series<inverse_factorial, 2, is_float_batch<V> ? 7 : 13>(r);
}

// The coefficients of the same function for floats, with one term fewer. They minimise the relative
// error of exp(r), which is 4e-9. That of exp(r) - 1 would be larger, so expm1 does not use them.
constexpr double fitted_tail(int power) {
  constexpr double coefficients[] = {0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558f2p-5, 0x1.123a2p-7,
                                     0x1.6a23dp-10};
  return coefficients[power];
}

// Splits x into n ln(2) + r, with n whole and |r| <= ln(2) / 2.
template <Simd V>
struct ExpSplit {
  V n;
  V r;

  explicit ExpSplit(V x) : ExpSplit(x, nearbyint(x * splat<V>(std::numbers::log2e))) {}

  ExpSplit(V x, V multiple) : n(multiple) {
    // ln(2) is split in two (Cody and Waite's method). The high part has so few digits that its
    // product with n is exact.
    const V high = splat<V>(is_float_batch<V> ? 0x1.62ep-1 : 0x1.62e42feep-1);
    const V low = splat<V>(is_float_batch<V> ? 0x1.0bfbe8e7bcd5ep-15 : 0x1.a39ef35793c76p-33);
    r = fma(n, -low, fma(n, -high, x));
  }
};

// exp(r), for |r| <= ln(2) / 2.
template <Simd V>
V exponential_near_zero(V r) {
  const V tail = is_float_batch<V> ? series<fitted_tail, 0, 4>(r) : exponential_tail(r);
  return fma(fma(tail, r, V(1)), r, V(1));
}

// exp(x), or 2^x if `Binary`. The argument must not be far past the point of overflow. Subnormal
// results are correct.
template <bool Binary = false, Simd V>
V bounded_exponential(V x) {
  constexpr double unit = Binary ? std::numbers::log2e : 1;
  // Lanes that would underflow are computed with x = 0 and then zeroed. A masked softmax has many,
  // and on some processors each underflow costs a microcode assist.
  const auto underflows = x < splat<V>((is_float_batch<V> ? -104 : -746) * unit);
  x = select(underflows, V(0), x);
  ExpSplit<V> split(x);
  if constexpr (Binary) {
    split.n = nearbyint(x);
    split.r = (x - split.n) * splat<V>(std::numbers::ln2);
  }
  return select(underflows, V(0), times_power_of_two(exponential_near_zero(split.r), split.n));
}

// `at_least` is max(x, bound), and `at_most` is min(x, bound). A NaN in x is passed on, and the
// bound must not be NaN.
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

#if defined(__AVX512F__) && !defined(__CUDACC__)

// exp(x) for x <= 0, with n in sixteenths. The fraction of 2^n is looked up in a register, and r is
// so small that the polynomial is half as long.
template <Simd V>
V exponential_by_table(V x) {
  using T = typename V::value_type;
  const V least = splat<V>(is_float_batch<V> ? -104 : -746);
  const auto kept = (!(x < least)).data;
  x = at_least(x, least);
  const Sixteenths<V> octaves(x, splat<V>(std::numbers::log2e));
  const ExpSplit<V> split(x, octaves.value());
  const V power = octaves.entry_of(sixteenth_powers<T>.high);
  if constexpr (is_float_batch<V>) {
    const V rest = series<inverse_factorial, 1, 3>(split.r);
    return _mm512_maskz_scalef_ps(kept, fma(power * split.r, rest, power), split.n);
  } else {
    const V rest = series<inverse_factorial, 1, 7>(split.r);
    return _mm512_maskz_scalef_pd(kept, fma(power * split.r, rest, power), split.n);
  }
}

#endif

// exp(x) for x <= 0, which takes fewer instructions than for any x.
template <class V>
NDFUSE_FN V exponential_of_nonpositive(V x) {
  if constexpr (!Simd<V>) {
    return exponential(x);
#if defined(__AVX512F__) && !defined(__CUDACC__)
  } else if constexpr (sizeof(V) == 64) {
    return exponential_by_table(x);
#endif
  } else {
    // 2^n is scaled up by 2^digits, so that it is a normal number whenever the result is above 0,
    // and the product is scaled back. At `least` the power is 0, which gives 0 without an
    // underflow.
    using E = Exponent<V>;
    const V least = splat<V>(-(double{E::bias} + E::digits) * std::numbers::ln2);
    const ExpSplit<V> split(at_least(x, least));
    const V raised = E::power(E::bits(split.n + V(E::zero + E::digits)));
    constexpr auto lowering = std::numeric_limits<typename E::T>::epsilon() / 2;
    return exponential_near_zero(split.r) * raised * V(lowering);
  }
}

// exp(x), or 2^x if `Binary`, for any x.
template <bool Binary = false, Simd V>
V exponential(V x) {
  const V surely_infinite =
      splat<V>((is_float_batch<V> ? 89 : 710) * (Binary ? std::numbers::log2e : 1));
  return bounded_exponential<Binary>(at_most(x, surely_infinite));
}

// The next two functions require that exp(x) be a normal number, and so need no range checks.
template <class V>
NDFUSE_FN V moderate_exponential(V x) {
  if constexpr (Simd<V>) {
    const ExpSplit<V> split(x);
    return times_power_of_two(exponential_near_zero(split.r), split.n);
  } else {
    return exponential(x);
  }
}

template <Simd V>
V moderate_exponential_minus_one(V x) {
  const ExpSplit<V> split(x);
  using E = Exponent<V>;
  const V scale = E::power(E::bits(split.n + V(E::zero)));
  // This is (2^n - 1) + 2^n r + 2^n r^2 tail(r). With n = 1, subtracting the 1 last would cancel
  // and double the error of exp(r) - 1, so it is subtracted first.
  return fma(scale * (split.r * split.r), exponential_tail(split.r),
             fma(scale, split.r, scale - V(1)));
}

// For |x| above this, exp(|x|) is close to overflow.
template <Simd V>
V exp_overflow_threshold() {
  return splat<V>(is_float_batch<V> ? 87 : 708);
}

template <Simd V>
V exponential_minus_one(V x) {
  const V limit = exp_overflow_threshold<V>();
  const V quick = moderate_exponential_minus_one(select(abs(x) > limit, -limit, x));
  return with_fallback(
      copysign(quick, x), x > limit, [](auto lane) { return std::expm1(lane); }, x);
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
