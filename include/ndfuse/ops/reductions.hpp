// Reductions over any axes.
//
//   nd::sum(x)                     runs at once and returns a number
//   nd::sum(x, 1)                  lazy, without axis 1
//   nd::sum(x, {0, 2})             lazy; the list may also be a Dim, a DDim or a range of integers
//   nd::sum(x, -1, nd::keepdims)   lazy, with the axis kept at extent 1
//   nd::sum(x, nd::keepdims)       lazy, with every axis kept at extent 1
#pragma once

#include <cstddef>
#include <utility>

#include <ndfuse/array/lazy.hpp>
#include <ndfuse/math/moments.hpp>
#include <ndfuse/math/reducers.hpp>
#include <ndfuse/ops/options.hpp>

namespace ndfuse {
namespace detail {

struct KeepDims {
  constexpr explicit KeepDims(int /*not from braces*/) {}
};

}  // namespace detail

/// Keeps the reduced axes, at extent 1, so that the result broadcasts against the input.
inline constexpr detail::KeepDims keepdims{0};

/// The last argument of `var` and `stddev`: they divide by the count less this. The default is 0.
struct ddof {  // NOLINT(readability-identifier-naming): reads as NumPy's keyword.
  template <detail::Scalar S>
  constexpr explicit ddof(S correction) : value(static_cast<double>(correction)) {}

  double value;
};

namespace detail::inline NDFUSE_BUILD {

struct EveryAxis {};

template <class Reducer, class X>
auto make_reduce(const char* operation, X&& x, Reducer reducer, AxisSet axes, bool keep) {
  using Node = decltype(to_node<typename Reducer::Input>(operation, std::forward<X>(x)));
  return Reduce<Reducer, Node, dim_of<X>>{
      to_node<typename Reducer::Input>(operation, std::forward<X>(x)), reducer, x.shape(), axes,
      keep};
}

// The shape type of a result that has lost these axes.
template <class D, class Axes>
constexpr auto without_axes() {
  if constexpr (std::same_as<Axes, EveryAxis>) {
    return Dim<0>{};
  } else if constexpr (Axes::static_rank == dynamic_rank) {
    return DDim{};
  } else {
    return resized_dim_t<D, -Axes::static_rank>{};
  }
}

template <class Reducer, bool Keep, class X, class Axes, class... Correction>
auto reduce_over(const char* operation, X&& x, const Axes& list, Correction... correction) {
  static_assert(
      ((std::same_as<Correction, ddof> && requires(Reducer r) { r.ddof; }) && ...) &&
          sizeof...(Correction) <= 1,
      "ndfuse: a reduction takes its axes, then nd::keepdims, then (var and stddev) "
      "nd::ddof{n}; the elementwise forms of max and min are nd::maximum and nd::minimum");
  Reducer reducer{};
  if constexpr (requires { reducer.ddof; } && (std::same_as<Correction, ddof> && ...)) {
    ((reducer.ddof = static_cast<typename Reducer::Input>(correction.value)), ...);
  }
  AxisSet axes = last_axes(x.rank());
  if constexpr (AnyDim<Axes>) {
    axes = listed_axes(operation, list, x.rank());
  }
  if (requires { Reducer::needs_elements; } && reduced_count(x.shape(), axes) == 0) {
    fail<ShapeError>(operation, ": shape ", x.shape(), " has no elements along a reduced axis");
  }
  using D = std::conditional_t<Keep, dim_of<X>, decltype(without_axes<dim_of<X>, Axes>())>;
  const D shape = reduced_shape(x.shape(), axes, Keep);
  auto lazy =
      make_lazy(make_reduce(operation, std::forward<X>(x), reducer, axes, Keep), shape, x.place());
  if constexpr (std::same_as<Axes, EveryAxis> && !Keep) {
    return lazy.item();
  } else {
    return lazy;
  }
}

// These take the optional arguments off the front, one at a time.
template <class Reducer, class X, class Axes, class... Rest>
auto reduce_given_axes(const char* operation, X&& x, const Axes& axes, Rest... rest) {
  return reduce_over<Reducer, false>(operation, std::forward<X>(x), axes, rest...);
}

template <class Reducer, class X, class Axes, class... Rest>
auto reduce_given_axes(const char* operation, X&& x, const Axes& axes, KeepDims /*keepdims*/,
                       Rest... rest) {
  return reduce_over<Reducer, true>(operation, std::forward<X>(x), axes, rest...);
}

template <class Reducer, class X, class... Rest>
auto reduce(const char* operation, X&& x, const Rest&... rest) {
  return reduce_given_axes<Reducer>(operation, std::forward<X>(x), EveryAxis{}, rest...);
}

template <class Reducer, class X, ShapeLike Axes, class... Rest>
  requires(!Expression<Axes>)
auto reduce(const char* operation, X&& x, const Axes& axes, const Rest&... rest) {
  return reduce_given_axes<Reducer>(operation, std::forward<X>(x), to_shape(axes), rest...);
}

// What empty braces become: a list of no axes.
struct NoAxes {};

}  // namespace detail::inline NDFUSE_BUILD

// Exposes a reducer of math/, on elements converted by the alias Input. The name is in parentheses
// to keep it from a function-like macro.
#define NDFUSE_REDUCTION(name, Reducer, Input)                                                  \
  template <Expression X, class... Options>                                                     \
  [[nodiscard]] auto(name)(X && x, const Options&... options) {                                 \
    using R = detail::math::Reducer<Input<detail::value_of<X>>>;                                \
    return detail::reduce<R>(#name, std::forward<X>(x), options...);                            \
  }                                                                                             \
  template <Expression X, std::size_t N, class... Options>                                      \
  [[nodiscard]] auto(name)(X && x, const detail::Extent(&axes)[N], const Options&... options) { \
    return (ndfuse::name)(std::forward<X>(x), detail::to_dim(axes), options...);                \
  }                                                                                             \
  template <Expression X, class... Options>                                                     \
  [[nodiscard]] auto(name)(X && x, detail::NoAxes /*axes*/, const Options&... options) {        \
    return (ndfuse::name)(std::forward<X>(x), Dim<0>{}, options...);                            \
  }

inline namespace NDFUSE_BUILD {

/// Integers and bools are summed and multiplied in 64 bits.
NDFUSE_REDUCTION(sum, Sum, detail::total_t)
NDFUSE_REDUCTION(prod, Product, detail::total_t)

/// A NaN gives NaN. An empty axis is a ShapeError.
NDFUSE_REDUCTION(max, Largest, std::type_identity_t)
NDFUSE_REDUCTION(min, Smallest, std::type_identity_t)

/// An empty axis gives NaN.
NDFUSE_REDUCTION(mean, Mean, detail::real_t)
NDFUSE_REDUCTION(var, Variance, detail::real_t)
NDFUSE_REDUCTION(stddev, StandardDeviation, detail::real_t)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
