// Tests of elements, and the choice between two.
//
// A relation gives a bool for numbers and a mask for batches.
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

// A relation as the function of a call.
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
};

template <class T>
struct IsClose {
  using Output = bool;

  part_t<T> relative;
  part_t<T> absolute;

  NDFUSE_FN bool operator()(lane_t<T> a, lane_t<T> b, lane_t<bool> equal_nan) const {
    const bool within = size(a - b) <= absolute + relative * size(b);
    return (within && IsFinite{}(b)) || a == b || (equal_nan != 0 && IsNan{}(a) && IsNan{}(b));
  }

 private:
  NDFUSE_FN static part_t<T> size(lane_t<T> x) {
    if constexpr (ComplexNumber<T>) {
      return Modulus<part_t<T>>{}(x);
    } else {
      return abs(x);
    }
  }
};

// A relation as an op: 1 where it holds, and 0 elsewhere.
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
