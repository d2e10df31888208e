// The distance between each point of one set and each point of another. It runs at once.
#pragma once

#include <utility>

#include <ndfuse/backend/cpu/algorithms/distances.hpp>
#include <ndfuse/ops/common/heavy.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {

struct CdistOptions {
  detail::NamedFieldsOnly guard = {};
  Metric metric = Metric::minkowski;  ///< With the default `p`, that is the Euclidean distance.
  detail::OptionalReal p = {};        ///< For `minkowski`: above 0, or infinite. By default 2.
};

namespace detail::inline NDFUSE_BUILD {

struct ChosenMetric {
  Metric metric;
  double p;
};

inline ChosenMetric checked_metric(const CdistOptions& options) {
  if (options.p.given && options.metric != Metric::minkowski) {
    fail<ValueError>("cdist: p is only for the metric minkowski");
  }
  const double p = options.p.value_or(options.metric == Metric::cityblock ? 1 : 2);
  if (!(p > 0)) {
    fail<ValueError>("cdist: p is ", p, ", and must be above 0");
  }
  return {p > largest<double> ? Metric::chebyshev : options.metric, p};
}

inline DDim cdist_shape(const DDim& a, const DDim& b) {
  if (a.rank() < 2 || b.rank() < 2 || extent_from_end(a, 0) != extent_from_end(b, 0)) {
    fail<ShapeError>(
        "cdist: shapes ", a, " and ", b,
        " must be those of matrices with equally many columns, and a point in each row");
  }
  DDim shape;
  set_rank(shape, broadcast_stacks("cdist", shape.data(), a, 2, b, 2));
  shape.push_back(extent_from_end(a, 1));
  shape.push_back(extent_from_end(b, 1));
  return shape;
}

// Contiguous points, with a set of their own for each matrix of results.
template <class T, class P>
ConstArray<T, P> sets_for(const ConstArray<T, P>& points, const NDArray<T, DDim, P>& results) {
  DDim shape = results.shape();
  shape[results.rank() - 2] = points.shape(-2);
  shape[results.rank() - 1] = points.shape(-1);
  return dense_as<T>(points.broadcast_to(shape), results.place());
}

// Those points, standardized and in panels of this width.
template <class T, class P>
ConstArray<T, P> packed_points(const ConstArray<T, P>& points, index_t width, Metric metric) {
  if (points.size() == 0 || (width == 1 && !math::compares_directions(metric))) {
    return points;
  }
  const index_t count = points.shape(-2);
  const index_t size = points.shape(-1);
  DDim shape = points.shape();
  shape[points.rank() - 2] = round_up(count, width);
  const auto panels = allocate_array<T>("cdist", shape, points.place());
  const math::PackPoints<T> item{points.data(), panels.data(), count, size, width, metric};
  Backend<P>::for_each(panels.size() / size, 8 * size, item, points.place());
  return panels;
}

template <class T, class P>
NDArray<T, DDim, P> distances_between(ConstArray<T, P> a, ConstArray<T, P> b, ChosenMetric chosen) {
  constexpr bool on_host = std::same_as<P, Cpu>;
  auto results = allocate_array<T>("cdist", cdist_shape(a.shape(), b.shape()), a.place());
  if (results.size() == 0) {
    return results;
  }
  // To pack many points costs more than to measure them against a few, so then pack the few.
  const bool swaps = a.shape(-2) < smaller<index_t>(b.shape(-2), 16);
  const index_t row_stride = b.shape(-2);
  if (swaps) {
    std::swap(a, b);
  }
  const index_t width = on_host ? host_panel_width<T>(b.shape(-2), b.shape(-1)) : 32;
  const auto points =
      on_host ? sets_for(a, results) : packed_points(sets_for(a, results), 1, chosen.metric);
  const auto panels = packed_points(sets_for(b, results), width, chosen.metric);
  const math::Distances<T> task{.points = points.data(),
                                .point_count = a.shape(-2),
                                .panels = panels.data(),
                                .other_count = b.shape(-2),
                                .width = width,
                                .size = a.shape(-1),
                                .results = results.data(),
                                .point_stride = swaps ? 1 : row_stride,
                                .other_stride = swaps ? row_stride : 1,
                                .metric = chosen.metric,
                                .p = static_cast<T>(chosen.p)};
  if constexpr (on_host) {
    measure_on_host(task, results.size() / (task.point_count * task.other_count));
  } else {
    Backend<P>::for_each(results.size(), task.size, task, results.place());
  }
  return results;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The distance from each row of `a` to each row of `b`. Axes before the last two broadcast.
template <Expression A, Expression B>
[[nodiscard]] auto cdist(const A& a, const B& b, const CdistOptions& options = {}) {
  using T = typename detail::math::OnFloats<detail::common_t<A, B>>::Input;
  using Wide = detail::compute_t<T>;
  using D = detail::broadcast_dim_t<detail::dim_of<A>, detail::dim_of<B>>;
  detail::require_numbers<T>();
  detail::common_place("cdist", a.place(), b.place());
  return detail::array_for<A, T, D>(detail::converted_result<T>(detail::distances_between(
      detail::shared_or_converted<Wide>(a), detail::shared_or_converted<Wide>(b),
      detail::checked_metric(options))));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
