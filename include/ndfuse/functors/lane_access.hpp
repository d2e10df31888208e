// Reads and writes one element of a user's array through a pointer to its lane type.
//
// A kernel sees `long long`, `char32_t` and the words of a struct as fixed-width integers, and
// std::complex as math::Complex. Dereferencing such a pointer would break strict aliasing, so
// integers go through memcpy, and complex numbers through their parts, as the standard allows. Each
// is still one instruction.
#pragma once

#include <cstring>

#include <ndfuse/functors/complex.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class Lane>
inline constexpr bool is_complex_lane = false;

template <class T>
inline constexpr bool is_complex_lane<Complex<T>> = true;

// A kernel on a device shares no code with the user's accesses, so there the pointer is used as is.
template <class Lane>
NDFUSE_FN Lane load_lane(const Lane* from) {
  if constexpr (!on_device && std::integral<Lane>) {
    Lane value;
    memcpy(&value, from, sizeof value);
    return value;
  } else if constexpr (!on_device && is_complex_lane<Lane>) {
    const auto* const parts = reinterpret_cast<const decltype(Lane::re)*>(from);
    return {parts[0], parts[1]};
  } else {
    return *from;
  }
}

template <class Lane>
NDFUSE_FN void store_lane(Lane* to, std::type_identity_t<Lane> value) {
  if constexpr (!on_device && std::integral<Lane>) {
    memcpy(to, &value, sizeof value);
  } else if constexpr (!on_device && is_complex_lane<Lane>) {
    auto* const parts = reinterpret_cast<decltype(Lane::re)*>(to);
    parts[0] = value.re;
    parts[1] = value.im;
  } else {
    *to = value;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
