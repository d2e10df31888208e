// Bitwise ops and shifts on integers and bools.
#pragma once

#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

#define NDFUSE_BITWISE_OP(Name, op)          \
  template <class T>                         \
  struct Name : OnIntegers<T> {              \
    template <class V>                       \
    NDFUSE_FN V operator()(V a, V b) const { \
      return V(a op b);                      \
    }                                        \
  };

NDFUSE_BITWISE_OP(BitwiseAnd, &)
NDFUSE_BITWISE_OP(BitwiseOr, |)
NDFUSE_BITWISE_OP(BitwiseXor, ^)
#undef NDFUSE_BITWISE_OP

template <class T>
struct BitwiseInvert : OnIntegers<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return V(x ^ V(static_cast<lane_t<T>>(std::same_as<T, bool> ? 1 : -1)));
  }
};

// NumPy treats bools as int8 in shifts, floor division and powers.
template <class T>
using without_bool_t = std::conditional_t<std::same_as<T, bool>, std::int8_t, T>;

// A count that is negative, or at least the width of the type, shifts every bit out.
template <class T, bool Left>
struct Shift : OnIntegers<without_bool_t<T>> {
  template <class V>
  NDFUSE_FN V operator()(V x, V count) const {
    if constexpr (Simd<V> && sizeof(T) == 8) {
      // Compilers vectorise `shift` only for narrower types.
      const auto within = count >> 6 == V(0);
      const V places = select(within, count, V(63));
      const V shifted = Left ? bitwise_cast<lane_t<T>>(bitwise_cast<std::uint64_t>(x)
                                                       << bitwise_cast<std::uint64_t>(places))
                             : x >> places;
      return !Left && std::is_signed_v<T> ? shifted : select(within, shifted, V(0));
    } else {
      return each_lane([](auto a, auto b) { return shift(a, b); }, x, count);
    }
  }

 private:
  template <class N>
  NDFUSE_FN static N shift(N x, N count) {
    constexpr unsigned last = 8 * sizeof(N) - 1;
    const bool within = wrapping(count) <= last;
    const unsigned places = within ? static_cast<unsigned>(count) : last;
    const N shifted = Left ? static_cast<N>(wrapping(x) << places) : static_cast<N>(x >> places);
    return within || (!Left && std::is_signed_v<N>) ? shifted : N{0};
  }
};

template <class T>
using LeftShift = Shift<T, true>;

template <class T>
using RightShift = Shift<T, false>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
