// Comparisons, tests such as isnan, and the selection that where() makes.
//
// A relation is a functor that gives a bool for numbers and a mask for batches.
#pragma once

#include <utility>

#include <ndfuse/functors/complex.hpp>
#include <ndfuse/functors/sign_bit.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

#define NDFUSE_RELATION(Name, op, ordering)     \
  struct Name {                                 \
    static constexpr bool orders = ordering;    \
                                                \
    template <class V>                          \
    NDFUSE_FN auto operator()(V a, V b) const { \
      return a op b;                            \
    }                                           \
  };

NDFUSE_RELATION(Equal, ==, false)
NDFUSE_RELATION(NotEqual, !=, false)
NDFUSE_RELATION(Less, <, true)
NDFUSE_RELATION(LessEqual, <=, true)
NDFUSE_RELATION(Greater, >, true)
NDFUSE_RELATION(GreaterEqual, >=, true)
#undef NDFUSE_RELATION

struct IsNan {
  template <class V>
  NDFUSE_FN auto operator()(V x) const {
    return x != x;  // NOLINT(misc-redundant-expression)
  }
};

struct IsInfinite {
  template <class V>
  NDFUSE_FN auto operator()(V x) const {
    return abs(x) == V(infinity<float>);
  }

  template <class T>
  NDFUSE_FN bool operator()(Complex<T> z) const {
    return (*this)(z.re) || (*this)(z.im);
  }
};

struct IsFinite {
  template <class V>
  NDFUSE_FN auto operator()(V x) const {
    return abs(x) < V(infinity<float>);
  }

  template <class T>
  NDFUSE_FN bool operator()(Complex<T> z) const {
    return (*this)(z.re) && (*this)(z.im);
  }
};

struct HasSignBit {
  static constexpr bool orders = true;

  template <class V>
  NDFUSE_FN auto operator()(V x) const {
    if constexpr (Half<V>) {
      return has_sign_bit(x);
    } else {
      return copysign(V(1), x) < V(0);
    }
  }
};

// Splits a real number into two doubles whose sum is exactly that number. A double has 53
// significant bits, so the lowest 11 bits of a 64-bit integer go into the second one.
template <Number T>
NDFUSE_FN Values<double, 2> exact_parts(T x) {
  if constexpr (std::integral<T> && sizeof(T) == 8) {
    const T low = x % 2048;
    return {static_cast<double>(x - low), static_cast<double>(static_cast<int>(low))};
  } else {
    return {static_cast<double>(x), 0};
  }
}

// a - b, for an integer and a number of any type. Neither is rounded first, so the sign is right,
// and it is 0 only if they are equal.
template <class A, class B>
NDFUSE_FN auto true_difference(A a, B b) {
  if constexpr (!Number<A>) {
    return Complex<double>(true_difference(a.re, b), static_cast<double>(a.im));
  } else if constexpr (!Number<B>) {
    return -true_difference(b, a);
  } else {
    const auto first = exact_parts(a);
    const auto second = exact_parts(b);
    return (first[0] - second[0]) + (first[1] - second[1]);
  }
}

// Wraps a relation as the function of a call node, with a bool result.
template <class Relation>
struct Test {
  using Output = bool;

  template <class V, std::same_as<V>... Others>
  NDFUSE_FN bool operator()(V first, Others... others) const {
    return Relation{}(first, others...);
  }

  // Integers of two types compare by value, even where no type holds both.
  template <std::integral A, std::integral B>
    requires(!std::same_as<A, B>)
  NDFUSE_FN bool operator()(A a, B b) const {
    using Common = promote_t<A, B>;
    if constexpr (std::integral<Common>) {
      return Relation{}(Common{a}, Common{b});
    } else {
      return Relation{}(int{std::cmp_greater(a, b)}, int{std::cmp_less(a, b)});
    }
  }

  // An integer and a floating or complex number also compare by exact value.
  template <class A, class B>
    requires(std::integral<A> != std::integral<B>)
  NDFUSE_FN bool operator()(A a, B b) const {
    using Difference = decltype(true_difference(a, b));
    return Relation{}(true_difference(a, b), Difference(0));
  }
};

// The test of isclose(), with tolerances of the real type T. The operands are either two values of
// one floating or complex type, or an integer and any number.
template <class T>
struct IsClose {
  using Output = bool;

  T relative;
  T absolute;

  template <class A, class B>
  NDFUSE_FN bool operator()(A a, B b, lane_t<bool> equal_nan) const {
    if constexpr (std::integral<A> || std::integral<B>) {
      const T distance = size(true_difference(a, b));
      return distance == 0 || (distance <= absolute + relative * size(b) && IsFinite{}(distance));
    } else {
      const bool within = size(a - b) <= absolute + relative * size(b);
      return (within && IsFinite{}(b)) || a == b || (equal_nan != 0 && IsNan{}(a) && IsNan{}(b));
    }
  }

 private:
  template <class V>
  NDFUSE_FN static T size(V x) {
    if constexpr (Number<V>) {
      return abs(static_cast<T>(x));
    } else {
      return Modulus<T>{}({static_cast<T>(x.re), static_cast<T>(x.im)});
    }
  }
};

// Wraps a relation as an op whose result stays of type T: 1 where it holds, and 0 elsewhere.
template <class T, class Relation>
struct Indicator {
  using Input = T;

  template <class V, class... Others>
  NDFUSE_FN V operator()(V first, Others... others) const {
    return select(Relation{}(first, others...), V(lane_t<T>{1}), V(lane_t<T>{0}));
  }
};

template <class T>
struct Where {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V condition, V a, V b) const {
    return select(condition == V(lane_t<T>{0}), b, a);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
