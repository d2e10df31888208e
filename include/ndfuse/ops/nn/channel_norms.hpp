// Normalisation of arrays of shape (batch, channels, ...), with a weight and a bias per channel.
#pragma once

#include <utility>

#include <ndfuse/ops/nn/normalization.hpp>

namespace ndfuse {

struct ChannelNormOptions {
  detail::NamedFieldsOnly guard = {};
  detail::RealOption eps = 1e-5;
};

namespace detail::inline NDFUSE_BUILD {

template <class X>
index_t checked_channels(const char* operation, const X& x, int least_rank,
                         int most_rank = max_rank) {
  if (x.rank() < least_rank || x.rank() > most_rank) {
    fail<ShapeError>(operation, ": shape ", x.shape(), " must be (batch, channels, ...), of rank ",
                     least_rank, " to ", most_rank);
  }
  return x.shape(1);
}

// Reshapes a parameter of shape (channels) so that it broadcasts along axis 1 of x.
template <class X, class Parameter>
auto per_channel(const char* operation, const X& x, const Parameter& parameter) {
  if (parameter.rank() != 1 || parameter.shape(0) != x.shape(1)) {
    fail<ShapeError>(operation, ": a parameter of shape ", parameter.shape(),
                     " does not have one value for each channel of shape ", x.shape());
  }
  auto shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = axis == 1 ? shape[axis] : 1;
  }
  return parameter.reshape(shape);
}

template <class X, class... Parameters>
auto group_norm_of(Extent groups, const ChannelNormOptions& options, X&& x,
                   const Parameters&... parameters) {
  constexpr const char* name = "group_norm";
  using T = norm_compute_t<X, Parameters...>;
  const index_t channels = checked_channels(name, x, 2, max_rank - 1);
  if (groups.value < 1 || channels % groups.value != 0) {
    fail<ShapeError>(name, ": ", groups.value, " groups do not divide the channels of shape ",
                     x.shape());
  }
  const math::Standardize<T> reducer{{}, checked_eps<T>(name, options.eps)};
  auto rows = make_grouped<place_of<X>>(reducer, to_input<T>(name, std::forward<X>(x)), x.shape(),
                                        last_axes(x.rank() - 1), groups.value);
  return affine<norm_result_t<X, Parameters...>>(name, broadcast_lazy(name, std::move(rows), x),
                                                 per_channel(name, x, parameters)...);
}

template <class X, class... Parameters>
auto instance_norm_of(const ChannelNormOptions& options, X&& x, const Parameters&... parameters) {
  constexpr const char* name = "instance_norm";
  using T = norm_compute_t<X, Parameters...>;
  checked_channels(name, x, 3);
  const AxisSet axes = last_axes(x.rank() - 2);
  if (reduced_count(x.shape(), axes) == 1) {
    fail<ShapeError>(name, ": shape ", x.shape(), " has only one element in each channel");
  }
  const math::Standardize<T> reducer{{}, checked_eps<T>(name, options.eps)};
  return affine<norm_result_t<X, Parameters...>>(
      name, map_rows(name, std::forward<X>(x), reducer, axes), per_channel(name, x, parameters)...);
}

template <class X, class Mean, class Variance, class... Parameters>
auto batch_norm_of(const ChannelNormOptions& options, X&& x, const Mean& mean,
                   const Variance& variance, const Parameters&... parameters) {
  constexpr const char* name = "batch_norm";
  using Result = norm_result_t<X, Mean, Variance, Parameters...>;
  using T = compute_t<Result>;
  checked_channels(name, x, 2);
  auto inverse = ndfuse::rsqrt(ndfuse::cast<T>(per_channel(name, x, variance)) +
                               checked_eps<T>(name, options.eps));
  // A call node is a separate step of the pass, so this identity conversion makes the CPU take the
  // root once per row instead of once per element.
  auto scale = apply_call<T>(name, math::Convert<T>{}, std::move(inverse));
  auto centred =
      apply_op_as<math::Subtract, T>(name, std::forward<X>(x), per_channel(name, x, mean));
  return affine<Result>(name, std::move(centred) * std::move(scale),
                        per_channel(name, x, parameters)...);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Standardises each of `groups` equal groups of channels, in each item of the batch.
template <Expression X>
auto group_norm(X&& x, detail::Extent groups, const ChannelNormOptions& options = {}) {
  return detail::group_norm_of(groups, options, std::forward<X>(x));
}

template <Expression X, Expression Weight>
auto group_norm(X&& x, detail::Extent groups, const Weight& weight,
                const ChannelNormOptions& options = {}) {
  return detail::group_norm_of(groups, options, std::forward<X>(x), weight);
}

template <Expression X, Expression Weight, Expression Bias>
auto group_norm(X&& x, detail::Extent groups, const Weight& weight, const Bias& bias,
                const ChannelNormOptions& options = {}) {
  return detail::group_norm_of(groups, options, std::forward<X>(x), weight, bias);
}

/// Standardises each channel of each item of the batch.
template <Expression X>
auto instance_norm(X&& x, const ChannelNormOptions& options = {}) {
  return detail::instance_norm_of(options, std::forward<X>(x));
}

template <Expression X, Expression Weight>
auto instance_norm(X&& x, const Weight& weight, const ChannelNormOptions& options = {}) {
  return detail::instance_norm_of(options, std::forward<X>(x), weight);
}

template <Expression X, Expression Weight, Expression Bias>
auto instance_norm(X&& x, const Weight& weight, const Bias& bias,
                   const ChannelNormOptions& options = {}) {
  return detail::instance_norm_of(options, std::forward<X>(x), weight, bias);
}

/// For inference: `(x - mean) / sqrt(variance + eps) * weight + bias`, from running statistics.
template <Expression X, Expression Mean, Expression Variance>
auto batch_norm(X&& x, const Mean& mean, const Variance& variance,
                const ChannelNormOptions& options = {}) {
  return detail::batch_norm_of(options, std::forward<X>(x), mean, variance);
}

template <Expression X, Expression Mean, Expression Variance, Expression Weight>
auto batch_norm(X&& x, const Mean& mean, const Variance& variance, const Weight& weight,
                const ChannelNormOptions& options = {}) {
  return detail::batch_norm_of(options, std::forward<X>(x), mean, variance, weight);
}

template <Expression X, Expression Mean, Expression Variance, Expression Weight, Expression Bias>
auto batch_norm(X&& x, const Mean& mean, const Variance& variance, const Weight& weight,
                const Bias& bias, const ChannelNormOptions& options = {}) {
  return detail::batch_norm_of(options, std::forward<X>(x), mean, variance, weight, bias);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
