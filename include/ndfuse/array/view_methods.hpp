// The view methods, which arrays and expressions both have.
#pragma once

#include <cstddef>

#include <ndfuse/array/concepts.hpp>
#include <ndfuse/shape/slice.hpp>
#include <ndfuse/shape/views.hpp>

namespace ndfuse {
class DArray;
}

namespace ndfuse::detail {

template <Array A>
Layout layout_of(const A& array) {
  require_elements("view", array);
  return {array.shape(), array.strides()};
}

template <class ViewDim, bool ReadOnly = false, class T, class D, class P>
auto view_of(const NDArray<T, D, P>& array, const Layout& layout) {
  using View = NDArray<std::conditional_t<ReadOnly, const T, T>, ViewDim, P>;
  return Access::make<View>(array.data() + layout.offset, Access::owner(array),
                            ViewDim(layout.shape), ViewDim(layout.strides), array.place());
}

inline Layout layout_of(const DArray& array);

template <class ViewDim, bool ReadOnly = false>
DArray view_of(const DArray& array, const Layout& layout);

template <Array A>
auto narrow_view(const A& array, int axis, index_t start, index_t count) {
  return view_of<dim_of<A>>(array, narrowed(layout_of(array), axis, start, count));
}

namespace sealed {

// Self has stored(), which gives its elements as an array, and present(view), which gives a view of
// those the form that users get.
template <class Self, class D>
class ViewMethods {
 public:
  /// Indexes as Python does, with integers, `nd::range`, `nd::all`, `nd::newaxis` and
  /// `nd::ellipsis`: `a.slice(1, nd::range(0, nd::none, 2))` is `a[1, 0::2]`.
  template <std::convertible_to<Slice>... Arguments>
  [[nodiscard]] auto slice(Arguments... arguments) const {
    return view<resized_dim_t<D, slice_rank_change<Arguments...>>>(
        [&](const Layout& layout) { return sliced(layout, {Slice(arguments)...}); });
  }

  /// Reverses the order of the axes.
  [[nodiscard]] auto transpose() const { return view<D>(reversed); }

  /// Swaps two axes.
  [[nodiscard]] auto transpose(Extent first, Extent second) const {
    return view<D>([=](const Layout& layout) { return swapped(layout, first, second); });
  }

  /// Axis i of the result is axis `order[i]`: `image.permute({2, 0, 1})`.
  template <ShapeLike Order = Dim<0>>
  [[nodiscard]] auto permute(const Order& order) const {
    using Axes = decltype(to_shape(order));
    return view<common_dim_t<D, Axes>>(
        [&](const Layout& layout) { return permuted(layout, to_shape(order)); });
  }

  template <std::size_t N>
  [[nodiscard]] auto permute(const Extent (&order)[N]) const {
    return permute(to_dim(order));
  }

  /// The same elements in row-major order, in another shape, of which one extent may be -1. It is
  /// a view where strides can describe it, and otherwise a copy.
  template <ShapeLike Shape = Dim<0>, class B = Build>
  [[nodiscard]] auto reshape(const Shape& shape) const {
    using ViewDim = decltype(to_shape(shape));
    const DDim resolved = resolve_reshape("reshape", self().shape(), to_shape(shape));
    Layout layout{resolved, contiguous_strides(resolved)};
    auto array = self().stored();
    if (!find_reshape_strides(layout_of(array), layout)) {
      array = array.template clone<B>();
      layout.strides = contiguous_strides(resolved);
    }
    return Self::present(view_of<ViewDim>(array, layout));
  }

  template <std::size_t N, class B = Build>
  [[nodiscard]] auto reshape(const Extent (&shape)[N]) const {
    return reshape<Dim<N>, B>(to_dim(shape));
  }

  template <Integer... I>
    requires(sizeof...(I) > 1)
  auto reshape(I... /*extents*/) const {
    static_assert(always_false<I...>, "ndfuse: a shape goes in braces, as in a.reshape({2, 3})");
  }

  /// Drops every axis of extent 1.
  [[nodiscard]] auto squeeze() const {
    return view<DDim>([](const Layout& layout) { return squeezed(layout); });
  }

  /// Drops one axis, which must have extent 1.
  [[nodiscard]] auto squeeze(Extent axis) const {
    return view<resized_dim_t<D, -1>>([=](const Layout& layout) { return squeezed(layout, axis); });
  }

  /// Adds an axis of extent 1, which is `axis` in the result.
  [[nodiscard]] auto unsqueeze(Extent axis) const {
    return view<resized_dim_t<D, 1>>(
        [=](const Layout& layout) { return unsqueezed(layout, axis); });
  }

  /// Repeats the elements to fill a larger shape, with no copy. The result is read-only.
  template <ShapeLike Shape = Dim<0>>
  [[nodiscard]] auto broadcast_to(const Shape& shape) const {
    return view<decltype(to_shape(shape)), true>(
        [&](const Layout& layout) { return broadcasted(layout, to_shape(shape)); });
  }

  template <std::size_t N>
  [[nodiscard]] auto broadcast_to(const Extent (&shape)[N]) const {
    return broadcast_to(to_dim(shape));
  }

  explicit operator bool() const = delete;  // Use nd::all, nd::any or nd::array_equal.

 private:
  friend struct detail::Access;

  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }

  template <class ViewDim, bool ReadOnly = false, class Rule>
  [[nodiscard]] auto view(Rule rule) const {
    const auto& array = self().stored();
    return Self::present(view_of<ViewDim, ReadOnly>(array, rule(layout_of(array))));
  }
};

}  // namespace sealed

using sealed::ViewMethods;

}  // namespace ndfuse::detail
