// The two halves of softmax. Stacked as row nodes, they take each exponential once.
#pragma once

#include <ndfuse/math/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// One instruction, which may pass over a NaN. The NaN still reaches the sum of the exponentials.
struct QuickMaximum {
  template <class V>
  NDFUSE_FN V operator()(V a, V b) const {
    return select(a < b, b, a);
  }
};

// exp(x - max(x)), along each row.
template <class T>
struct ShiftedExp : Fold<T, QuickMaximum, below_all<T>> {
  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V x, V peak) const {
      return exponential(x - peak);
    }
  };
};

// x / sum(x), along each row.
template <class T>
struct Proportion : Sum<T> {
  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t /*count*/) const {
    return {V(T{1}) / state[0]};
  }

  using Apply = Multiply<T>;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
