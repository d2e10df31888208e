// The median and other quantiles. They take the arguments of a reduction, and run at once.
#pragma once

#include <cmath>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/functors/statistics/quantiles.hpp>
#include <ndfuse/ops/sort/sorting.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

inline void require_level(const char* operation, double q) {
  if (!(q >= 0 && q <= 1)) {
    fail<ValueError>(operation, ": q is ", q, ", and must be from 0 to 1");
  }
}

// One quantile of each row. It selects the few elements that decide it, and sorts nothing.
template <class T, class P>
NDArray<real_t<T>, DDim, P> row_quantiles(const ConstArray<T, P>& rows, double q) {
  const index_t count = rows.shape(0);
  if (rows.size() == 0) {
    return ndfuse::full<real_t<T>>(DDim(count), std::nan(""), rows.place());
  }
  const auto position = math::QuantilePosition<T>::of(q, rows.shape(1));
  const auto found = allocate_array<T>("quantile", DDim(3, count), rows.place());
  const auto dense = rows.contiguous();
  select_ranked<ordered_lane_t<ConstArray<T, P>>, P>({dense.data(), count, rows.shape(1),
                                                      position.rank, found.data(),
                                                      stored_place(rows.place())});
  auto results = allocate_array<real_t<T>>("quantile", DDim(count), rows.place());
  const math::QuantileOfRanked<T> item{position, lanes_in(found), count, results.data()};
  Backend<P>::for_each(count, 4, item, rows.place());
  return results;
}

struct Quantile {
  double q = 0.5;

  template <class X, class Request>
  auto operator()(const X& x, const Request& request) const {
    require_level(request.operation, q);
    return row_quantiles(reduced_axes_last(x, request.axes), q).reshape(request.shape);
  }
};

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// A NaN, or an empty axis, gives NaN.
NDFUSE_REDUCTION(median, detail::Quantile)

/// The value that a share `q` of the way through the sorted elements would have.
template <Expression X, class... Options>
[[nodiscard]] auto quantile(const X& x, detail::RealOption q, const Options&... options) {
  return detail::reduce("quantile", detail::Quantile{q.value}, x, options...);
}

NDFUSE_AXES_IN_BRACES(quantile, (const X& x, detail::RealOption q), (x, q))

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
