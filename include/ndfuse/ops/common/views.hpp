// Functions that give views. As with the view methods, a view of a formula is a formula.
#pragma once

#include <cstddef>
#include <tuple>
#include <vector>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/common/apply.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse {

struct MeshgridOptions {
  detail::NamedFieldsOnly guard = {};
  bool matrix_indexing = false;  ///< NumPy's "ij". By default the first two axes swap, as for "xy".
};

namespace detail::inline NDFUSE_BUILD {

template <std::size_t... Index, class... Xs>
auto meshgrid_of(std::index_sequence<Index...> /*indices*/, const MeshgridOptions& options,
                 const Xs&... vectors) {
  using Grid = Dim<sizeof...(Xs)>;
  const auto axis_of = [&](std::size_t index) {
    return !options.matrix_indexing && sizeof...(Xs) > 1 && index < 2 ? 1 - index : index;
  };
  Grid shape;
  ((shape[axis_of(Index)] = vectors.size()), ...);
  check_shape("meshgrid", shape);
  const auto spread = [&](const auto& vector, std::size_t axis) {
    require_vector("meshgrid", vector.shape());
    return Access::view<Grid, true>(vector, [&](const Layout& layout) {
      Layout view{shape, Grid{}};
      view.strides[axis] = layout.strides[0];
      return view;
    });
  };
  return std::tuple{spread(vectors, axis_of(Index))...};
}

}  // namespace detail::inline NDFUSE_BUILD

// A function for a view method that takes a list.
#define NDFUSE_VIEW_FUNCTION(name, method)                         \
  template <Expression X, detail::ShapeLike List = Dim<0>>         \
  [[nodiscard]] auto name(X&& x, const List& list) {               \
    return std::forward<X>(x).method(list);                        \
  }                                                                \
  template <Expression X, std::size_t N>                           \
  [[nodiscard]] auto name(X&& x, const detail::Extent(&list)[N]) { \
    return std::forward<X>(x).method(list);                        \
  }

