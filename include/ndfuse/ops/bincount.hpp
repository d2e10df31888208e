// Histograms of integers. They run at once.
#pragma once

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/scatter.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// `part(start, count)` gives some of the weights. Going by parts keeps the scratch memory small.
template <class T, class I, class P, class Part>
NDArray<T, Dim<1>, P> bincount_of(const Readable<I, P>& x, Extent least_length, Part part) {
  require_vector("bincount", x.shape());
  const index_t low = x.size() == 0 ? 0 : to_index((ndfuse::min)(x));
  const index_t high = x.size() == 0 ? -1 : to_index((ndfuse::max)(x));
  if (low < 0 || high >= max_elements) {
    fail<ValueError>("bincount: there can be no bin ", low < 0 ? low : high);
  }
  check_shape("bincount", DDim(least_length.value));
  auto totals = ndfuse::zeros<T>(larger(high + 1, least_length.value), x.place());
  const index_t most = std::same_as<P, Cpu> ? 1 << 15 : 1 << 24;
  for (index_t start = 0; start < x.size(); start += most) {
    const index_t count = smaller(most, x.size() - start);
    scatter_dense<true>(totals.data(), copy_as<index_t>(narrow_view(x, 0, start, count)),
                        part(start, count));
  }
  return totals;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// How often each of 0, 1, 2, ... appears in a vector.
template <detail::Indices X>
[[nodiscard]] auto bincount(const X& x, detail::Extent least_length = 0) {
  const auto one = [&](index_t /*start*/, index_t /*count*/) {
    return ndfuse::ones<index_t>(DDim{}, x.place());
  };
  return detail::bincount_of<index_t>(detail::evaluate_for_reading(x), least_length, one);
}

/// The sum of the weights for each, as doubles.
template <detail::Indices X, Expression Weights>
[[nodiscard]] auto bincount(const X& x, const Weights& weights, detail::Extent least_length = 0) {
  const auto place = detail::place_among("bincount", x, weights);
  if (weights.shape() != x.shape()) {
    detail::fail<ShapeError>("bincount: weights of shape ", weights.shape(), " do not match shape ",
                             x.shape());
  }
  const auto array = detail::evaluate_for_reading(weights).to(place);
  return detail::bincount_of<double>(
      detail::evaluate_for_reading(x), least_length, [&](index_t start, index_t count) {
        return detail::copy_as<double>(detail::narrow_view(array, 0, start, count));
      });
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
