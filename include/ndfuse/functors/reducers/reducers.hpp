// The interface that every reducer has, and the simple reducers: sum, max, argmax and their like.
//
// A reducer over elements of type `Input` is three functions, written once for all back ends:
//
//   accumulate(row)                the state of a run of elements, as `states` values
//   merge(a, a_count, b, b_count)  the state of two runs together
//   finish(state, count)           the `results` values that are computed from a state
//
// For example, the state of a mean is a sum: `merge` adds two sums, and `finish` divides by the
// count.
//
// A back end supplies the row. Its elements may lie across the lanes of SIMD batches, in one lane
// of successive batches, or in the threads of a CUDA block. A row has these members:
//
//   Stat                                 the type of one value per row: a number or a batch
//   size()                               how many elements there are
//   sample_mean()                        the mean of a part of the row that is cheap to read
//   plain()                              the same row in the form that is cheapest to compile,
//                                        for rare paths
//   fold<N>(combine, identity, step, given)
//                                        reduces the row to N values, which start at `identity`.
//                                        step(values, x, given) adds the element x to them, where
//                                        `given` is a Stat, such as a mean, for x's own row.
//                                        combine(a, b) merges two partial values.
//   find(wanted)                         the position of the first element that equals `wanted`
//                                        or is NaN; there must be one
//   any(condition)                       true if the condition holds for this row, or for another
//                                        that is computed in the same batch or block
//
// A fold may group the elements in any way, and must do so the same way every time.
//
// A reducer may also have these members:
//
//   Combine, identity()      the one op that it folds the elements with, and that op's identity.
//                            A back end may then fold them itself, in place of calling `accumulate`
//   Apply                    a function of an element and of each result for its row, which makes
//                            the reducer serve a row node such as layer_norm
//   needs_elements           if it is declared, reducing no elements is an error
//   rescales_on_overflow     true if `accumulate` has a second path for extreme rows, for which a
//                            device must leave it more registers
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/functors/elementwise.hpp>
#include <ndfuse/functors/math/logarithm.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Reduces transform(x, given) with `combine`, over every x in the row.
template <class Row, class Combine, class T, class Transform>
NDFUSE_FN typename Row::Stat fold_with(const Row& row, Combine combine, T identity,
                                       Transform transform, typename Row::Stat given) {
  const auto step = [=](auto& values, auto x, auto lane) {
    values[0] = combine(values[0], transform(x, lane));
  };
  return row.template fold<1>(combine, identity, step, given)[0];
}

// A maximum that takes one instruction, but may ignore a NaN.
struct QuickMaximum {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    if constexpr (Simd<V>) {
      return fmax(a, b);
    } else if constexpr (on_device && std::floating_point<V>) {
      return std::fmax(a, b);
    } else {
      return select(a < b, b, a);
    }
  }
};

struct Itself {
  template <class V>
  NDFUSE_FN V operator()(V x, V /*given*/) const {
    return x;
  }
};

enum class Identity : std::uint8_t { zero, one, below_all, above_all, nan };

template <class T, Identity Which>
NDFUSE_FN constexpr lane_t<T> identity_of() {
  if constexpr (Which == Identity::zero || Which == Identity::one) {
    return lane_t<T>{Which == Identity::one};
  } else if constexpr (Which == Identity::nan) {
    return not_a_number<T>;
  } else if constexpr (std::floating_point<T>) {
    return Which == Identity::below_all ? -upper_limit<T> : upper_limit<T>;
  } else {
    return Which == Identity::below_all ? lane_t<T>{lowest<T>} : lane_t<T>{largest<T>};
  }
}

// A reducer that reads each element once, and combines them with one op.
template <class Reducer>
concept SingleFold = requires { typename Reducer::Combine; };

// A reducer that applies one associative op, such as a sum or a maximum.
template <class T, class Op, Identity Start>
struct Fold {
  using Input = T;
  using Combine = Op;
  static constexpr int states = 1;
  static constexpr int results = 1;

  NDFUSE_FN static constexpr lane_t<T> identity() { return identity_of<T, Start>(); }

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 1> accumulate(const Row& row) const {
    return {fold_with(row, Op{}, identity(), Itself{}, typename Row::Stat(identity()))};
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

template <class T>
struct Sum : Fold<T, Add<T>, Identity::zero> {};

template <class T>
struct Largest : Fold<T, Maximum<T>, Identity::below_all> {
  static constexpr bool needs_elements = true;
};

template <class T>
struct Smallest : Fold<T, Minimum<T>, Identity::above_all> {
  static constexpr bool needs_elements = true;
};

template <class T>
struct AnyTrue : Fold<T, Maximum<T>, Identity::below_all> {};

template <class T>
struct AllTrue : Fold<T, Minimum<T>, Identity::above_all> {};

// The reducer of argmax and argmin. Its state is the extreme value and the position where that
// first occurs. Both must be of type T, and a float holds whole numbers exactly only up to 2^24, so
// the position is stored as the bits of an unsigned integer.
template <class T, template <class> class Extreme>
struct FirstExtreme {
  using Input = T;
  using Count = unsigned_t<sizeof(T)>;
  static constexpr int states = 2;
  static constexpr int results = 1;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    const auto extreme = Extreme<T>{}.accumulate(row)[0];
    const auto to_bits = [](T position) { return std::bit_cast<T>(static_cast<Count>(position)); };
    return {extreme, each_lane(to_bits, row.find(extreme))};
  }

  template <class V>
  NDFUSE_FN Values<V, 2> merge(Values<V, 2> a, index_t a_count, Values<V, 2> b, index_t) const {
    const V extreme = Extreme<T>{}.template merge<V>({a[0]}, 0, {b[0]}, 0)[0];
    const auto move_on = [=](T bits) {
      return std::bit_cast<T>(std::bit_cast<Count>(bits) + static_cast<Count>(a_count));
    };
    return {extreme, select(is_sought(a[0], extreme), a[1], each_lane(move_on, b[1]))};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[1]};
  }

  struct ToIndex {
    using Output = index_t;

    NDFUSE_FN index_t operator()(T bits) const {
      return static_cast<index_t>(std::bit_cast<Count>(bits));
    }
  };
};

template <class T>
struct Mean : Sum<T> {
  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t count) const {
    return {state[0] / V(static_cast<lane_t<T>>(count))};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
