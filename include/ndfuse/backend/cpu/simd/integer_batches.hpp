// Makes `v * 0.5` a compile error where v is a batch of integers.
//
// xsimd would convert 0.5 to the batch's integer type, so a function passed to map_simd would
// silently give zeros. Wrapping the batch in another class could not catch that, because xsimd's
// functions return xsimd::batch, and a user's function may name that type. Instead, these overloads
// are a better match than the conversion, and they match only this mistake.
#pragma once

#include <concepts>

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/core/integers.hpp>

#if !defined(__CUDACC__)

namespace ndfuse::detail {

template <class Number>
constexpr auto refuse_truncation() {
  static_assert(always_false<Number>,
                "ndfuse: a floating number would be truncated to fit this batch of integers; give "
                "map_simd nd::cast<float> of the array, or use nd::map");
}

}  // namespace ndfuse::detail

namespace xsimd {

#define NDFUSE_REFUSE(op)                                                   \
  template <std::integral T, class Arch, ndfuse::detail::Floating Number>   \
  auto operator op(const batch<T, Arch>& /*integers*/, Number /*number*/) { \
    return ndfuse::detail::refuse_truncation<Number>();                     \
  }                                                                         \
  template <std::integral T, class Arch, ndfuse::detail::Floating Number>   \
  auto operator op(Number /*number*/, const batch<T, Arch>& /*integers*/) { \
    return ndfuse::detail::refuse_truncation<Number>();                     \
  }

#define NDFUSE_REFUSE_WITH_ASSIGNMENT(op)                                  \
  NDFUSE_REFUSE(op)                                                        \
  template <std::integral T, class Arch, ndfuse::detail::Floating Number>  \
  auto operator op## = (batch<T, Arch>& /*integers*/, Number /*number*/) { \
    return ndfuse::detail::refuse_truncation<Number>();                    \
  }

NDFUSE_REFUSE_WITH_ASSIGNMENT(+)
NDFUSE_REFUSE_WITH_ASSIGNMENT(-)
NDFUSE_REFUSE_WITH_ASSIGNMENT(*)
NDFUSE_REFUSE_WITH_ASSIGNMENT(/)
NDFUSE_REFUSE(%)
NDFUSE_REFUSE(==)
NDFUSE_REFUSE(!=)
NDFUSE_REFUSE(<)
NDFUSE_REFUSE(<=)
NDFUSE_REFUSE(>)
NDFUSE_REFUSE(>=)

#undef NDFUSE_REFUSE
#undef NDFUSE_REFUSE_WITH_ASSIGNMENT

}  // namespace xsimd

#endif
