// The plain reductions, and the form that every reducer has.
//
// A reducer over elements of type `Input` is three functions, written once for all back ends:
//
//   scan(row)                    the state of a run of elements, as `states` values
//   merge(a, a_count, b, b_count)  the state of two runs together
//   finish(state, count)         the `results` values that the state stands for
//
// A back end supplies the row, which may lie along SIMD lanes, down them, or over a block of CUDA
// threads. It offers:
//
//   Stat                                 the type of one value per row: a number or a batch
//   size()                               how many elements there are
//   sample_mean()                        the mean of a part of the row that is cheap to read
//   plain()                              the same row in the form that is cheapest to compile,
//                                        for rare paths
//   fold<N>(combine, identity, step, given)
//                                        N running values. step(values, x, given) takes in one
//                                        more element, with its row's lane of the Stat `given`;
//                                        combine joins two values.
//   any(condition)                       true if it holds for this row or one computed with it
//
// A fold may group the elements in any way, and must do so the same way every time.
#pragma once

#include <ndfuse/math/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Joins transform(x, given) for every x in the row.
template <class Row, class Combine, class T, class Transform>
NDFUSE_FN typename Row::Stat fold_with(const Row& row, Combine combine, T identity,
                                       Transform transform, typename Row::Stat given) {
  const auto step = [=](auto& values, auto x, auto lane) {
    values[0] = combine(values[0], transform(x, lane));
  };
  return row.template fold<1>(combine, identity, step, given)[0];
}

struct Itself {
  template <class V>
  NDFUSE_FN V operator()(V x, V /*given*/) const {
    return x;
  }
};

// A reduction that is one associative op.
template <class T, class Op, T Identity()>
struct Fold {
  using Input = T;
  static constexpr int states = 1;
  static constexpr int results = 1;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 1> scan(const Row& row) const {
    constexpr auto identity = static_cast<lane_t<T>>(Identity());
    return {fold_with(row, Op{}, identity, Itself{}, typename Row::Stat(identity))};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> merge(Values<V, 1> a, index_t, Values<V, 1> b, index_t) const {
    return {Op{}(a[0], b[0])};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t /*count*/) const {
    return state;
  }
};

template <class T, int Value>
NDFUSE_FN constexpr T constant() {
  return T{Value};
}

template <class T>
NDFUSE_FN constexpr T below_all() {
  if constexpr (std::floating_point<T>) {
    return -infinity<T>;
  } else {
    return lowest<T>;
  }
}

template <class T>
NDFUSE_FN constexpr T above_all() {
  if constexpr (std::floating_point<T>) {
    return infinity<T>;
  } else {
    return largest<T>;
  }
}

template <class T>
struct Sum : Fold<T, Add<T>, constant<T, 0>> {};

template <class T>
struct Product : Fold<T, Multiply<T>, constant<T, 1>> {};

template <class T>
struct Largest : Fold<T, Maximum<T>, below_all<T>> {
  static constexpr bool needs_elements = true;
};

template <class T>
struct Smallest : Fold<T, Minimum<T>, above_all<T>> {
  static constexpr bool needs_elements = true;
};

template <class T>
struct Mean : Sum<T> {
  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t count) const {
    return {state[0] / V(static_cast<T>(count))};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
