// Norms, and normalisation by them. They are lazy, and fuse with what feeds them and what uses
// them.
#pragma once

#include <utility>

#include <ndfuse/functors/reducers/lp_norm.hpp>
#include <ndfuse/functors/reducers/moments.hpp>
#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/elementwise/complex.hpp>
#include <ndfuse/ops/nn/row_functions.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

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

struct RmsNormOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};   ///< As for layer_norm.
  detail::OptionalReal eps = {};  ///< By default 2^-23, or 2^-52 for `double`.
};

struct NormOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default all of them.
  detail::RealOption p = 2;      ///< As for normalize.
  bool keepdims = false;
};

struct CosineSimilarityOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< As for normalize.
  detail::RealOption eps = 1e-8;
};

namespace detail::inline NDFUSE_BUILD {

// Checks the shape of a weight or a bias. If the weight's rank picks the axes to normalise, it must
// have exactly their shape. Otherwise a weight of shape (1, n) would silently normalise a whole
// matrix.
template <class X, class Parameter>
void check_affine(const char* operation, const char* name, const X& x, const Parameter& parameter,
                  bool picks_axes) {
  bool fits = parameter.rank() <= x.rank() && broadcasts_to(parameter.shape(), x.shape());
  for (int back = 0; picks_axes && back < parameter.rank(); ++back) {
    fits = fits && extent_from_end(parameter.shape(), back) == extent_from_end(x.shape(), back);
  }
  if (!fits) {
    fail<ShapeError>(operation, ": ", name, " of shape ", parameter.shape(),
                     " does not match the last axes of shape ", x.shape());
  }
}

template <class X>
AxisSet trailing_axes(const char* operation, AxisOption first, const X& x) {
  return last_axes(x.rank() - checked_axis(operation, first.value_or(-1), x.rank()));
}

template <class X, class Weight, class... Bias>
AxisSet trailing_axes(const char* operation, AxisOption first, const X& x, const Weight& weight,
                      const Bias&... bias) {
  (check_affine(operation, "bias", x, bias, false), ...);
  check_affine(operation, "weight", x, weight, !first.given);
  return trailing_axes(operation, first.value_or(-larger(weight.rank(), 1)), x);
}

template <class Reducer, class X, class... Parameters>
auto norm_trailing_axes(const char* operation, Reducer reducer, AxisOption first, X&& x,
                        Parameters&&... parameters) {
  const AxisSet axes = trailing_axes(operation, first, x, parameters...);
  return affine<norm_result_t<X, Parameters...>>(
      operation, map_rows(operation, std::forward<X>(x), reducer, axes),
      std::forward<Parameters>(parameters)...);
}

template <class T>
math::Standardize<T> layer_norm_reducer(const LayerNormOptions& options) {
  return {{}, checked_eps<T>("layer_norm", options.eps)};
}

template <class T>
math::RmsNormalize<T> rms_norm_reducer(const RmsNormOptions& options) {
  const auto eps =
      checked_eps<double>("rms_norm", options.eps.value_or(std::numeric_limits<T>::epsilon()));
  return {{2, static_cast<T>(std::sqrt(eps))}};
}

template <class... Xs>
auto layer_norm_of(const LayerNormOptions& options, Xs&&... operands) {
  return norm_trailing_axes("layer_norm", layer_norm_reducer<norm_compute_t<Xs...>>(options),
                            options.axis, std::forward<Xs>(operands)...);
}

template <class... Xs>
auto rms_norm_of(const RmsNormOptions& options, Xs&&... operands) {
  return norm_trailing_axes("rms_norm", rms_norm_reducer<norm_compute_t<Xs...>>(options),
                            options.axis, std::forward<Xs>(operands)...);
}

template <class T>
math::Norm<T> checked_norm(const char* operation, RealOption p, RealOption eps) {
  if (!(std::abs(p.value) >= 0)) {
    fail<ValueError>(operation, ": p is nan");
  }
  return {static_cast<T>(p.value), checked_eps<T>(operation, eps)};
}

inline index_t feature_axis(AxisOption axis, int rank) { return axis.value_or(rank == 1 ? 0 : 1); }

template <class T, class X>
auto unit_rows(const char* operation, X&& x, index_t axis, RealOption p, RealOption eps) {
  const AxisSet axes = one_axis(operation, axis, x.rank());
  const math::Normalize<T> reducer{checked_norm<T>(operation, p, eps)};
  return map_rows(operation, std::forward<X>(x), reducer, axes);
}

// The p-norm. An empty axis is an error if p is negative, and by default if it is infinite.
struct NormReduction {
  RealOption p;
  bool empty_maximum_is_zero = false;

