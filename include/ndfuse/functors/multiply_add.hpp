// The one step of a matrix product.
#pragma once

#include <cmath>

#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// a * b + sum. Integers wrap around, and for bools it is (a and b) or sum.
template <class T>
struct MultiplyAdd {
  template <class V>
  NDFUSE_FN V operator()(V a, V b, V sum) const {
    if constexpr (std::floating_point<T> && Simd<V>) {
      return fma(a, b, sum);
    } else if constexpr (std::floating_point<T> && has_fma) {
      return std::fma(a, b, sum);  // Left to choose, the compiler may fuse only some of a loop.
    } else {
      return Add<T>{}(Multiply<T>{}(a, b), sum);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
