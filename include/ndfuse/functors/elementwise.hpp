// Elementwise ops. Each is one functor that serves a number, a SIMD batch and device code.
//
// Op<T> is the op on elements of type T. Its `Input` is the type that operands are converted to
// first, which is also the type of its result.
#pragma once

#include <ndfuse/core/promotion.hpp>
#include <ndfuse/functors/complex.hpp>
#include <ndfuse/functors/contraction.hpp>
#include <ndfuse/functors/primitives.hpp>
#include <ndfuse/functors/sign_bit.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Makes integer arithmetic wrap around on overflow, as it does in NumPy and in SIMD lanes. C++
// defines that only for unsigned types, so this converts to one.
template <class V>
NDFUSE_FN auto wrapping(V value) {
  if constexpr (std::integral<V>) {
    return static_cast<unsigned_t<(sizeof(V) < 4 ? 4 : sizeof(V))>>(value);
  } else {
    return value;
  }
}

template <class T>
struct Add {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::same_as<T, bool>) {
      return V(a | b);
    } else if constexpr (std::floating_point<V>) {
      return uncontracted_sum(a, b);
    } else {
      return V(wrapping(a) + wrapping(b));
    }
  }
};

template <class T>
struct Subtract {
  static_assert(!std::same_as<T, bool>, "ndfuse: bools do not subtract; use nd::cast<T> first");
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (on_device && std::floating_point<V>) {
      return uncontracted_sum(a, -b);
    } else {
      return V(wrapping(a) - wrapping(b));
    }
  }
};

template <class T>
struct Multiply {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::signed_integral<T> && Simd<V>) {
      // Where there is no instruction for it, xsimd multiplies the lanes as C++ integers, and
      // signed overflow would be undefined. So multiply them as unsigned.
      using Bits = unsigned_t<sizeof(T)>;
      return bitwise_cast<lane_t<T>>(bitwise_cast<Bits>(a) * bitwise_cast<Bits>(b));
    } else if constexpr (std::floating_point<V>) {
      return uncontracted_product(a, b);
    } else {
      return V(wrapping(a) * wrapping(b));
    }
  }
};

template <class T>
struct Divide {
  using Input = real_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    return a / b;
  }
};

template <class T>
struct Negative {
  static_assert(!std::same_as<T, bool>, "ndfuse: bools do not negate; use nd::cast<T> first");
  using Input = T;
  static constexpr bool sets_sign_bit = true;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    if constexpr (std::integral<T>) {
      return Subtract<T>{}(V(lane_t<T>{0}), x);
    } else if constexpr (Simd<V>) {
      return x ^ V(-T{0});  // xsimd subtracts from 0, which never gives -0.
    } else if constexpr (Number<V>) {
      return with_sign_flipped(x);
    } else {
      return -x;
    }
  }
};

// If either operand is NaN, so is the result, as in NumPy.
// NOLINTBEGIN(misc-redundant-expression): b != b tests for NaN.
template <class T>
struct Maximum : OnReals<T> {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::integral<T> && Simd<V>) {
      return max(a, b);
    } else if constexpr (std::integral<T>) {
      return select(a < b, b, a);
    } else if constexpr (Simd<V> && extremes_keep_first_nan) {
      return select(b != b, b, max(a, b));
    } else {
      return select(b != b, b, select(a < b, b, a));
    }
  }
};

template <class T>
struct Minimum : OnReals<T> {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::integral<T> && Simd<V>) {
      return min(a, b);
    } else if constexpr (std::integral<T>) {
      return select(b < a, b, a);
    } else if constexpr (Simd<V> && extremes_keep_first_nan) {
      return select(b != b, b, min(a, b));
    } else {
      return select(b != b, b, select(b < a, b, a));
    }
  }
};
// NOLINTEND(misc-redundant-expression)

template <class T>
struct Positive {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return x;
  }
};

template <class T>
struct Square {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return Multiply<T>{}(x, x);
  }
};

template <class T>
struct Reciprocal {
  using Input = real_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return V(lane_t<T>{1}) / x;
  }
};

template <class T>
struct Absolute : OnReals<T> {
  static constexpr bool sets_sign_bit = true;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    if constexpr (std::signed_integral<T>) {
      return select(x < V(lane_t<T>{0}), Negative<T>{}(x), x);
    } else if constexpr (std::integral<T>) {
      return x;
    } else if constexpr (Number<V>) {
      return with_sign_cleared(x);
    } else {
      return abs(x);
    }
  }
};

template <class T>
struct Sign {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    const V zero(lane_t<T>{0});
    if constexpr (ComplexNumber<T>) {
      return direction(x);
    } else if constexpr (std::is_signed_v<T>) {
      const V rest = select(x == zero, zero, x);
      return select(x > zero, V(lane_t<T>{1}), select(x < zero, V(lane_t<T>{-1}), rest));
    } else {
      return select(x == zero, zero, V(lane_t<T>{1}));
    }
  }
};

template <class T>
struct CopySign : OnFloats<T> {
  static constexpr bool sets_sign_bit = true;

  template <class V>
  NDFUSE_FN V operator()(V size, V sign) const {
    return copysign(size, sign);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
