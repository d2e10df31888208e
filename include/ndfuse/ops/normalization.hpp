// Functions of whole rows. They are lazy, and fuse with what feeds them and what uses them.
#pragma once

#include <utility>

#include <ndfuse/math/lp_norm.hpp>
#include <ndfuse/math/moments.hpp>
#include <ndfuse/math/softmax.hpp>
#include <ndfuse/ops/elementwise.hpp>
#include <ndfuse/ops/options.hpp>
#include <ndfuse/ops/reductions.hpp>

namespace ndfuse {

struct NormalizeOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default 1, or 0 at rank 1.
  detail::RealOption p = 2;      ///< Any number, or an infinity. 0 counts the nonzero elements.
  detail::RealOption eps = 1e-12;
};

struct LayerNormOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< The first axis normalised. By default -1, or -weight.rank().
  detail::RealOption eps = 1e-5;
};

struct SoftmaxOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
};

namespace detail::inline NDFUSE_BUILD {

template <class Reducer, class X>
auto map_rows(const char* operation, X&& x, Reducer reducer, AxisSet axes) {
  auto reduction = make_reduce(operation, std::forward<X>(x), reducer, axes, true);
  using Node = RowMap<Reducer, decltype(reduction.child), dim_of<X>>;
  return make_lazy(Node{std::move(reduction)}, x.shape(), x.place());
}

template <class T, class X>
auto standardize(X&& x, const LayerNormOptions& options, int default_axes) {
  const int first = checked_axis("layer_norm", options.axis.value_or(-default_axes), x.rank());
  const math::Standardize<T> reducer{{}, checked_eps<T>("layer_norm", options.eps)};
  return map_rows("layer_norm", std::forward<X>(x), reducer, last_axes(x.rank() - first));
}

// When the weight's rank picks the axes, it must have their very shape: a weight of shape (1, n)
// would otherwise normalise a whole matrix without a word.
template <class X, class Parameter>
void check_affine(const char* name, const X& x, const Parameter& parameter, bool picks_axes) {
  bool fits = parameter.rank() <= x.rank() && broadcasts_to(parameter.shape(), x.shape());
  for (int back = 0; picks_axes && back < parameter.rank(); ++back) {
    fits = fits && extent_from_end(parameter.shape(), back) == extent_from_end(x.shape(), back);
  }
  if (!fits) {
    fail<ShapeError>("layer_norm: ", name, " of shape ", parameter.shape(),
                     " does not match the last axes of shape ", x.shape());
  }
}

template <class T, class X, class Weight>
auto scaled_layer_norm(X&& x, Weight&& weight, const LayerNormOptions& options) {
  check_affine("weight", x, weight, !options.axis.given);
  auto rows = standardize<T>(std::forward<X>(x), options, larger(weight.rank(), 1));
  return apply_op<math::Multiply>("layer_norm", std::move(rows), std::forward<Weight>(weight));
}

// The same expression with the shape type of D, which broadcasting may have made dynamic.
template <class D, class E>
auto with_dim(E&& expression) {
  return make_lazy(Access::node(std::forward<E>(expression)), D(expression.shape()),
                   expression.place());
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `x / max(norm_p(x), eps)` along one axis: `nd::normalize(x, {.axis = -1, .p = 1})`.
template <Expression X>
auto normalize(X&& x, const NormalizeOptions& options = {}) {
  using T = detail::real_t<detail::value_of<X>>;
  const auto axes =
      detail::one_axis("normalize", options.axis.value_or(x.rank() == 1 ? 0 : 1), x.rank());
  if (!(std::abs(options.p.value) >= 0)) {
    detail::fail<ValueError>("normalize: p is nan");
  }
  const detail::math::Normalize<T> reducer{static_cast<T>(options.p.value),
                                           detail::checked_eps<T>("normalize", options.eps)};
  return detail::map_rows("normalize", std::forward<X>(x), reducer, axes);
}

/// `(x - mean) / sqrt(variance + eps) * weight + bias`, with the mean and the biased variance taken
/// over the axes from `axis` to the last.
template <Expression X>
auto layer_norm(X&& x, const LayerNormOptions& options = {}) {
  return detail::standardize<detail::real_t<detail::value_of<X>>>(std::forward<X>(x), options, 1);
}

template <Expression X, Expression Weight>
auto layer_norm(X&& x, Weight&& weight, const LayerNormOptions& options = {}) {
  using T = detail::real_t<detail::promote_t<detail::value_of<X>, detail::value_of<Weight>>>;
  return detail::with_dim<detail::dim_of<X>>(
      detail::scaled_layer_norm<T>(std::forward<X>(x), std::forward<Weight>(weight), options));
}

template <Expression X, Expression Weight, Expression Bias>
auto layer_norm(X&& x, Weight&& weight, Bias&& bias, const LayerNormOptions& options = {}) {
  using Affine = detail::promote_t<detail::value_of<Weight>, detail::value_of<Bias>>;
  using T = detail::real_t<detail::promote_t<detail::value_of<X>, Affine>>;
  detail::check_affine("bias", x, bias, false);
  auto scaled =
      detail::scaled_layer_norm<T>(std::forward<X>(x), std::forward<Weight>(weight), options);
  return detail::with_dim<detail::dim_of<X>>(detail::apply_op<detail::math::Add>(
      "layer_norm", std::move(scaled), std::forward<Bias>(bias)));
}

/// `exp(x) / sum(exp(x))` along one axis, free of overflow. A row of only -inf gives NaN.
template <Expression X>
auto softmax(X&& x, const SoftmaxOptions& options = {}) {
  using T = detail::real_t<detail::value_of<X>>;
  const auto axes = detail::one_axis("softmax", options.axis.value_or(-1), x.rank());
  return detail::map_rows(
      "softmax",
      detail::map_rows("softmax", std::forward<X>(x), detail::math::ShiftedExp<T>{}, axes),
      detail::math::Proportion<T>{}, axes);
}

template <Expression X, detail::Integer Axis>
auto softmax(X&& x, Axis axis) {
  return ndfuse::softmax(std::forward<X>(x), {.axis = axis});
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
