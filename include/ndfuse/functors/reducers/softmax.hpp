// The two halves of softmax. Stacked as row nodes, they take each exponential once.
#pragma once

#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// exp(x - max(x)), along each row. A NaN still reaches the sum of the exponentials.
template <class T>
struct ShiftedExp : Fold<T, QuickMaximum, Identity::below_all> {
  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V x, V peak) const {
      if constexpr (Simd<V>) {
        return exponential_of_nonpositive(x - peak);
      } else {
        return exponential(Subtract<T>{}(x, peak));
      }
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

// The state is the largest element, and the sum of the exponentials once that is taken from each.
template <class T>
struct LogSumExp : OnReals<T> {
  static constexpr int states = 2;
  static constexpr int results = 1;

  // Beside an infinite peak nothing is taken away, so the exponent has no bound.
  struct Term {
    template <class V>
    NDFUSE_FN V operator()(V x, V taken) const {
      return exponential(Subtract<T>{}(x, taken));
    }
  };

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    const auto peak = ShiftedExp<T>{}.accumulate(row)[0];
    if constexpr (on_device) {
      return {peak, fold_with(row, Add<T>{}, T{0}, Term{}, shift(peak))};
    } else {
      return {peak, fold_with(row.plain(), Add<T>{}, T{0}, Term{}, shift(peak))};
    }
  }

  template <class V>
  NDFUSE_FN Values<V, 2> merge(Values<V, 2> a, index_t, Values<V, 2> b, index_t) const {
    const V peak = QuickMaximum{}(a[0], b[0]);
    const auto share = [&](const Values<V, 2>& part) {
      return select(part[0] == peak, part[1], part[1] * exponential(part[0] - peak));
    };
    return {peak, share(a) + share(b)};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    return {shift(state[0]) + logarithm(state[1])};
  }

  // Taking an infinity from itself would give NaN.
  template <class V>
  NDFUSE_FN static V shift(V peak) {
    return select(abs(peak) <= V(largest<T>), peak, V(T{0}));
  }
};

// Both halves from one state, for a row that is too long to keep its exponentials. An infinite peak
// makes the whole row NaN.
template <class T>
struct Softmax : LogSumExp<T> {
  static constexpr int results = 2;

  template <class V>
  NDFUSE_FN Values<V, 2> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[0], fma(state[0], V(T{0}), V(T{1}) / state[1])};
  }

  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V x, V peak, V scale) const {
      return typename ShiftedExp<T>::Apply{}(x, peak) * scale;
    }
  };
};

// x - logsumexp(x), along each row. An infinite peak makes the whole row NaN.
template <class T>
struct LogSoftmax : LogSumExp<T> {
  static constexpr int results = 2;

  template <class V>
  NDFUSE_FN Values<V, 2> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[0], fma(state[0], V(T{0}), logarithm(state[1]))};
  }

  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V x, V peak, V log_sum) const {
      return Subtract<T>{}(x, peak) - log_sum;
    }
  };
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
