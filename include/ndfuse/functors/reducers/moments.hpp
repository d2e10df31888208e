// Mean and variance, and what is built on them: var, stddev and layer_norm.
#pragma once

#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The state of a run of elements is its mean and its sum of squared deviations.
//
// A run usually takes one pass. It sums the deviations d = x - c and their squares about an
// estimate c, which is the mean of a small sample, and then corrects both results:
//
//   mean    = c + sum(d) / n
//   squares = sum(d^2) - sum(d)^2 / n
//
// That subtraction is accurate while c is within a standard deviation of the true mean. If it is
// not, the run is summed again about the corrected mean, which is the corrected two-pass algorithm.
// The states of two runs are merged by Chan's formula.
//
// The mean is kept as two numbers, `mean + mean_error`, since its rounding error can exceed the
// spread of the data. If `squares` overflows, `scaled_squares` holds the same sum for the elements
// multiplied by `shrink`. Otherwise that field is not used.
template <class T>
struct Moments {
  using Input = T;
  static constexpr int states = 4;
  static constexpr bool rescales_on_overflow = true;
  enum Field : std::uint8_t { mean, mean_error, squares, scaled_squares };

  static constexpr T shrink = range_step<T, -5>;
  static constexpr T grow = range_step<T, 5>;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, states> accumulate(const Row& row) const {
    auto state = measure<false>(row);
    if (row.any(overflowed(state))) [[unlikely]] {
      state = rescue(row.plain(), state);
    }
    return state;
  }

  template <class V>
  NDFUSE_FN Values<V, states> merge(Values<V, states> a, index_t a_count, Values<V, states> b,
                                    index_t b_count) const {
    return merged<Moments>(a, a_count, b, b_count);
  }

  // By the `joined` of this class, or of one that is derived from it.
  template <class Joiner, class V>
  NDFUSE_FN static Values<V, states> merged(Values<V, states> a, index_t a_count,
                                            Values<V, states> b, index_t b_count) {
    const T share = static_cast<T>(b_count) / static_cast<T>(a_count + b_count);
    return Joiner::joined(a, b, V(share), V(static_cast<T>(a_count) * share));
  }

  // Chan's formula. `share` is b's part of the total count, and `weight` is that times a's count.
  template <class V>
  NDFUSE_FN static Values<V, states> joined(Values<V, states> a, Values<V, states> b, V share,
                                            V weight) {
    const V gap = gap_between(a, b);
    auto state = normalized(a[mean], fma(gap, share, a[mean_error]),
                            fma(gap * weight, gap, a[squares] + b[squares]));
    if (any(overflowed(state))) {
      const V small_gap = gap * V(shrink);
      state[scaled_squares] = fma(small_gap * weight, small_gap, scaled(a) + scaled(b));
    }
    return state;
  }

  template <class V>
  NDFUSE_FN static auto overflowed(const Values<V, states>& state) {
    // The test is negated to catch NaN too, which an overflow gives through infinity minus
    // infinity.
    return !(state[squares] <= V(largest<T>));
  }

 protected:
  template <class V>
  NDFUSE_FN static V gap_between(const Values<V, states>& a, const Values<V, states>& b) {
    return (b[mean] - a[mean]) + (b[mean_error] - a[mean_error]);
  }

  // The size of a row is one integer, or a Stat if the row leaves some of its elements out.
  template <class Stat, class Size>
  NDFUSE_FN static Stat inverse_of(Size size) {
    if constexpr (std::integral<Size>) {
      return Stat(1 / static_cast<T>(size));
    } else {
      return Stat(T{1}) / size;
    }
  }

 private:
  template <class V>
  NDFUSE_FN static V scaled(const Values<V, states>& state) {
    return select(overflowed(state), state[scaled_squares], state[squares] * V(shrink) * V(shrink));
  }

  // Builds a state, with the mean split into a rounded value and its rounding error.
  template <class V>
  NDFUSE_FN static Values<V, states> normalized(V estimate, V correction, V sum_of_squares) {
    const V rounded = estimate + correction;
    return {rounded, correction - (rounded - estimate), sum_of_squares, V(T{0})};
  }

  // Computes a row's state. With `Shrunk`, the elements are scaled down so that no square
  // overflows.
  template <bool Shrunk, class Row>
  NDFUSE_FN static Values<typename Row::Stat, states> measure(const Row& row) {
    using Stat = typename Row::Stat;

    const auto add_deviation = [](auto& values, auto x, auto centre) {
      const auto deviation = Subtract<T>{}(Shrunk ? x * decltype(x)(T{shrink}) : x, centre);
      values[0] = values[0] + deviation;
      values[1] = fma(deviation, deviation, values[1]);
    };
    const Stat inverse_count = inverse_of<Stat>(row.size());
    Stat estimate = Shrunk ? Stat(T{0}) : row.sample_mean();
    for (int tries_left = Shrunk ? 2 : 1;; --tries_left) {
      const auto sums = row.template fold<2>(Add<T>{}, T{0}, add_deviation, estimate);
      const Stat correction = sums[0] * inverse_count;
      const Stat excess = correction * sums[0];
      const auto off_centre = excess + excess > sums[1];
      if (tries_left == 0 || !row.any(off_centre)) [[likely]] {
        // Rounding may leave the difference just below 0.
        return normalized(estimate, correction, abs(sums[1] - excess));
      }
      estimate = select(off_centre, estimate + correction, estimate);
    }
  }

