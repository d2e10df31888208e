// Elementwise ops. Each is one functor that serves a number, a SIMD batch and device code.
//
// Op<T> is the op on elements of type T. Its `Input` is the type that operands are converted to
// first, which is also the type of its result.
#pragma once

#include <ndfuse/core/promotion.hpp>
#include <ndfuse/math/exponential.hpp>
#include <ndfuse/math/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Integers wrap around, as in NumPy and in SIMD lanes. In C++ only unsigned arithmetic does.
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
    return V(wrapping(a) - wrapping(b));
  }
};

template <class T>
struct Multiply {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::signed_integral<T> && requires { typename V::arch_type; }) {
      // Where no instruction does it, xsimd multiplies the lanes as C++ integers.
      using Bits = unsigned_t<sizeof(T)>;
      return bitwise_cast<lane_t<T>>(bitwise_cast<Bits>(a) * bitwise_cast<Bits>(b));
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

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    if constexpr (std::integral<T>) {
      return Subtract<T>{}(V(lane_t<T>{0}), x);
    } else {
      return -x;
    }
  }
};

// A NaN on either side wins, as in NumPy.
template <class T>
struct Maximum {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::integral<T>) {
      return select(a < b, b, a);
    } else {
      return select(b != b, b, select(a < b, b, a));
    }
  }
};

template <class T>
struct Minimum {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (std::integral<T>) {
      return select(b < a, b, a);
    } else {
      return select(b != b, b, select(b < a, b, a));
    }
  }
};

template <class T>
struct Sqrt {
  using Input = real_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return sqrt(x);
  }
};

template <class T>
struct Exp {
  using Input = real_t<T>;

  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return exponential(x);
  }
};

// Converts one number. Where C++ leaves a floating value's conversion undefined, this saturates
// and sends NaN to 0, so that every place gives the same integer.
template <class To, class From>
NDFUSE_FN To convert(From x) {
  if constexpr (std::same_as<To, bool>) {
    return x != From{0};
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    constexpr auto low = static_cast<From>(lowest<To>);
    constexpr auto high =
        static_cast<From>((largest<To> >> 1) + 1) * 2;  // Exact, as largest is not.
    const To inside = static_cast<To>(x >= low && x < high ? x : From{0});
    return select(x >= high, To{largest<To>}, select(x < low, To{lowest<To>}, inside));
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
