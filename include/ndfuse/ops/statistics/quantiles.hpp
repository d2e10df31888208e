// Several quantiles at once, and quantiles that skip NaN. Each sorts its rows once, and runs at
// once.
#pragma once

#include <initializer_list>
#include <span>

#include <ndfuse/functors/statistics/quantiles.hpp>
#include <ndfuse/ops/sort/order_statistics.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The quantiles of each row of a matrix, as an array of shape (levels, rows).
template <class T, class P>
NDArray<real_t<T>, DDim, P> quantiles_of_rows(const char* operation, const ConstArray<T, P>& rows,
                                              std::span<const double> levels, bool skips_nan) {
  using Item = math::QuantilesOfSorted<T>;
  for (const double level : levels) {
    require_level(operation, level);
  }
  const index_t count = rows.shape(0);
  auto results = allocate_array<real_t<T>>(operation, DDim(levels.size(), count), rows.place());
  if (results.size() == 0) {
    return results;
  }
  const auto sorted = ndfuse::sort(rows);
  // The levels travel as a kernel's arguments, so a device does not wait for a copy of them.
  for (index_t done = 0; done < std::ssize(levels); done += Item::most_levels) {
    const auto taken =
        static_cast<int>(smaller<index_t>(std::ssize(levels) - done, Item::most_levels));
    Item item{lanes_in(sorted),
              count,
              rows.shape(1),
              skips_nan,
              results.data() + done * count,
              taken,
              {}};
    std::copy_n(levels.begin() + done, taken, item.levels.at);
    Backend<P>::for_each(count, 32 * taken, item, rows.place());
  }
  return results;
}

struct NanQuantile {
  double q = 0.5;

  template <class X, class Request>
  auto operator()(const X& x, const Request& request) const {
    const auto results =
        quantiles_of_rows(request.operation, reduced_axes_last(x, request.axes), {&q, 1}, true);
    return results.reshape(request.shape);
  }
};

template <class X, class... Options>
auto nan_quantile(const char* operation, const X& x, RealOption q, const Options&... options) {
  return reduce(operation, NanQuantile{q.value}, x, options...);
}

// A reduction that only hands back what its arguments ask for. A reduction of every axis calls
// item() on its result.
struct ParseOnly {
  template <class Request>
  struct Parsed : Request {
    [[nodiscard]] Parsed item() const { return *this; }
  };

  template <class X, class Request>
  Parsed<Request> operator()(const X& /*x*/, const Request& request) const {
    return {request};
  }
};

// The result has a first axis for the levels, and then the axes that a reduction would leave.
template <bool SkipsNan, class X, class... Options>
auto several_quantiles(const char* operation, const X& x, const RealList& q,
                       const Options&... options) {
  require_numbers<value_of<X>>();
  require_vector(operation, q.shape);
  const auto request = reduce(operation, ParseOnly{}, x, options...);
  checked_rank(operation, request.shape.rank() + 1);
  DDim shape = q.shape;
  for (const index_t extent : request.shape) {
    shape.push_back(extent);
  }
  const auto results =
      quantiles_of_rows(operation, reduced_axes_last(x, request.axes), q.values, SkipsNan);
  return results.reshape(resized_dim_t<decltype(request.shape), 1>(shape));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// A slice that is all NaN, or empty, gives NaN.
NDFUSE_REDUCTION(nanmedian, detail::NanQuantile)

NDFUSE_REDUCTION_WITH(nanquantile, detail::RealOption, detail::nan_quantile)

/// Several quantiles, along a new first axis: `nd::quantile(x, {0.25, 0.5, 0.75}, 1)`. The levels
/// are braces, a range or a vector.
NDFUSE_REDUCTION_WITH(quantile, detail::RealList, detail::several_quantiles<false>)
NDFUSE_REDUCTION_WITH(nanquantile, detail::RealList, detail::several_quantiles<true>)

// Without these, braces around one level would fit a list no better than a number.
NDFUSE_REDUCTION_WITH(quantile, std::initializer_list<detail::RealOption>,
                      detail::several_quantiles<false>)
NDFUSE_REDUCTION_WITH(nanquantile, std::initializer_list<detail::RealOption>,
                      detail::several_quantiles<true>)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
