// The reducers of softmax, log_softmax and logsumexp.
//
// softmax is two row nodes, ShiftedExp and then DivideBySum, so each exponential is computed once.
#pragma once

#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// exp(x - max(x)), along each row. The maximum may ignore a NaN, because that element's exponential
// still makes the row's sum NaN.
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
struct DivideBySum : Sum<T> {
  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t /*count*/) const {
    return {V(T{1}) / state[0]};
  }

  using Apply = Multiply<T>;
};

// The state is the largest element, and sum(exp(x - largest)) - 1. The 1 is the largest element's
// own term. It is kept out of the sum because it would round away small terms: log_softmax([20, 0])
// would begin with 0 instead of -2e-9.
template <class T>
struct LogSumExp : OnReals<T> {
  static constexpr int states = 2;
  static constexpr int results = 1;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    using Stat = typename Row::Stat;
    const Stat peak = ShiftedExp<T>{}.accumulate(row)[0];
    // Elements that equal the peak are counted separately, with no subtraction, so an infinite peak
    // works too.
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

  // The row to read in the second fold. On the host, the search for the peak has already stored the
  // row, so it is read back instead of being computed again.
  template <class Row>
  NDFUSE_FN static auto for_exponentials(const Row& row) {
    if constexpr (on_device) {
      return row;
    } else {
      return row.plain();
    }
  }
};

// softmax as one reducer, for a row that is too long to keep its exponentials. It only divides by
// the sum, so unlike LogSumExp it can afford to round small terms away. An infinite peak makes the
// whole row NaN.
template <class T>
struct Softmax : LogSumExp<T> {
  static constexpr int results = 2;

  // One term of the sum. If the peak is infinite, `shift` is 0, so the argument may be positive.
  struct Term {
    template <class V>
    NDFUSE_FN V operator()(V x, V taken) const {
      return exponential(Subtract<T>{}(x, taken));
    }
  };

  // The amount to subtract from each element. It is 0 for an infinite peak, since infinity minus
  // itself is NaN.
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
