// The primitives that ops and reducers are written in, such as select, fma and abs.
//
// Their code is generic over a value type: a plain number, on the host or on a device, or a SIMD
// batch. This header defines the primitives for plain numbers. A batch has its own under the same
// names, found by argument-dependent lookup, so calls to them must never be qualified.
#pragma once

#include <cmath>
#include <concepts>
#include <type_traits>

#include <ndfuse/core/promotion.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class V>
concept Number = std::is_arithmetic_v<V>;

template <class V>
concept Simd = requires { typename V::arch_type; };

// The type of a number, or of a batch's lanes.
template <class V>
struct ElementOf : std::type_identity<V> {};

template <Simd V>
struct ElementOf<V> : std::type_identity<typename V::value_type> {};

#if defined(__CUDA_ARCH__)
inline constexpr bool on_device = true;
#else
inline constexpr bool on_device = false;
#endif

// Whether fma() on a batch rounds once.
#if defined(__FMA__) || defined(__AVX512F__) || defined(__aarch64__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

// Whether xsimd's max(a, b) and min(a, b), which are one instruction each, return NaN if `a` is
// NaN.
#if defined(__SSE2__)
inline constexpr bool extremes_keep_first_nan = true;
#else
inline constexpr bool extremes_keep_first_nan = false;
#endif

// A number that no element exceeds, to start a search from or to stand for padding. It is infinity,
// unless the compiler assumes that all numbers are finite, as under -ffast-math. Then clang would
// take any value that an infinity had met for undefined.
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
template <std::floating_point T>
inline constexpr T upper_limit = largest<T>;
#else
template <std::floating_point T>
inline constexpr T upper_limit = infinity<T>;
#endif

// Base classes for ops. Each sets the op's `Input`, and rejects element types that it does not
// take.
template <class T>
struct OnReals {
  static_assert(!ComplexNumber<T>, "ndfuse: this function does not take complex numbers");
  using Input = T;
};

template <class T>
using OnFloats = OnReals<real_t<T>>;

template <class T>
struct OnIntegers {
  static_assert(std::integral<T>, "ndfuse: this function takes only integers and bools");
  using Input = T;
};

using std::copysign;

template <Number T>
NDFUSE_FN T select(bool condition, T a, T b) {
  return condition ? a : b;
}

NDFUSE_FN inline bool any(bool condition) { return condition; }

// The compiler fuses this where the hardware has FMA. Elsewhere, std::fma would be a slow library
// call.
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
NDFUSE_FN T logarithm(T x) {
  return std::log(x);
}

template <std::floating_point T>
NDFUSE_FN T exponential(T x) {
  return std::exp(x);
}

// The test at which a row's find() stops: x equals `wanted`, or is NaN.
template <class V>
NDFUSE_FN auto is_sought(V x, V wanted) {
  return x == wanted || x != x;  // NOLINT(misc-redundant-expression)
}

// A small fixed-size array of numbers or batches, such as the state of a reduction.
template <class V, int N>
struct Values {
  V at[to_size(N)];

  NDFUSE_FN V& operator[](int index) { return at[index]; }
  NDFUSE_FN const V& operator[](int index) const { return at[index]; }
};

// Applies a scalar function to each lane in turn. The number of lanes is constant, so the compiler
// can vectorise a simple function.
template <class Function, class V, class... Others>
NDFUSE_FN V each_lane(Function function, V first, Others... others) {
  if constexpr (Simd<V>) {
    const auto spill = [](V batch) {
      Values<typename V::value_type, int{V::size}> lanes;
      batch.store_unaligned(lanes.at);
      return lanes;
    };
    return [&](auto results, const auto&... lanes) {
      for (int lane = 0; lane < int{V::size}; ++lane) {
        results[lane] = function(results[lane], lanes[lane]...);
      }
      return V::load_unaligned(results.at);
    }(spill(first), spill(others)...);
  } else {
    return function(first, others...);
  }
}

template <class Function, Simd V, class... Inputs>
NDFUSE_COLD V redo_lanes(V quick, V marks, Function careful, Inputs... inputs) {
  return each_lane(
      [=](auto result, auto mark, auto... x) { return mark != 0 ? careful(x...) : result; }, quick,
      marks, inputs...);
}

// Recomputes the lanes of `quick` that are marked `wrong`, with the scalar function `careful`. The
// other lanes are kept, because a value must not depend on its neighbours in the batch.
template <Simd V, class Function, class... Inputs>
V with_fallback(V quick, typename V::batch_bool_type wrong, Function careful, Inputs... inputs) {
  if (any(wrong)) [[unlikely]] {
    return redo_lanes(quick, select(wrong, V(1), V(0)), careful, inputs...);
  }
  return quick;
}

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

// A power of two, given in eighths of the exponent range of T, so that one threshold or scale
// factor serves both types. It is 2^(16 * Eighths) for float, and 2^(128 * Eighths) for double.
template <std::floating_point T, int Eighths>
inline constexpr T range_step = power_of_two<T>(std::numeric_limits<T>::max_exponent / 8 * Eighths);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
