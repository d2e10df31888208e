// Ops that compute a * b + c.
#pragma once

#include <cmath>

#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The inner step of a matrix product or an affine map. It is fused where the hardware has FMA.
// Integers wrap around, and for bools it is (a and b) or sum.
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

// The op of nd::fma. Real numbers always round once, even where that takes a library call for each
// lane.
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
