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
      return exponential_of_nonpositive(Subtract<T>{}(x, peak));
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

// The state is the largest element, and sum(exp(x - largest)) - 1. The largest element's own term
// is that 1, and to add it would round away terms that are small: log_softmax([20, 0]) would begin
// with 0, and not with -2e-9.
template <class T>
struct LogSumExp : OnReals<T> {
  static constexpr int states = 2;
  static constexpr int results = 1;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    using Stat = typename Row::Stat;
    const Stat peak = ShiftedExp<T>{}.accumulate(row)[0];
    // Elements that equal the peak are counted apart, which serves for an infinite peak too.
    const auto add_term = [](auto& sums, auto x, auto top) {
      using V = decltype(x);
      const auto is_top = x == top;
      sums[0] = select(is_top, sums[0], sums[0] + typename ShiftedExp<T>::Apply{}(x, top));
      sums[1] = select(is_top, sums[1] + V(T{1}), sums[1]);
    };
    const auto sums = for_exponentials(row).template fold<2>(Add<T>{}, T{0}, add_term, peak);
    return {peak, sums[0] + (sums[1] - Stat(T{1}))};
  }

  template <class V>
  NDFUSE_FN Values<V, 2> merge(Values<V, 2> a, index_t, Values<V, 2> b, index_t) const {
    const auto rises = a[0] < b[0];
    const V gap = select(a[0] == b[0], V(T{0}), -abs(a[0] - b[0]));
    const V lower_sum = V(T{1}) + select(rises, a[1], b[1]);
    return {select(rises, b[0], a[0]),
            fma(lower_sum, exponential_of_nonpositive(gap), select(rises, b[1], a[1]))};
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[0] + log_of_sum(state)};
  }

 protected:
  // The logarithm of the rounded sum, corrected by what the rounding lost. An empty row's sum is 0.
  template <class V>
  NDFUSE_FN static V log_of_sum(Values<V, 2> state) {
    const V one(T{1});
    const V sum = one + state[1];
    return logarithm(sum) + (state[1] - (sum - one)) / at_least(sum, one);
  }

  // The host reads the row that the search for the peak has stored.
  template <class Row>
  NDFUSE_FN static auto for_exponentials(const Row& row) {
    if constexpr (on_device) {
      return row;
    } else {
      return row.plain();
    }
  }
};

// Both halves from one state, for a row that is too long to keep its exponentials. It divides by
// the sum, so there the small terms do not matter. An infinite peak makes the whole row NaN.
template <class T>
struct Softmax : LogSumExp<T> {
  static constexpr int results = 2;

  // Beside an infinite peak nothing is taken away, so the exponent has no bound.
  struct Term {
    template <class V>
    NDFUSE_FN V operator()(V x, V taken) const {
      return exponential(Subtract<T>{}(x, taken));
    }
  };

  // Taking an infinity from itself would give NaN.
  template <class V>
  NDFUSE_FN static V shift(V peak) {
    return select(abs(peak) <= V(largest<T>), peak, V(T{0}));
  }

  template <class V>
  NDFUSE_FN static Values<V, 2> state_from(V peak, V sum_of_terms) {
    return {peak, sum_of_terms - V(T{1})};
  }

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    const auto peak = ShiftedExp<T>{}.accumulate(row)[0];
    return state_from(peak,
                      fold_with(this->for_exponentials(row), Add<T>{}, T{0}, Term{}, shift(peak)));
  }

  template <class V>
  NDFUSE_FN Values<V, 2> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[0], fma(state[0], V(T{0}), V(T{1}) / (V(T{1}) + state[1]))};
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
    return {state[0], fma(state[0], V(T{0}), this->log_of_sum(state))};
  }

  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V x, V peak, V log_sum) const {
      return Subtract<T>{}(x, peak) - log_sum;
    }
  };
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
