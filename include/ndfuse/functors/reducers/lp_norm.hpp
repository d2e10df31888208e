// The reducers behind norm, normalize, rms_norm and cosine_similarity. They take any p, and their
// intermediate values neither overflow nor underflow.
#pragma once

#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The p-norm of each row. A norm below `eps` need not be accurate, since `eps` replaces it.
//
// The state is two factors whose product is the norm. For p = 1 or 2, an ordinary row takes one
// plain sum, and its second factor is 1. Any other row is computed again with scaling. The first
// factor is then the dominant magnitude (the largest, or the smallest if p < 0), and the elements
// are divided by it, so that every power lies between 0 and 1:
//
//   norm([3e25, 4e25]) = 4e25 * norm([0.75, 1]) = 4e25 * 1.25
template <class T>
struct Norm {
  using Input = T;
  static constexpr int states = 2;
  static constexpr int results = 1;
  static constexpr bool rescales_on_overflow = true;

  T p;
  T eps;

  template <class Row>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row) const {
    return accumulate(row, [&] {
      const auto add_square = [](auto& values, auto x, auto) { values[0] = fma(x, x, values[0]); };
      return row.template fold<1>(Add<T>{}, T{0}, add_square, typename Row::Stat(T{0}))[0];
    });
  }

  // The same for a caller that has a way of its own to the sum of the row's squares.
  template <class Row, class Squares>
  NDFUSE_FN Values<typename Row::Stat, 2> accumulate(const Row& row, Squares squares) const {
    using Stat = typename Row::Stat;
    // Unless p is 1 or 2, these two send every row to be scaled.
    Stat total(T{0});
    T least_accurate = 1;
    if (p == 2) {
      total = squares();
      // Squares that underflow do not matter to a norm that eps replaces.
      least_accurate = eps > range_step<T, -3> ? 0 : range_step<T, -6>;
    } else if (p == 1) {
      total = fold_with(row.plain(), Add<T>{}, T{0}, [](auto x, auto) { return abs(x); }, total);
      least_accurate = 0;
    }
    Values<Stat, 2> state{p == 2 ? sqrt(total) : total, Stat(T{1})};
    const auto redo = total > Stat(largest<T>) || total < Stat(least_accurate);
    if (row.any(redo)) [[unlikely]] {
      const Values<Stat, 2> careful = accumulate_scaled(row.plain());
      state = {select(redo, careful[0], state[0]), select(redo, careful[1], state[1])};
    }
    return state;
  }

  template <class V>
  NDFUSE_FN Values<V, 2> merge(Values<V, 2> a, index_t, Values<V, 2> b, index_t) const {
    if (p == 0) {
      return {a[0] + b[0], V(T{1})};
    }
    const V scale = p > 0 ? Maximum<T>{}(a[0], b[0]) : Minimum<T>{}(a[0], b[0]);
    return factors(scale, power(a[0] / scale * a[1], p) + power(b[0] / scale * b[1], p));
  }

  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 2> state, index_t /*count*/) const {
    return {state[0] * state[1]};
  }

 private:
  // x^exponent, for x >= 0. Here 0^0 is 0, so that the 0-norm counts the nonzero elements.
  template <class V>
  NDFUSE_FN NDFUSE_NOINLINE static V power(V x, T exponent) {
    if (exponent == 0) {
      return select(x == V(T{0}), x, V(T{1}));
    }
    if (exponent == 1 || exponent == 2) {
      return exponent == 1 ? x : x * x;
    }
    return exponent == T{0.5} ? sqrt(x) : exponential(logarithm(x) * V(exponent));
  }

  // Builds the state. If the dominant magnitude `scale` is 0 or infinite, or if p is infinite, the
  // norm is `scale` alone.
  template <class V>
  NDFUSE_FN Values<V, 2> factors(V scale, V sum_of_powers) const {
    const V one(T{1});
    if (abs(p) > largest<T>) {
      return {scale, one};
    }
    const auto whole = scale == V(T{0}) || scale > V(largest<T>);
    return {scale, select(whole, one, power(sum_of_powers, 1 / p))};
  }

  template <class Row>
  NDFUSE_FN NDFUSE_RARE Values<typename Row::Stat, 2> accumulate_scaled(Row row) const {
    using Stat = typename Row::Stat;
    const T exponent = p;
    Stat scale(T{1});
    if (exponent != 0) {
      const Stat sign(exponent > 0 ? T{1} : T{-1});
      const auto signed_size = [](auto x, auto factor) { return abs(x) * factor; };
      scale = abs(
          fold_with(row, Maximum<T>{}, exponent > 0 ? T{0} : -upper_limit<T>, signed_size, sign));
    }
    Stat sum(T{1});
    if (abs(exponent) <= largest<T>) {
      const auto term = [=](auto x, auto unit) { return power(abs(x) / unit, exponent); };
      sum = fold_with(row, Add<T>{}, T{0}, term, scale);
    }
    return exponent == 0 ? Values<Stat, 2>{sum, scale} : factors(scale, sum);
  }
};

struct ScaleTwice {
  template <class V>
  NDFUSE_FN V operator()(V x, V first, V second) const {
    return x * first * second;
  }
};

// x / max(norm(x), eps), along each row.
template <class T>
struct Normalize : Norm<T> {
  static constexpr int results = 2;
  using Apply = ScaleTwice;

  // The reciprocal of a very large or very small norm is out of range, so it is applied in two
  // steps, the first a power of two.
  template <class V>
  NDFUSE_FN Values<V, 2> finish(Values<V, 2> state, index_t /*count*/) const {
    V divisor = Maximum<T>{}(state[0] * state[1], V(this->eps));
    V first(T{1});
    const auto huge = divisor > V(range_step<T, 6>);
    const auto tiny = divisor < V(range_step<T, -6>);
    if (any(huge || tiny)) {
      first = select(huge, V(range_step<T, -4>), select(tiny, V(range_step<T, 4>), first));
      divisor = Maximum<T>{}(state[0] * first * state[1], V(this->eps) * first);
    }
    return {first, V(T{1}) / divisor};
  }
};

// Sums the products of two normalised rows, and clamps the sum to [-1, 1], which rounding could
// otherwise leave.
template <class T>
struct Cosine : Sum<T> {
  template <class V>
  NDFUSE_FN Values<V, 1> finish(Values<V, 1> state, index_t /*count*/) const {
    return {Minimum<T>{}(Maximum<T>{}(state[0], V(T{-1})), V(T{1}))};
  }
};

// x / sqrt(mean(x^2) + eps^2), along each row, for p = 2. It scales in two steps as Normalize does.
template <class T>
struct RmsNormalize : Norm<T> {
  static constexpr int results = 2;
  using Apply = ScaleTwice;

  template <class V>
  NDFUSE_FN Values<V, 2> finish(Values<V, 2> state, index_t count) const {
    const V root_mean = state[0] * (state[1] * V(1 / sqrt(static_cast<T>(count))));
    const V size = QuickMaximum{}(root_mean, V(this->eps));
    const V first = select(size > V(range_step<T, 3>), V(range_step<T, -5>),
                           select(size < V(range_step<T, -3>), V(range_step<T, 6>), V(T{1})));
    const V spread = root_mean * first;
    const V least = V(this->eps) * first;
    return {first, V(T{1}) / sqrt(fma(spread, spread, least * least))};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
