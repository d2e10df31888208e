// Converts shapes and strides between an array of compound elements and the array of their
// components. For Vec<float, 3>:
//
//   elements:    shape (4, 5),     strides (5, 1)
//   components:  shape (4, 5, 3),  strides (15, 3, 1)
#pragma once

#include <ndfuse/core/compound.hpp>
#include <ndfuse/shape/views.hpp>

namespace ndfuse::detail {

template <class T>
constexpr DDim component_shape() {
  return slice_ddim({Components<T>::rows, Components<T>::columns}, 2 - component_rank<T>, 2);
}

// `components_dim_t` is the shape type D with the axes of an element of type T added, and
// `elements_dim_t` is D with them removed.
template <class T, class D>
using components_dim_t = resized_dim_t<D, component_rank<T>>;

template <class T, class D>
using elements_dim_t = resized_dim_t<D, -component_rank<T>>;

template <class T, class D>
auto append_component_axes(const D& outer, index_t scale, const DDim& inner) {
  auto all = zero_dim<components_dim_t<T, D>>(
      checked_rank("as_scalars", outer.rank() + component_rank<T>));
  for (int axis = 0; axis < outer.rank(); ++axis) {
    all[axis] = outer[axis] * scale;
  }
  for (int axis = 0; axis < component_rank<T>; ++axis) {
    all[outer.rank() + axis] = inner[axis];
  }
  return all;
}

template <class T, class D>
auto shape_of_components(const D& shape) {
  constexpr DDim inner = component_shape<T>();
  return append_component_axes<T>(shape, 1, inner);
}

template <class T, class D>
auto strides_of_components(const D& strides) {
  constexpr DDim inner = contiguous_strides(component_shape<T>());
  return append_component_axes<T>(strides, component_count<T>, inner);
}

// The shape without the last axes, which must be those of one element.
inline DDim shape_of_elements(const char* operation, const DDim& shape, const DDim& element) {
  const int rank = shape.rank() - element.rank();
  if (rank < 0 || slice_ddim(shape, rank, shape.rank()) != element) {
    fail<ShapeError>(operation, ": shape ", shape, " does not end with ", element,
                     ", the shape of one element");
  }
  return slice_ddim(shape, 0, rank);
}

// Sets the strides of `elements`, whose shape the caller has set. Returns false unless the
// components of each element are contiguous, and each outer stride is a whole number of elements.
inline bool find_element_strides(const Layout& components, Layout& elements) {
  if (product(elements.shape) == 0) {
    elements.strides = contiguous_strides(elements.shape);
    return true;
  }
  const int rank = elements.shape.rank();
  const int all = components.shape.rank();
  const DDim inner = slice_ddim(components.shape, rank, all);
  const index_t count = product(inner);
  bool whole = is_row_major(inner, slice_ddim(components.strides, rank, all));
  elements.strides = elements.shape;
  for (int axis = 0; axis < rank; ++axis) {
    whole = whole && (elements.shape[axis] == 1 || components.strides[axis] % count == 0);
    elements.strides[axis] = components.strides[axis] / count;
  }
  return whole;
}

}  // namespace ndfuse::detail
