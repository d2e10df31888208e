// Quantiles by NumPy's method "linear", from elements that are in order. Each functor is one item
// of a back end's for_each.
#pragma once

#include <ndfuse/functors/interpolation.hpp>
#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/ordering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Where a quantile of some elements of type T lies: `share` of the way from the element of one rank
// to that of the next.
template <class T>
struct QuantilePosition {
  using Wide = compute_t<typename OnFloats<T>::Input>;

  index_t rank;
  double share;

  NDFUSE_FN static QuantilePosition of(double level, index_t count) {
    const double position = rounded(Multiply<double>{}(level, static_cast<double>(count - 1)));
    const auto rank = static_cast<index_t>(position);
    return {rank, position - static_cast<double>(rank)};
  }

  NDFUSE_FN static bool is_number(lane_t<T> x) { return !is_nan(convert<Wide>(x)); }

  NDFUSE_FN static real_t<T> no_value() { return convert<real_t<T>>(Wide{not_a_number<Wide>}); }

  // It never passes `high`, so it never decreases as the level grows.
  [[nodiscard]] NDFUSE_FN real_t<T> between(lane_t<T> low, lane_t<T> high) const {
    const Wide limit = convert<Wide>(high);
    return convert<real_t<T>>(smaller(blend(convert<Wide>(low), limit, share), limit));
  }
};

// Each item computes the quantile of one row, from the three elements that a RankPlan has found.
template <class T>
struct QuantileOfRanked {
  QuantilePosition<T> position;
  const lane_t<T>* found;
  index_t rows;
  real_t<T>* results;

  NDFUSE_FN void operator()(index_t row) const {
    results[row] = QuantilePosition<T>::is_number(load_lane(found + 2 * rows + row))
                       ? position.between(load_lane(found + row), load_lane(found + rows + row))
                       : QuantilePosition<T>::no_value();
  }
};

// Each item computes a few quantiles of one row. The rows are sorted, so their NaNs come last.
template <class T>
struct QuantilesOfSorted {
  static constexpr int most_levels = 16;

  const lane_t<T>* sorted;
  index_t rows;
  index_t length;
  bool skips_nan;
  real_t<T>* results;  // One for each row, level after level.
  int level_count;
  Values<double, most_levels> levels;

  NDFUSE_FN void operator()(index_t row) const {
    const lane_t<T>* const elements = sorted + row * length;
    const auto is_number = [](lane_t<T> x) { return Position::is_number(x); };
    index_t count = length;
    if (length != 0 && !is_number(load_lane(elements + length - 1))) {
      count = skips_nan ? count_leading(elements, length, is_number) : 0;
    }
    for (int level = 0; level < level_count; ++level) {
      results[level * rows + row] =
          count == 0 ? Position::no_value() : at(elements, count, levels[level]);
    }
  }

 private:
  using Position = QuantilePosition<T>;

  NDFUSE_FN static real_t<T> at(const lane_t<T>* elements, index_t count, double level) {
    const Position position = Position::of(level, count);
    return position.between(load_lane(elements + position.rank),
                            load_lane(elements + smaller(position.rank + 1, count - 1)));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