  template <class X, class Request>
  auto operator()(X&& x, const Request& request) const {
    if constexpr (ComplexNumber<value_of<X>>) {
      return (*this)(ndfuse::abs(std::forward<X>(x)), request);
    } else {
      if (p.value < 0 || (p.value > largest<double> && !empty_maximum_is_zero)) {
        request.require_elements(x);
      }
      return apply_reducer<norm_result_t<X>>(
          checked_norm<norm_compute_t<X>>(request.operation, p, 0), std::forward<X>(x), request);
    }
  }
};

template <class D, class X>
ReductionRequest<D> norm_request(const X& x, const NormOptions& options, bool keep) {
  const AxisSet axes =
      options.axis.given ? one_axis("norm", options.axis.value, x.rank()) : last_axes(x.rank());
  return {"norm", axes, keep, reduced_shape(x.shape(), axes, keep)};
}

template <class D, class X>
auto norm_of(X&& x, const NormOptions& options, bool keep) {
  const auto request = norm_request<D>(x, options, keep);
  return NormReduction{options.p}(std::forward<X>(x), request);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// `x / max(norm_p(x), eps)` along one axis: `nd::normalize(x, {.axis = -1, .p = 1})`.
template <Expression X>
auto normalize(X&& x, const NormalizeOptions& options = {}) {
  const index_t axis = detail::feature_axis(options.axis, x.rank());
  return detail::affine<detail::norm_result_t<X>>(
      "normalize", detail::unit_rows<detail::norm_compute_t<X>>("normalize", std::forward<X>(x),
                                                                axis, options.p, options.eps));
}

/// The p-norm along one axis, or of all the elements: `nd::norm(x, {.axis = -1, .p = 1})`.
template <Expression X>
auto norm(X&& x, const NormOptions& options) {
  return detail::norm_of<DDim>(std::forward<X>(x), options, options.keepdims);
}

template <Expression X>
auto norm(X&& x, const NormOptions& options, detail::KeepDims /*keepdims*/) {
  return detail::norm_of<detail::dim_of<X>>(std::forward<X>(x), options, true);
}

/// The 2-norm of all the elements. It runs at once and returns a number.
template <Expression X>
[[nodiscard]] auto norm(X&& x) {
  return detail::norm_of<Dim<0>>(std::forward<X>(x), {}, false).item();
}

/// `sum(normalize(a) * normalize(b))` along one axis, with `a` and `b` broadcast together. It is
/// never outside [-1, 1].
template <Expression A, Expression B>
auto cosine_similarity(A&& a, B&& b, const CosineSimilarityOptions& options = {}) {
  constexpr const char* name = "cosine_similarity";
  using T = detail::norm_result_t<A, B>;
  const auto shape = detail::common_shape(name, a, b);
  const index_t axis = detail::feature_axis(options.axis, shape.rank());
  const auto unit = [&]<class X>(X&& x) {
    return detail::unit_rows<detail::compute_t<T>>(
        name, detail::with_shape(std::forward<X>(x), shape), axis, 2, options.eps);
  };
  auto products = detail::apply_op_as<detail::math::Multiply, T>(name, unit(std::forward<A>(a)),
                                                                 unit(std::forward<B>(b)));
  return detail::reduce(name, detail::PlainReduction<detail::math::Cosine, std::type_identity_t>{},
                        std::move(products), axis);
}

template <Expression A, Expression B, detail::Integer Axis>
auto cosine_similarity(A&& a, B&& b, Axis axis) {
  return ndfuse::cosine_similarity(std::forward<A>(a), std::forward<B>(b), {.axis = axis});
}

/// `(x - mean) / sqrt(variance + eps) * weight + bias`, with the mean and the biased variance taken
/// over the axes from `axis` to the last.
template <Expression X>
auto layer_norm(X&& x, const LayerNormOptions& options = {}) {
  return detail::layer_norm_of(options, std::forward<X>(x));
}

template <Expression X, Expression Weight>
auto layer_norm(X&& x, Weight&& weight, const LayerNormOptions& options = {}) {
  return detail::layer_norm_of(options, std::forward<X>(x), std::forward<Weight>(weight));
}

template <Expression X, Expression Weight, Expression Bias>
auto layer_norm(X&& x, Weight&& weight, Bias&& bias, const LayerNormOptions& options = {}) {
  return detail::layer_norm_of(options, std::forward<X>(x), std::forward<Weight>(weight),
                               std::forward<Bias>(bias));
}

/// `x / sqrt(mean(x^2) + eps) * weight + bias`, over the same axes as layer_norm.
template <Expression X>
auto rms_norm(X&& x, const RmsNormOptions& options = {}) {
  return detail::rms_norm_of(options, std::forward<X>(x));
}

template <Expression X, Expression Weight>
auto rms_norm(X&& x, Weight&& weight, const RmsNormOptions& options = {}) {
  return detail::rms_norm_of(options, std::forward<X>(x), std::forward<Weight>(weight));
}

template <Expression X, Expression Weight, Expression Bias>
auto rms_norm(X&& x, Weight&& weight, Bias&& bias, const RmsNormOptions& options = {}) {
  return detail::rms_norm_of(options, std::forward<X>(x), std::forward<Weight>(weight),
                             std::forward<Bias>(bias));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
