// a * b + c as one op.
#pragma once

#include <cmath>

#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The step of a matrix product or an affine map, fused where the hardware can. Integers wrap
// around, and for bools it is (a and b) or sum.
template <class T>
struct MultiplyAdd {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b, V sum) const {
    if constexpr (std::floating_point<T> && Simd<V>) {
      return fma(a, b, sum);
    } else if constexpr (std::floating_point<T> && (has_fma || on_device)) {
      return std::fma(a, b, sum);  // Left to choose, the compiler may fuse only some of a loop.
    } else {
      return Add<T>{}(Multiply<T>{}(a, b), sum);
    }
  }
};

// The same, with one rounding of real numbers even where that takes a call for each lane.
template <class T>
struct FusedMultiplyAdd {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b, V c) const {
    if constexpr (std::floating_point<T> && !has_fma) {
      return each_lane([](T x, T y, T z) { return std::fma(x, y, z); }, a, b, c);
    } else {
      return MultiplyAdd<T>{}(a, b, c);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
