// Arrays that view the caller's memory.
#pragma once

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

#include <ndfuse/array/ndarray.hpp>

namespace ndfuse {
namespace detail {

template <class T>
concept OwnerOrPlace = Place<T> || (std::convertible_to<T, Owner> && std::is_class_v<T>);

template <class R>
concept ContiguousRange = !Expression<R> && requires(R& range) {
  requires Storable<std::remove_cvref_t<decltype(*std::data(range))>>;
  std::size(range);
};

template <class T, class D, class P = Cpu>
NDArray<T, D, P> wrap_memory(T* data, const D& shape, const D& strides, Owner owner = {},
                             const P& place = {}) {
  if (data == nullptr && product(shape) != 0) {
    fail<ValueError>("wrap: the pointer is null, and shape ", shape, " has elements");
  }
  if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0) {
    fail<ValueError>("wrap: the pointer is not aligned to the ", alignof(T),
                     " bytes of an element");
  }
  // Null with strides of 0 would look like a default-constructed array, which refuses writes.
  return Access::make<NDArray<T, D, P>>(
      data, std::move(owner), shape, data == nullptr ? contiguous_strides(shape) : strides, place);
}

template <class T, class D, Place P>
NDArray<T, D, P> wrap_memory(T* data, const D& shape, const D& strides, const P& place) {
  return wrap_memory(data, shape, strides, Owner{}, place);
}

}  // namespace detail

/// Views memory as a row-major array, with no copy and no allocation: `nd::wrap(pointer, {2, 3})`.
///
/// After the shape, or the strides, may come an owner (a `std::shared_ptr` of any type), which the
/// array and its views keep alive; and then a place. With no owner, the memory must outlive them.
template <class T, detail::ShapeLike Shape = Dim<0>, detail::OwnerOrPlace... Rest>
[[nodiscard]] auto wrap(T* data, const Shape& shape, Rest... rest) {
  const auto extents = detail::to_shape(shape);
  detail::check_shape("wrap", extents);
  return detail::wrap_memory(data, extents, contiguous_strides(extents), std::move(rest)...);
}

template <class T, std::size_t N, detail::OwnerOrPlace... Rest>
[[nodiscard]] auto wrap(T* data, const detail::Extent (&shape)[N], Rest... rest) {
  return ndfuse::wrap(data, detail::to_dim(shape), std::move(rest)...);
}

/// Strides count elements, and may be zero or negative. `data` points to the element at index 0.
template <class T, detail::IntegerRange Shape, detail::IntegerRange Strides,
          detail::OwnerOrPlace... Rest>
[[nodiscard]] auto wrap(T* data, const Shape& shape, const Strides& strides, Rest... rest) {
  const auto extents = detail::to_shape(shape);
  const auto steps = detail::to_shape(strides);
  detail::check_shape("wrap", extents);
  detail::require_equal_ranks("wrap", extents, steps);
  return detail::wrap_memory(data, extents, decltype(extents)(steps), std::move(rest)...);
}

template <class T, detail::IntegerRange Shape, std::size_t N, detail::OwnerOrPlace... Rest>
[[nodiscard]] auto wrap(T* data, const Shape& shape, const detail::Extent (&strides)[N],
                        Rest... rest) {
  return ndfuse::wrap(data, shape, detail::to_dim(strides), std::move(rest)...);
}

template <class T, std::size_t N, detail::IntegerRange Strides, detail::OwnerOrPlace... Rest>
[[nodiscard]] auto wrap(T* data, const detail::Extent (&shape)[N], const Strides& strides,
                        Rest... rest) {
  return ndfuse::wrap(data, detail::to_dim(shape), strides, std::move(rest)...);
}

template <class T, std::size_t N, detail::OwnerOrPlace... Rest>
[[nodiscard]] auto wrap(T* data, const detail::Extent (&shape)[N],
                        const detail::Extent (&strides)[N], Rest... rest) {
  return ndfuse::wrap(data, detail::to_dim(shape), detail::to_dim(strides), std::move(rest)...);
}

/// Views a `std::vector`, `std::array`, `std::span` or the like, at rank 1. A temporary is moved
/// into the array, which then owns it.
template <detail::ContiguousRange Range>
[[nodiscard]] auto wrap(Range&& range) {
  if constexpr (std::is_lvalue_reference_v<Range> || std::ranges::enable_borrowed_range<Range>) {
    return ndfuse::wrap(std::data(range), std::size(range));
  } else {
    const auto owner = std::make_shared<Range>(std::forward<Range>(range));
    return ndfuse::wrap(std::data(*owner), std::size(*owner), owner);
  }
}

/// Views a range in a shape of as many elements, of which one extent may be -1.
template <detail::ContiguousRange Range, detail::ShapeLike Shape>
  requires std::is_class_v<std::remove_reference_t<Range>>
[[nodiscard]] auto wrap(Range&& range, const Shape& shape) {
  const DDim extents = detail::resolve_reshape("wrap", {std::size(range)}, detail::to_shape(shape));
  return detail::view_of<decltype(detail::to_shape(shape))>(
      ndfuse::wrap(std::forward<Range>(range)), {extents, contiguous_strides(extents)});
}

template <detail::ContiguousRange Range, std::size_t N>
  requires std::is_class_v<std::remove_reference_t<Range>>
[[nodiscard]] auto wrap(Range&& range, const detail::Extent (&shape)[N]) {
  return ndfuse::wrap(std::forward<Range>(range), detail::to_dim(shape));
}

}  // namespace ndfuse
