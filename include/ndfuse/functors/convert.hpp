// Conversions between element types.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/functors/complex.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <Half H>
NDFUSE_FN float widen(H x) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<H, float16>) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(std::bit_cast<std::uint16_t>(x)));
    return wide;
  } else {
    return __uint_as_float(std::uint32_t{std::bit_cast<std::uint16_t>(x)} << 16U);
  }
#else
  return x;
#endif
}

template <Half H, Number From>
NDFUSE_FN H narrow(From x) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<From, float> && (std::same_as<H, float16> || __CUDA_ARCH__ >= 800)) {
    std::uint16_t bits;
    if constexpr (std::same_as<H, float16>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    } else {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    }
    return std::bit_cast<H>(bits);
  }
#endif
  return H(x);
}

// Converts one value. Where C++ leaves the conversion of a floating value to an integer undefined,
// this saturates and turns NaN into 0, so that every place gives the same integer.
template <class To, class From>
NDFUSE_FN lane_t<To> convert(From x) {
  using Lane = lane_t<To>;
  if constexpr (Half<From>) {
    return convert<To>(widen(x));
  } else if constexpr (std::same_as<To, bool>) {
    return x != From{0};
  } else if constexpr (!Number<From> && ComplexNumber<To>) {
    return {convert<part_t<To>>(x.re), convert<part_t<To>>(x.im)};
  } else if constexpr (!Number<From>) {
    return convert<To>(x.re);
  } else if constexpr (Half<To>) {
    return narrow<To>(x);
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    constexpr auto low = static_cast<From>(lowest<To>);
    constexpr auto high =
        static_cast<From>((largest<To> >> 1) + 1) * 2;  // Exact, as largest is not.
    const auto inside = static_cast<Lane>(x >= low && x < high ? x : From{0});
    return select(x >= high, Lane{largest<Lane>}, select(x < low, Lane{lowest<Lane>}, inside));
  } else {
    return static_cast<Lane>(x);
  }
}

template <class To>
struct Convert {
  using Output = To;

  template <class From>
  NDFUSE_FN lane_t<To> operator()(From x) const {
    return convert<To>(x);
  }
};

// Rounds a result that was computed in float to a 16-bit type. It is a distinct type from Convert
// because further arithmetic may skip this rounding, but never that of an explicit cast.
template <Half H>
struct Narrow : Convert<H> {};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