inline namespace NDFUSE_BUILD {

NDFUSE_VIEW_FUNCTION(reshape, reshape)
NDFUSE_VIEW_FUNCTION(permute_dims, permute)
NDFUSE_VIEW_FUNCTION(transpose, permute)
NDFUSE_VIEW_FUNCTION(broadcast_to, broadcast_to)
#undef NDFUSE_VIEW_FUNCTION

/// Reverses the order of the axes, as NumPy's `x.T`.
template <Expression X>
[[nodiscard]] auto transpose(X&& x) {
  return std::forward<X>(x).transpose();
}

/// Swaps two axes, as in PyTorch.
template <Expression X>
[[nodiscard]] auto transpose(X&& x, detail::Extent first, detail::Extent second) {
  return std::forward<X>(x).transpose(first, second);
}

/// The elements as a vector: a view where strides can describe it, and otherwise a copy.
template <Expression X>
[[nodiscard]] auto ravel(X&& x) {
  const index_t size = x.size();
  return std::forward<X>(x).reshape(size);
}

/// A new array with all the axes made one, or with those from `first` to `last`.
template <Expression X>
[[nodiscard]] auto flatten(const X& x) {
  return x.flatten();
}

template <Expression X>
[[nodiscard]] auto flatten(const X& x, detail::Extent first, detail::Extent last = -1) {
  return x.flatten(first, last);
}

template <Expression X>
[[nodiscard]] auto expand_dims(X&& x, detail::Extent axis = 0) {
  return std::forward<X>(x).unsqueeze(axis);
}

template <Expression X>
[[nodiscard]] auto squeeze(X&& x) {
  return std::forward<X>(x).squeeze();
}

template <Expression X, detail::Integer Axis>
[[nodiscard]] auto squeeze(X&& x, Axis axis) {
  return std::forward<X>(x).squeeze(axis);
}

template <Expression X>
[[nodiscard]] auto squeeze(X&& x, const detail::IntegerList& axes) {
  const detail::AxisSet dropped = detail::listed_axes("squeeze", axes.values, x.rank());
  if (detail::reduced_count(x.shape(), dropped) != 1) {
    detail::fail<ShapeError>("squeeze: axes ", axes.values, " of shape ", x.shape(), " are not 1");
  }
  return detail::Access::view<DDim>(std::forward<X>(x), [=](const detail::Layout& layout) {
    return detail::Layout{detail::reduced_shape(layout.shape, dropped, false),
                          detail::reduced_shape(layout.strides, dropped, false)};
  });
}

/// Swaps the last two axes.
template <Expression X>
[[nodiscard]] auto matrix_transpose(X&& x) {
  return std::forward<X>(x).transpose(-2, -1);
}

/// Moves one axis or several. The others keep their order.
template <Expression X>
[[nodiscard]] auto moveaxis(X&& x, const detail::IntegerList& from, const detail::IntegerList& to) {
  return detail::Access::view<detail::dim_of<X>>(
      std::forward<X>(x),
      [&](const detail::Layout& layout) { return moved(layout, from.values, to.values); });
}

/// Reverses the given axes, or all of them.
template <Expression X>
[[nodiscard]] auto flip(X&& x, const detail::IntegerList& axes) {
  const detail::AxisSet reversed = detail::listed_axes("flip", axes.values, x.rank());
  return detail::Access::view<detail::dim_of<X>>(
      std::forward<X>(x), [=](const detail::Layout& layout) { return flipped(layout, reversed); });
}

template <Expression X>
[[nodiscard]] auto flip(X&& x) {
  return detail::Access::view<detail::dim_of<X>>(
      std::forward<X>(x),
      [](const detail::Layout& layout) { return flipped(layout, ~detail::AxisSet{0}); });
}

/// One diagonal of each matrix in the last two axes. A positive offset is above the main one.
template <Expression X>
[[nodiscard]] auto diagonal(X&& x, detail::Extent offset = 0) {
  return detail::Access::view<detail::resized_dim_t<detail::dim_of<X>, -1>>(
      std::forward<X>(x),
      [=](const detail::Layout& layout) { return diagonal_of(layout, offset.value); });
}

/// Every window of the given size along the given axes, as new last axes. It is read-only.
template <Expression X>
[[nodiscard]] auto sliding_window_view(const X& x, const detail::IntegerList& window,
                                       const detail::IntegerList& axes) {
  return detail::Access::view<DDim, true>(x, [&](const detail::Layout& layout) {
    return windowed(layout, window.values, axes.values);
  });
}

/// The same, along the last axes.
template <Expression X>
[[nodiscard]] auto sliding_window_view(const X& x, const detail::IntegerList& window) {
  DDim axes;
  for (int axis = -window.values.rank(); axis < 0; ++axis) {
    axes.push_back(axis);
  }
  return ndfuse::sliding_window_view(x, window, axes);
}

/// A view for each position along an axis.
template <Expression X>
[[nodiscard]] auto unstack(const X& x, detail::Extent axis = 0) {
  const auto parts =
      ndfuse::moveaxis(ndfuse::eval(x), detail::checked_axis("unstack", axis, x.rank()), 0);
  std::vector<decltype(parts.slice(0))> views;
  views.reserve(detail::to_size(parts.shape(0)));
  for (index_t part = 0; part < parts.shape(0); ++part) {
    views.push_back(parts.slice(part));
  }
  return views;
}

/// A tuple of read-only views of one shape.
template <Expression... Xs>
[[nodiscard]] auto broadcast_arrays(const Xs&... operands) {
  const auto shape = detail::common_shape("broadcast_arrays", operands...);
  return std::tuple{operands.broadcast_to(shape)...};
}

/// A tuple of read-only coordinate grids: `auto [xs, ys] = nd::meshgrid(x, y)`.
template <Expression... Xs>
[[nodiscard]] auto meshgrid(const Xs&... vectors) {
  return detail::meshgrid_of(std::index_sequence_for<Xs...>{}, {}, vectors...);
}

template <Expression... Xs>
[[nodiscard]] auto meshgrid(const MeshgridOptions& options, const Xs&... vectors) {
  return detail::meshgrid_of(std::index_sequence_for<Xs...>{}, options, vectors...);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
