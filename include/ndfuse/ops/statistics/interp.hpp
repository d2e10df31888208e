// Linear interpolation in a table. It runs at once.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

#include <ndfuse/functors/statistics/piecewise_linear.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {

struct InterpOptions {
  detail::NamedFieldsOnly guard = {};
  detail::OptionalReal left = {};    ///< The value before the first knot. By default `fp[0]`.
  detail::OptionalReal right = {};   ///< The value after the last knot. By default `fp[-1]`.
  detail::OptionalReal period = {};  ///< Takes `x` and `xp` modulo this, so `xp` needs no order.
};

namespace detail::inline NDFUSE_BUILD {

// The knots and values of one period in order, with one more from the period on each side.
template <class T, class P>
std::pair<ConstArray<T, P>, ConstArray<T, P>> periodic_table(const ConstArray<T, P>& xp,
                                                             const ConstArray<T, P>& fp, T period) {
  const auto knots = xp.to(Cpu{});
  const auto values = fp.to(Cpu{});
  const index_t count = knots.size();
  std::vector<std::pair<T, index_t>> order;
  for (index_t index = 0; index < count; ++index) {
    if (!math::is_finite(knots(index))) {
      fail<ValueError>("interp: xp holds ", knots(index), ", which has no place in a period");
    }
    order.emplace_back(math::wrapped_into(period, knots(index)), index);
  }
  std::sort(order.begin(), order.end());
  order.insert(order.begin(), {order.back().first - period, order.back().second});
  order.emplace_back(order[1].first + period, index_t{order[1].second});
  return {tabulate<T>("interp", count + 2, xp.place(),
                      [&](index_t index) { return order[to_size(index)].first; }),
          tabulate<T>("interp", count + 2, xp.place(),
                      [&](index_t index) { return values(order[to_size(index)].second); })};
}

// Checks the table and looks up each element of `x`. The arrays are contiguous and on one place.
template <class T, class P>
NDArray<T, DDim, P> interpolate(const ConstArray<T, P>& x, ConstArray<T, P> xp, ConstArray<T, P> fp,
                                const InterpOptions& options) {
  if (xp.rank() != 1 || fp.shape() != xp.shape() || xp.size() == 0) {
    fail<ShapeError>("interp: xp and fp have shapes ", xp.shape(), " and ", fp.shape(),
                     ", and must be vectors of one length, 1 or more");
  }
  const auto period = static_cast<T>(std::abs(options.period.value_or(0)));
  if (options.period.given) {
    if (!(period > 0 && math::is_finite(period))) {
      fail<ValueError>("interp: period is ", options.period.value,
                       ", and must be finite and not 0");
    }
    std::tie(xp, fp) = periodic_table(xp, fp, period);
  }
  auto results = allocate_array<T>("interp", x.shape(), x.place());
  if (results.size() != 0) {
    constexpr index_t run = run_length<P>(1024);
    const math::PiecewiseLinear<T> table{x.data(),
                                         results.data(),
                                         x.size(),
                                         run,
                                         xp.data(),
                                         fp.data(),
                                         xp.size() - 1,
                                         {static_cast<T>(options.left.value), options.left.given},
                                         {static_cast<T>(options.right.value), options.right.given},
                                         period};
    Backend<P>::for_each(divide_up(x.size(), run), 16 * run, table, x.place());
  }
  return results;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The piecewise linear function through the points (xp, fp), at each element of `x`. The knots
/// `xp` must not decrease, and that is not checked.
template <Expression X, Expression Knots, Expression Values>
[[nodiscard]] auto interp(const X& x, const Knots& xp, const Values& fp,
                          const InterpOptions& options = {}) {
  using T = detail::common_real_t<X, Knots, Values>;
  using Real = detail::compute_t<detail::part_t<T>>;
  static_assert(!detail::ComplexNumber<detail::common_t<X, Knots>>,
                "ndfuse: in interp, only fp may be complex");
  const auto place = detail::place_among("interp", x, xp, fp);
  const auto positions = detail::dense_as<Real>(x, place);
  const auto knots = detail::dense_as<Real>(xp, place);
  const auto along = [&](const auto& values, const InterpOptions& own) {
    return detail::interpolate(positions, knots, detail::dense_as<Real>(values, place), own);
  };
  if constexpr (detail::ComplexNumber<T>) {
    InterpOptions imaginary = options;
    imaginary.left.value = 0;
    imaginary.right.value = 0;
    return detail::array_for<X, T>(
        ndfuse::make_complex(along(ndfuse::real(fp), options), along(ndfuse::imag(fp), imaginary)));
  } else {
    return detail::array_for<X, T>(detail::converted_result<T>(along(fp, options)));
  }
}

/// The same at one position, as a number.
template <detail::Scalar X, Expression Knots, Expression Values>
[[nodiscard]] auto interp(X x, const Knots& xp, const Values& fp,
                          const InterpOptions& options = {}) {
  using T = detail::common_real_t<Knots, Values>;
  using Real = detail::compute_t<detail::part_t<T>>;
  const auto position =
      detail::array_of_value(detail::convert_scalar<Real>("interp", x), xp.place());
  return static_cast<T>(ndfuse::interp(position, xp, fp, options).item());
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
