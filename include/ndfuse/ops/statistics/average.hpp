// The weighted mean.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include <ndfuse/ops/reduce/reductions.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The weights with the rank of `shape`, and with its extents along the reduced axes.
template <class T, class P>
ConstArray<T, P> weights_over(const ConstArray<T, P>& weights, const DDim& shape, AxisSet axes) {
  const int rank = shape.rank();
  if (weights.rank() == 1 && std::has_single_bit(axes) &&
      weights.size() == reduced_count(shape, axes)) {
    return laid_along(weights, rank - 1 - std::countr_zero(axes), rank);
  }
  if (weights.rank() != rank || !broadcasts_to(weights.shape(), shape)) {
    fail<ShapeError>("average: weights of shape ", weights.shape(), " do not match shape ", shape,
                     "; they need its rank, or to be a vector along the one reduced axis");
  }
  DDim spread = weights.shape();
  for (int axis = 0; axis < rank; ++axis) {
    if (has_axis_from_end(axes, rank - 1 - axis)) {
      spread[axis] = shape[axis];
    }
  }
  return weights.broadcast_to(spread);
}

// The weights are summed and checked at once. The rest is a formula.
template <class Weights>
struct WeightedMean {
  const Weights& given;

  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    using T = real_t<promote_t<value_of<X>, value_of<Weights>>>;
    using Wide = compute_t<T>;
    const auto weights = weights_over(shared_or_converted<Wide>(given), x.shape(), request.axes);
    Request of_weights = request;
    of_weights.shape = reduced_shape(weights.shape(), request.axes, request.keep);
    const auto totals = ndfuse::eval(apply_reducer<Wide>(math::Sum<Wide>{}, weights, of_weights));
    const auto host = totals.to(Cpu{});
    if (std::count(host.data(), host.data() + host.size(), Wide{}) != 0) {
      fail<ValueError>("average: the weights sum to zero");
    }
    auto products = apply_op_as<math::Multiply, Wide>("average", std::forward<X>(x), weights);
    return apply_op_as<math::Divide, T>(
        "average", apply_reducer<Wide>(math::Sum<Wide>{}, std::move(products), request), totals);
  }
};

template <class X, class Weights, class... Options>
auto weighted_mean(const char* operation, const X& x, const Weights& weights,
                   const Options&... options) {
  require_numbers<value_of<X>>();
  return reduce(operation, WeightedMean<Weights>{weights}, x, options...);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// With no weights, it is `mean`.
NDFUSE_REDUCTION(average, detail::PlainReduction<detail::math::Mean, detail::real_t>)

/// `sum(x * weights) / sum(weights)`, with the arguments of a reduction after the weights.
NDFUSE_REDUCTION_WITH(average, Expression auto, detail::weighted_mean)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
