// Rounding to whole numbers, floor division with its remainder, and nextafter.
#pragma once

#include <bit>

#include <ndfuse/functors/bitwise.hpp>
#include <ndfuse/functors/convert.hpp>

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
    if constexpr (std::integral<T>) {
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
  template <class N>
  NDFUSE_FN static N of_integers(N a, N b) {
    const bool negates = std::is_signed_v<N> && b == static_cast<N>(-1);
    const N divisor = b == 0 || negates ? N{1} : b;
    // No SIMD instruction divides integers, but dividing in a wider floating type gives the exact
    // whole part.
    using Wide = std::conditional_t<(sizeof(N) < 8), float_holding_t<N>, N>;
    const auto truncated = static_cast<N>(static_cast<Wide>(a) / static_cast<Wide>(divisor));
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
    constexpr auto sign = static_cast<Bits>(Bits{1} << (8 * sizeof(T) - 1));
    const auto a = convert<compute_t<T>>(from);
    const auto b = convert<compute_t<T>>(toward);
    const auto bits = std::bit_cast<Bits>(from);
    const auto target = std::bit_cast<Bits>(toward);
    auto next = static_cast<Bits>((a < b) == (a > 0) ? bits + 1 : bits - 1);
    next = a == 0 ? static_cast<Bits>((target & sign) | 1U) : next;
    next = a < b || a > b ? next : target;
    return std::bit_cast<T>(a != a ? bits : next);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
