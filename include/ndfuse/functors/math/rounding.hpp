// Rounding to whole numbers, floor division with its remainder, and nextafter.
#pragma once

#include <bit>

#include <ndfuse/functors/bitwise.hpp>
#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/sign_bit.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Without SSE4.1, xsimd drops the sign of a zero, so it is put back.
#define NDFUSE_ROUNDING_OP(Name, function)       \
  template <class T>                             \
  struct Name {                                  \
    using Input = T;                             \
                                                 \
    template <class V>                           \
    NDFUSE_FN V operator()(V x) const {          \
      using std::function;                       \
      if constexpr (ComplexNumber<T>) {          \
        return {function(x.re), function(x.im)}; \
      } else if constexpr (std::integral<T>) {   \
        return x;                                \
      } else {                                   \
        return copysign(function(x), x);         \
      }                                          \
    }                                            \
  };

NDFUSE_ROUNDING_OP(Floor, floor)
NDFUSE_ROUNDING_OP(Ceil, ceil)
NDFUSE_ROUNDING_OP(Trunc, trunc)
NDFUSE_ROUNDING_OP(Round, nearbyint)
#undef NDFUSE_ROUNDING_OP

// C's fmod, which is exact.
template <class T, class V>
NDFUSE_FN V truncated_remainder(V a, V b) {
  const auto exact = [](T x, T y) { return std::fmod(x, y); };
  if constexpr (Simd<V> && has_fma) {
    // While the quotient is below 1 / epsilon, it is either right or one too large. In the second
    // case the remainder is negative, and adding |b| corrects it.
    const V size = abs(b);
    const V quotient = trunc(abs(a) / size);
    const V rest = fma(-quotient, size, abs(a));
    const auto usual = quotient < V(1 / std::numeric_limits<T>::epsilon()) && size <= V(largest<T>);
    return with_fallback(copysign(select(rest < V(T{0}), rest + size, rest), a), !usual, exact, a,
                         b);
  } else {
    return each_lane(exact, a, b);
  }
}

// Python's a // b and a % b. Where C++ traps, these give what NumPy does: 0 for a divisor of 0, and
// the dividend for the lowest integer over -1.
template <class T, bool Quotient>
struct FlooredDivision : OnReals<without_bool_t<T>> {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::integral<T> && Simd<V>) {
      return of_integer_batches(a, b);
    } else if constexpr (std::integral<T>) {
      return each_lane([](auto x, auto y) { return of_integers(x, y); }, a, b);
    } else {
      const V zero(T{0});
      const V rest = truncated_remainder<T>(a, b);
      const auto crosses = (rest < zero && b > zero) || (rest > zero && b < zero);
      if constexpr (Quotient) {
        const V whole = (a - rest) / b - select(crosses, V(T{1}), zero);
        const V below = Floor<T>{}(whole);
        const V nearest = select(whole - below > V(T{0.5}), below + V(T{1}), below);
        return select(b == zero, a / b, copysign(nearest, a / b));
      } else {
        return copysign(select(crosses, rest + b, rest), b);
      }
    }
  }

 private:
  // No SIMD instruction divides integers, but dividing in a wider floating type gives the exact
  // whole part. The divisor is neither 0 nor -1.
  template <class N>
  NDFUSE_FN static N truncated_quotient(N a, N b) {
    using Wide = std::conditional_t<(sizeof(N) < 8), float_holding_t<N>, N>;
    return static_cast<N>(static_cast<Wide>(a) / static_cast<Wide>(b));
  }

  // 64-bit integers divide as doubles too, if they are moderate. Adding half a unit to the dividend
  // keeps the quotient clear of the whole numbers, so that no rounding carries it across one.
  template <Simd V>
  static V truncated_quotients(V a, V b) {
    using N = typename V::value_type;
    if constexpr (sizeof(N) == 8) {
      const auto signed_a = bitwise_cast<std::int64_t>(a);
      const auto signed_b = bitwise_cast<std::int64_t>(b);
      const auto size = [](V x) { return std::is_signed_v<N> ? x ^ (x >> 63) : x; };
      if (!any((size(a) | size(b)) >> 48 != V(N{0}))) {
        const auto dividend = to_float(signed_a);
        const auto half = copysign(decltype(dividend)(0.5), dividend);
        return bitwise_cast<N>(to_int((dividend + half) / to_float(signed_b)));
      }
    }
    return each_lane([](N x, N y) { return truncated_quotient(x, y); }, a, b);
  }

  // The steps of `of_integers`, which compilers do not vectorise.
  template <Simd V>
  static V of_integer_batches(V a, V b) {
    using N = typename V::value_type;
    const V zero(N{0});
    const V one(N{1});
    const auto negates = b < zero && b == V(static_cast<N>(-1));
    const V divisor = select(b == zero || negates, one, b);
    const V truncated = truncated_quotients(a, divisor);
    const V rest = a - Multiply<N>{}(truncated, divisor);
    const auto crosses = rest != zero && (rest ^ b) < zero;
    if constexpr (Quotient) {
      const V floored = select(crosses, truncated - one, truncated);
      return select(b == zero, zero, select(negates, zero - a, floored));
    } else {
      return select(crosses, rest + b, rest);
    }
  }

  template <class N>
  NDFUSE_FN static N of_integers(N a, N b) {
    const bool negates = std::is_signed_v<N> && b == static_cast<N>(-1);
    const N divisor = b == 0 || negates ? N{1} : b;
    const N truncated = truncated_quotient(a, divisor);
    const auto rest = static_cast<N>(a - truncated * divisor);
    const bool crosses = rest != 0 && (rest > 0) != (b > 0);
    if constexpr (Quotient) {
      const N quotient = negates ? Negative<N>{}(a) : static_cast<N>(truncated - N{crosses});
      return b == 0 ? N{0} : quotient;
    } else {
      return crosses ? static_cast<N>(rest + b) : rest;
    }
  }
};

template <class T>
using FloorDivide = FlooredDivision<T, true>;

template <class T>
using Remainder = FlooredDivision<T, false>;

// The step is one ULP of the stored type, even for 16-bit floats. An op would see those widened to
// float, so this is the function of a call node instead.
template <class T>
struct NextAfter : OnFloats<T> {
  using Output = T;

  NDFUSE_FN T operator()(T from, T toward) const {
    using Bits = unsigned_t<sizeof(T)>;
    const auto a = convert<compute_t<T>>(from);
    const auto b = convert<compute_t<T>>(toward);
    const auto bits = std::bit_cast<Bits>(from);
    const auto target = std::bit_cast<Bits>(toward);
    auto next = static_cast<Bits>((a < b) == (a > 0) ? bits + 1 : bits - 1);
    next = a == 0 ? static_cast<Bits>((target & sign_bit_of<T>) | 1U) : next;
    next = a < b || a > b ? next : target;
    return std::bit_cast<T>(a != a ? bits : next);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
