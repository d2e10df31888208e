// softmax and its logarithm. They are lazy, and fuse with what feeds them and what uses them.
#pragma once

#include <utility>

#include <ndfuse/functors/reducers/softmax.hpp>
#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/nn/row_functions.hpp>

namespace ndfuse {

struct SoftmaxOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
};

inline namespace NDFUSE_BUILD {

/// `exp(x) / sum(exp(x))` along one axis, free of overflow. A row of only -inf gives NaN.
template <Expression X>
auto softmax(X&& x, const SoftmaxOptions& options = {}) {
  using T = detail::norm_compute_t<X>;
  const auto axes = detail::one_axis("softmax", options.axis.value_or(-1), x.rank());
  auto terms = detail::map_rows("softmax", std::forward<X>(x), detail::math::ShiftedExp<T>{}, axes);
  return detail::affine<detail::norm_result_t<X>>(
      "softmax",
      detail::map_rows("softmax", std::move(terms), detail::math::DivideBySum<T>{}, axes));
}

template <Expression X, detail::Integer Axis>
auto softmax(X&& x, Axis axis) {
  return ndfuse::softmax(std::forward<X>(x), {.axis = axis});
}

/// `x - logsumexp(x)` along one axis.
template <Expression X>
auto log_softmax(X&& x, const SoftmaxOptions& options = {}) {
  const detail::math::LogSoftmax<detail::norm_compute_t<X>> reducer{};
  const auto axes = detail::one_axis("log_softmax", options.axis.value_or(-1), x.rank());
  return detail::affine<detail::norm_result_t<X>>(
      "log_softmax", detail::map_rows("log_softmax", std::forward<X>(x), reducer, axes));
}

template <Expression X, detail::Integer Axis>
auto log_softmax(X&& x, Axis axis) {
  return ndfuse::log_softmax(std::forward<X>(x), {.axis = axis});
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
