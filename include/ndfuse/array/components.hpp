// Sees Vec and Mat elements as trailing axes of numbers, and back. Nothing is copied or evaluated.
#pragma once

#include <type_traits>
#include <utility>

#include <ndfuse/array/lazy.hpp>
#include <ndfuse/shape/components.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class From, class To>
using const_like_t = std::conditional_t<std::is_const_v<From>, const To, To>;

// `to_components` and `from_components` do the work of as_scalars and as_elements. They also take
// structs, whose components are the words of their bytes.
template <Expression X>
auto to_components(X&& x) {
  using T = value_of<X>;
  if constexpr (!Compound<T>) {
    return std::remove_cvref_t<X>(std::forward<X>(x));
  } else if constexpr (Array<X>) {
    require_elements("as_scalars", x);
    using Component = const_like_t<typename std::remove_cvref_t<X>::element_type, component_t<T>>;
    return Access::as_view_of(std::forward<X>(x), [&] {
      return Access::make<NDArray<Component, components_dim_t<T, dim_of<X>>, place_of<X>>>(
          reinterpret_cast<Component*>(x.data()), Access::owner(x),
          shape_of_components<T>(x.shape()), strides_of_components<T>(x.strides()), x.place());
    });
  } else {
    return make_lazy(unpack(Access::tree(std::forward<X>(x))), shape_of_components<T>(x.shape()),
                     x.place());
  }
}

template <class T, Expression X>
auto from_components(const char* operation, X&& x) {
  if constexpr (!Compound<T>) {
    return std::remove_cvref_t<X>(std::forward<X>(x));
  } else {
    using D = elements_dim_t<T, dim_of<X>>;
    Layout elements{shape_of_elements(operation, x.shape(), component_shape<T>()), {}};
    if constexpr (Array<X>) {
      if (!find_element_strides(layout_of(x), elements)) {
        fail<ShapeError>(operation, ": with shape ", x.shape(), " and strides ", x.strides(),
                         ", the numbers do not lie as whole elements; use contiguous() first");
      }
      using Element = const_like_t<typename std::remove_cvref_t<X>::element_type, T>;
      return Access::as_view_of(std::forward<X>(x), [&] {
        return Access::make<NDArray<Element, D, place_of<X>>>(reinterpret_cast<Element*>(x.data()),
                                                              Access::owner(x), D(elements.shape),
                                                              D(elements.strides), x.place());
      });
    } else {
      return make_lazy(pack<T>(Access::tree(std::forward<X>(x))), D(elements.shape), x.place());
    }
  }
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The components as one or two more axes: (256, 512) of `Mat<float, 3, 4>` is (256, 512, 3, 4) of
/// `float`. An array gives a view, and an expression an expression. Numbers stay as they are.
template <Expression X>
[[nodiscard]] auto as_scalars(X&& x) {
  static_assert(!detail::UserStruct<detail::value_of<X>>,
                "ndfuse: a struct element has no dtype; take its fields out with nd::map");
  return detail::to_components(std::forward<X>(x));
}

/// The reverse: `nd::as_elements<nd::Vec<float, 3>>(a)`. Throws ShapeError if the last axes are not
/// those of an element or, in an array, do not lie in memory as an array of `T` would have them.
template <class T, Expression X>
[[nodiscard]] auto as_elements(X&& x) {
  using Element = std::remove_const_t<T>;
  static_assert(!detail::UserStruct<Element> &&
                    std::same_as<detail::component_t<Element>, detail::value_of<X>>,
                "ndfuse: as_elements takes a Vec or a Mat of the array's own element type; use "
                "nd::cast<T> first");
  auto elements = detail::from_components<Element>("as_elements", std::forward<X>(x));
  if constexpr (Array<X> && std::is_const_v<T>) {
    return NDArray<T, detail::dim_of<decltype(elements)>, detail::place_of<X>>(elements);
  } else {
    return elements;
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