  template <class Row, class State>
  NDFUSE_FN NDFUSE_RARE static State rescue(Row row, State state) {
    using Stat = typename Row::Stat;
    const State shrunk = measure<true>(row);
    const auto redo = overflowed(state);
    return {select(redo, shrunk[mean] * Stat(grow), state[mean]),
            select(redo, shrunk[mean_error] * Stat(grow), state[mean_error]),
            select(redo, shrunk[squares] * Stat(grow) * Stat(grow), state[squares]),
            shrunk[squares]};
  }
};

// The moments for a standard deviation, which is in range even where its square underflows. If
// `squares` is that small, `scaled_squares` holds the same sum for the deviations multiplied by
// `grow`.
template <class T>
struct MomentsForRoot : Moments<T> {
  using Base = Moments<T>;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 4> accumulate(const Row& row) const {
    using Stat = typename Row::Stat;
    auto state = Base::accumulate(row);
    if (row.any(underflowed(state))) [[unlikely]] {
      // Numbers that are any larger, and deviate so little, are all equal.
      const auto redo = underflowed(state) && abs(state[Base::mean]) < Stat(range_step<T, -1>);
      state[Base::scaled_squares] =
          select(underflowed(state), Stat(T{0}), state[Base::scaled_squares]);
      if (row.any(redo)) {
        measure_grown(row.plain(), redo, state);
      }
    }
    return state;
  }

  template <class V>
  NDFUSE_FN static Values<V, 4> joined(Values<V, 4> a, Values<V, 4> b, V share, V weight) {
    auto state = Base::joined(a, b, share, weight);
    const V gap = Base::gap_between(a, b) * V(Base::grow);
    const V grown = fma(gap * weight, gap, a[Base::scaled_squares] + b[Base::scaled_squares]);
    state[Base::scaled_squares] = select(underflowed(state), grown, state[Base::scaled_squares]);
    return state;
  }

  template <class V>
  NDFUSE_FN static auto underflowed(const Values<V, 4>& state) {
    return state[Base::squares] < V(range_step<T, -6>);
  }

 private:
  // Sums the deviations from the rounded mean again, and corrects the lanes of `redo`.
  template <class Row, class Mask, class Stat>
  NDFUSE_FN static void measure_grown(const Row& row, Mask redo, Values<Stat, 4>& state) {
    const auto add_deviation = [](auto& values, auto x, auto centre) {
      const auto deviation = Subtract<T>{}(x, centre) * decltype(x)(T{Base::grow});
      values[0] = values[0] + deviation;
      values[1] = fma(deviation, deviation, values[1]);
    };
    const auto sums = row.template fold<2>(Add<T>{}, T{0}, add_deviation, state[Base::mean]);
    const Stat error = sums[0] * Base::template inverse_of<Stat>(row.size());
    state[Base::mean_error] = select(redo, error * Stat(Base::shrink), state[Base::mean_error]);
    state[Base::scaled_squares] =
        select(redo, abs(sums[1] - error * sums[0]), state[Base::scaled_squares]);
  }
};

// The variance or, with `Root`, the standard deviation.
template <class T, bool Root>
struct Variance : std::conditional_t<Root, MomentsForRoot<T>, Moments<T>> {
  static constexpr int results = 1;

  T ddof;

  template <class V>
  NDFUSE_FN Values<V, 4> merge(Values<V, 4> a, index_t a_count, Values<V, 4> b,
                               index_t b_count) const {
    return Moments<T>::template merged<Variance>(a, a_count, b, b_count);
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 4> state, index_t count) const {
    return {divided(state, V(larger(static_cast<T>(count) - ddof, T{0})))};
  }

  template <class V>
  NDFUSE_FN static V divided(Values<V, 4> state, V divisor) {
    using Base = Moments<T>;
    const auto wide = Base::overflowed(state);
    const V unit = select(wide, V(Base::grow), V(T{1}));
    const V sum = select(wide, state[Base::scaled_squares], state[Base::squares]);
    if constexpr (Root) {
      const auto narrow = MomentsForRoot<T>::underflowed(state);
      return sqrt(select(narrow, state[Base::scaled_squares], sum) / divisor) *
             select(narrow, V(Base::shrink), unit);
    } else {
      return sum / divisor * unit * unit;
    }
  }
};

// (x - mean) / sqrt(variance + eps), along each row.
template <class T>
struct Standardize : Moments<T> {
  static constexpr int results = 3;

  T eps;

  template <class V>
  NDFUSE_FN Values<V, 3> finish(Values<V, 4> state, index_t count) const {
    using Base = Moments<T>;
    const V inverse_count(1 / static_cast<T>(count));
    V scale = V(T{1}) / sqrt(fma(state[Base::squares], inverse_count, V(eps)));
    if (any(Base::overflowed(state))) {
      const V wide = V(Base::shrink) / sqrt(state[Base::scaled_squares] * inverse_count);
      scale = select(Base::overflowed(state), wide, scale);
    }
    return {state[Base::mean], scale, -state[Base::mean_error] * scale};
  }

  struct Apply {
    template <class V>
    NDFUSE_FN V operator()(V x, V centre, V scale, V shift) const {
      return fma(Subtract<T>{}(x, centre), scale, shift);
    }
  };
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
