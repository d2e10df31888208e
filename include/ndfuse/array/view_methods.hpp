// The view methods, which arrays and expressions both have.
#pragma once

#include <cstddef>
#include <initializer_list>

#include <ndfuse/array/write.hpp>
#include <ndfuse/shape/slice.hpp>
#include <ndfuse/shape/views.hpp>

namespace ndfuse::detail {

// An NDArray or a DArray.
template <class A>
concept HasStrides = requires(const A& array) { array.is_contiguous(); };

template <HasStrides A>
Layout layout_of(const A& array) {
  require_elements("view", array);
  return {array.shape(), array.strides()};
}

template <class ViewDim, bool ReadOnly = false, HasStrides A>
auto view_of(const A& array, const Layout& layout) {
  return Access::view_at<ReadOnly, A, ViewDim>(array, layout.offset, layout.shape, layout.strides);
}

template <Array A>
auto narrow_view(const A& array, int axis, index_t start, index_t count) {
  return view_of<dim_of<A>>(array, narrowed(layout_of(array), axis, start, count));
}

// Makes the handle of a slice. It takes the size of an element, so that all types share its code.
template <class ViewDim, class D, class... Arguments>
NDFUSE_COMPACT Handle<ViewDim> slice_handle(const Handle<D>& source, index_t item_size,
                                            const Arguments&... arguments) {
  return Handle<ViewDim>(source.owner(), [&](ViewDim& shape, ViewDim& strides) {
    const index_t offset =
        lay_out_slice(shape, strides, source.shape(), source.strides().data(), arguments...);
    return static_cast<const std::byte*>(source.data()) + offset * item_size;
  });
}

namespace sealed {

// Self is an array, or a formula, which has view_formula<ViewDim>(rule) and
// reshape_formula<ViewDim>(shape).
template <class Self, class D>
class ViewMethods {
 public:
  /// Indexes as Python does, with integers, `nd::range`, `nd::all`, `nd::newaxis` and
  /// `nd::ellipsis`: `a.slice(1, nd::range(0, nd::none, 2))` is `a[1, 0::2]`.
  template <SliceArgument... Arguments>
  [[nodiscard]] auto slice(Arguments... arguments) const& {
    using ViewDim = resized_dim_t<D, slice_rank_change<Arguments...>>;
    if constexpr (Array<Self>) {
      require_elements("view", self());
      using T = typename Self::element_type;
      return Access::make<NDArray<T, ViewDim, place_of<Self>>>(
          [&] {
            return slice_handle<ViewDim>(Access::handle(self()), size_of<T>,
                                         plain_argument(arguments)...);
          },
          self().place());
    } else {
      return view<ViewDim>([&](const Layout& layout) { return sliced(layout, arguments...); });
    }
  }

  /// Reverses the order of the axes.
  [[nodiscard]] auto transpose() const& { return view<D>(reversed); }

  /// Swaps two axes.
  [[nodiscard]] auto transpose(Extent first, Extent second) const& {
    return view<D>([=](const Layout& layout) { return swapped(layout, first, second); });
  }

  /// Axis i of the result is axis `order[i]`: `image.permute({2, 0, 1})`.
  template <ShapeLike Order = Dim<0>>
  [[nodiscard]] auto permute(const Order& order) const& {
    using Axes = decltype(to_shape(order));
    return view<common_dim_t<D, Axes>>(
        [&](const Layout& layout) { return permuted(layout, to_shape(order)); });
  }

  template <std::size_t N>
  [[nodiscard]] auto permute(const Extent (&order)[N]) const& {
    return permute(to_dim(order));
  }

  /// The same elements in row-major order, in another shape, of which one extent may be -1. It is
  /// a view where strides can describe it, and otherwise a copy.
  template <ShapeLike Shape = Dim<0>, class B = Build>
  [[nodiscard]] auto reshape(const Shape& shape) const& {
    using ViewDim = decltype(to_shape(shape));
    const DDim resolved = resolve_reshape("reshape", self().shape(), to_shape(shape));
    if constexpr (HasStrides<Self>) {
      Layout layout{resolved, {}};
      if (find_reshape_strides(layout_of(self()), layout)) {
        return view_of<ViewDim>(self(), layout);
      }
      const Self copy = self().template clone<B>();
      return as_temporary_copy(view_of<ViewDim>(copy, {resolved, contiguous_strides(resolved)}));
    } else {
      return self().template reshape_formula<ViewDim>(resolved);
    }
  }

  template <std::size_t N, class B = Build>
  [[nodiscard]] auto reshape(const Extent (&shape)[N]) const& {
    return reshape<Dim<N>, B>(to_dim(shape));
  }

  template <Integer... I>
    requires(sizeof...(I) > 1)
  auto reshape(I... /*extents*/) const& {
    static_assert(always_false<I...>, "ndfuse: a shape goes in braces, as in a.reshape({2, 3})");
  }

