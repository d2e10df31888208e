// The median and other quantiles. They take the arguments of a reduction, and run at once.
#pragma once

#include <cmath>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/sort/sorting.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Of each row, as NumPy's method "linear". Between equal values or at an exact position it does no
// arithmetic, so an infinity stays one.
template <class T, class P>
NDArray<real_t<T>, DDim, P> row_quantiles(const ConstArray<T, P>& rows, double q) {
  using Wide = compute_t<typename math::OnFloats<T>::Input>;
  const index_t length = rows.shape(1);
  if (rows.size() == 0) {
    return ndfuse::full<real_t<T>>(DDim(rows.shape(0)), std::nan(""), rows.place());
  }
  const double position = q * static_cast<double>(length - 1);
  const double share = position - std::floor(position);
  const auto found = allocate_array<T>("quantile", DDim(3, rows.shape(0)), rows.place());
  const auto dense = rows.contiguous();
  select_ranked<ordered_lane_t<ConstArray<T, P>>, P>({dense.data(), rows.shape(0), length,
                                                      static_cast<index_t>(position), found.data(),
                                                      stored_place(rows.place())});
  const auto wide = shared_or_converted<Wide>(found);
  const auto low = wide.slice(0);
  const auto high = wide.slice(share == 0 ? 0 : 1);
  const auto last = wide.slice(2);
  // The first form never decreases with q. The second is for a gap that overflows.
  const auto gap = high - low;
  const auto mixed = ndfuse::where(ndfuse::isfinite(gap), ndfuse::minimum(low + gap * share, high),
                                   low * (1 - share) + high * share);
  const auto between = ndfuse::where(low == high, low, ndfuse::eval(mixed));
  return copy_as<real_t<T>>(ndfuse::where(ndfuse::isnan(last), last, between));
}

struct Quantile {
  double q = 0.5;

  template <class X, class Request>
  auto operator()(const X& x, const Request& request) const {
    if (!(q >= 0 && q <= 1)) {
      fail<ValueError>("quantile: q is ", q, ", and must be from 0 to 1");
    }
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
