// Histograms of integers. They run at once.
#pragma once

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/index/scatter.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Counts each integer from `first_bin` on. The array must be contiguous, and all of its elements
// must fall in the bins.
template <class I, class P>
NDArray<index_t, Dim<1>, P> count_bins(const ConstArray<I, P>& x, lane_t<I> first_bin,
                                       index_t bins) {
  auto counts = ndfuse::zeros<index_t>(bins, x.place());
  if (x.size() != 0) {
    Backend<P>::count_bins(lanes_in(x), x.size(), first_bin, counts.data(), bins, x.place());
  }
  return counts;
}

template <class X>
ConstArray<value_of<X>, place_of<X>> bin_numbers(const X& x) {
  require_vector("bincount", x.shape());
  return evaluate_for_reading(x).contiguous();
}

template <class I, class P>
index_t number_of_bins(const ConstArray<I, P>& x, Extent least_length) {
  index_t high = -1;
  if (x.size() != 0) {
    const auto extremes = extremes_of(x);
    const index_t low = saturated_index(extremes.least);
    high = saturated_index(extremes.greatest);
    if (low < 0 || high >= max_elements) {
      fail<ValueError>("bincount: there can be no bin ", low < 0 ? low : high);
    }
  }
  check_shape("bincount", DDim(least_length.value));
  return larger(high + 1, least_length.value);
}

// Adds each weight to its bin, a part of the vector at a time to keep the scratch memory small.
template <class I, class W, class P>
NDArray<double, Dim<1>, P> weigh_bins(const ConstArray<I, P>& x, const ConstArray<W, P>& weights,
                                      index_t bins) {
  auto totals = ndfuse::zeros<double>(bins, x.place());
  const index_t most = std::same_as<P, Cpu> ? 1 << 15 : 1 << 24;
  for (index_t start = 0; start < x.size(); start += most) {
    const index_t count = smaller(most, x.size() - start);
    scatter_to_vector<true, double, P>(
        totals, shared_or_converted<index_t>(narrow_view(x, 0, start, count)),
        shared_or_converted<double>(narrow_view(weights, 0, start, count)).contiguous(), false);
  }
  return totals;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// How often each of 0, 1, 2, ... appears in a vector.
template <detail::Indices X>
[[nodiscard]] auto bincount(const X& x, detail::Extent least_length = 0) {
  const auto numbers = detail::bin_numbers(x);
  return detail::count_bins(numbers, 0, detail::number_of_bins(numbers, least_length));
}

/// The sum of the weights for each, as doubles.
template <detail::Indices X, Expression Weights>
[[nodiscard]] auto bincount(const X& x, const Weights& weights, detail::Extent least_length = 0) {
  const auto place = detail::place_among("bincount", x, weights);
  if (weights.shape() != x.shape()) {
    detail::fail<ShapeError>("bincount: weights of shape ", weights.shape(), " do not match shape ",
                             x.shape());
  }
  const auto numbers = detail::bin_numbers(x);
  return detail::weigh_bins(numbers, detail::evaluate_for_reading(weights).to(place),
                            detail::number_of_bins(numbers, least_length));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
