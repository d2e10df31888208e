// The operations that IEEE 754 defines on the sign bit alone, and so for NaN too: negation, abs,
// copysign and signbit. A device's instructions for the first two, and its 16-bit conversions, lose
// the sign of a NaN. These functions keep it.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/functors/convert.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class Op>
concept SetsSignBit = Op::sets_sign_bit;

template <class T>
inline constexpr unsigned_t<sizeof(T)> sign_bit_of =
    unsigned_t<sizeof(T)>{1} << (8 * sizeof(T) - 1);

template <class T>
NDFUSE_FN bool has_sign_bit(T x) {
  return (std::bit_cast<unsigned_t<sizeof(T)>>(x) & sign_bit_of<T>) != 0;
}

template <class T>
NDFUSE_FN T with_sign_bit(T x, bool negative) {
  using Bits = unsigned_t<sizeof(T)>;
  const auto size = static_cast<Bits>(std::bit_cast<Bits>(x) & (sign_bit_of<T> - 1U));
  return std::bit_cast<T>(static_cast<Bits>(negative ? size | sign_bit_of<T> : size));
}

template <std::floating_point T>
NDFUSE_FN T with_sign_flipped(T x) {
#if defined(__CUDA_ARCH__)
  return std::bit_cast<T>(std::bit_cast<unsigned_t<sizeof(T)>>(x) ^ sign_bit_of<T>);
#else
  return -x;
#endif
}

template <std::floating_point T>
NDFUSE_FN T with_sign_cleared(T x) {
#if defined(__CUDA_ARCH__)
  return with_sign_bit(x, false);
#else
  return abs(x);
#endif
}

// Conversions between float and a 16-bit type that keep the sign of a NaN. They cost more than the
// plain ones, so only the ops that set the sign bit use them.
struct WidenWithSign {
  using Output = float;

  template <Half H>
  NDFUSE_FN float operator()(H x) const {
    return with_sign_bit(convert<float>(x), has_sign_bit(x));
  }
};

template <Half H>
struct NarrowWithSign {
  using Output = H;

  NDFUSE_FN H operator()(float x) const { return with_sign_bit(convert<H>(x), has_sign_bit(x)); }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