  /// A new array with all the axes made one, or with those from `first` to `last`. As in NumPy, it
  /// is always a copy; `reshape` gives a view where it can.
  template <class B = Build>
  [[nodiscard]] auto flatten() const {
    return copy_in_shape<B>(Dim<1>(self().size()));
  }

  template <class B = Build>
  [[nodiscard]] auto flatten(Extent first, Extent last = -1) const {
    return copy_in_shape<B>(flattened(self().shape(), first, last));
  }

  /// Drops every axis of extent 1.
  [[nodiscard]] auto squeeze() const& {
    return view<DDim>([](const Layout& layout) { return squeezed(layout); });
  }

  /// Drops one axis, which must have extent 1.
  [[nodiscard]] auto squeeze(Extent axis) const& {
    return view<resized_dim_t<D, -1>>([=](const Layout& layout) { return squeezed(layout, axis); });
  }

  /// Adds an axis of extent 1, which is `axis` in the result.
  [[nodiscard]] auto unsqueeze(Extent axis) const& {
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

  // It is explicit, or a call with an overload for numbers and one for arrays would be ambiguous.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit operator Number() const = delete;  // The number in an array of size 1 is its .item().

  // Spellings of NumPy's and PyTorch's, whose errors name ours.
  template <class... Arguments>
    requires(Expression<Arguments> || ...)
  void slice(const Arguments&...) const& NDFUSE_REFUSED(
      "an array of indices goes to nd::take or nd::index, and a mask to nd::masked_select");
  void slice(std::initializer_list<Extent>) const& NDFUSE_REFUSED(
      "a range is nd::range(1, 3), and a list of indices goes to nd::take");
  void transpose(std::initializer_list<Extent>) const& NDFUSE_REFUSED("write a.permute({2, 0, 1})");
  template <Integer... I>
  void transpose(Extent, Extent, Extent, I...) const& NDFUSE_REFUSED("write a.permute({2, 0, 1})");
  template <Integer... I>
  void permute(Extent, Extent, I...) const& NDFUSE_REFUSED("write a.permute({2, 0, 1})");
  void view(std::initializer_list<Extent>) const NDFUSE_REFUSED("write a.reshape({2, 3})");
  template <Integer... I>
  void view(I...) const NDFUSE_REFUSED("write a.reshape({2, 3})");

 private:
  friend struct detail::Access;

  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }

  template <class B, class ViewDim>
  [[nodiscard]] auto copy_in_shape(const ViewDim& shape) const {
    const auto copy = [&] {
      if constexpr (HasStrides<Self>) {
        return self().template clone<B>();
      } else {
        return self().stored();
      }
    }();
    return as_temporary_copy(Access::view_at(copy, 0, shape, contiguous_strides(shape)));
  }

  template <class ViewDim, bool ReadOnly = false, class Rule>
  [[nodiscard]] auto view(Rule rule) const {
    if constexpr (HasStrides<Self>) {
      return view_of<ViewDim, ReadOnly>(self(), rule(layout_of(self())));
    } else {
      return self().template view_formula<ViewDim>(rule);
    }
  }
};

// A view of a temporary copy is a temporary copy too, so that a write to it is refused.
#define NDFUSE_VIEW_OF_TEMPORARY(method)                                                   \
  using ViewMethods<Self, D>::method;                                                      \
  template <class... Arguments, class B = Build>                                           \
  [[nodiscard]] auto method(const Arguments&... arguments) const&& {                       \
    return Access::as_view_of(static_cast<const Self&&>(*this),                            \
                              [&] { return ViewMethods<Self, D>::method(arguments...); }); \
  }

// The same for a list in braces.
#define NDFUSE_LISTED_VIEW_OF_TEMPORARY(method)                   \
  NDFUSE_VIEW_OF_TEMPORARY(method)                                \
  template <std::size_t N, class B = Build>                       \
  [[nodiscard]] auto method(const Extent(&list)[N]) const&& {     \
    return static_cast<const Self&&>(*this).method(to_dim(list)); \
  }

template <class Self, class D>
class ArrayViewMethods : public ViewMethods<Self, D> {
 public:
  NDFUSE_VIEW_OF_TEMPORARY(slice)
  NDFUSE_VIEW_OF_TEMPORARY(transpose)
  NDFUSE_VIEW_OF_TEMPORARY(squeeze)
  NDFUSE_VIEW_OF_TEMPORARY(unsqueeze)
  NDFUSE_LISTED_VIEW_OF_TEMPORARY(permute)
  NDFUSE_LISTED_VIEW_OF_TEMPORARY(reshape)
};

#undef NDFUSE_VIEW_OF_TEMPORARY
#undef NDFUSE_LISTED_VIEW_OF_TEMPORARY

}  // namespace sealed

using sealed::ArrayViewMethods;
using sealed::ViewMethods;

}  // namespace ndfuse::detail
