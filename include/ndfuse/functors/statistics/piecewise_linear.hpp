// Linear interpolation between the knots of a table, for interp. The functor is one item of a back
// end's for_each.
#pragma once

#include <cmath>

#include <ndfuse/functors/elementwise.hpp>
#include <ndfuse/functors/interpolation.hpp>
#include <ndfuse/functors/ordering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// x modulo a positive period, from 0 to the period.
template <class T>
NDFUSE_FN T wrapped_into(T period, T x) {
  const T rest = std::fmod(x, period);
  return rest < 0 ? rest + period : rest;
}

// Each item computes `run` consecutive results. Positions often come in order, so it first looks
// for each in the interval of the one before, and then a little further on.
template <class T>
struct PiecewiseLinear {
  // The value beyond one end of the table. If it is not given, it is the value at that end.
  struct Outside {
    T value;
    bool given;
  };

  const T* positions;
  T* results;
  index_t count;
  index_t run;
  const T* knots;
  const T* values;
  index_t last;  // The index of the last knot.
  Outside left;
  Outside right;
  T period;  // 0 for none.

  NDFUSE_FN void operator()(index_t item) const {
    const PiecewiseLinear table = *this;  // No store to the results can change a local copy.
    const index_t end = smaller((item + 1) * run, count);
    index_t interval = 0;
    for (index_t index = item * run; index < end; ++index) {
      const T x = table.positions[index];
      table.results[index] =
          table.at(table.period == 0 ? x : wrapped_into(table.period, x), interval);
    }
  }

 private:
  static constexpr index_t nearby = 16;

  NDFUSE_FN T at(T x, index_t& interval) const {
    if (!(x >= knots[0])) {
      return select(is_nan(x), x, left.given ? left.value : values[0]);
    }
    if (!(x < knots[last])) {
      return x > knots[last] && right.given ? right.value : values[last];
    }
    interval = find_interval(x, interval);
    const T start = knots[interval];
    const T stop = knots[interval + 1];
    T share = (x - start) / (stop - start);
    if (!is_finite(stop - start)) [[unlikely]] {
      if (is_infinite(start)) {
        return values[x == start ? interval : interval + 1];
      }
      share = (x / 2 - start / 2) / (stop / 2 - start / 2);
    }
    return blend(values[interval], values[interval + 1], share);
  }

  // The last knot that is not beyond x. It is never the table's last, even if the knots are out of
  // order.
  [[nodiscard]] NDFUSE_FN index_t find_interval(T x, index_t hint) const {
    const auto is_passed = [x](T knot) { return knot <= x; };
    // Both ends are tested before the one branch, which positions in no order then seldom take.
    const auto lies_before = [&](index_t end) {
      return (int{knots[hint] <= x} & int{x < knots[end]}) != 0;
    };
    const index_t reach = smaller(hint + nearby, last);
    if (last > 4 * nearby && lies_before(reach)) {
      if (x < knots[hint + 1]) {
        return hint;
      }
      if (x < knots[hint + 2]) {
        return hint + 1;
      }
      return hint + count_leading(knots + hint + 1, reach - hint - 1, is_passed);
    }
    return lies_before(hint + 1) ? hint : count_leading(knots + 1, last - 1, is_passed);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
