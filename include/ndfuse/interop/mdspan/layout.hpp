// Converts between an array's shape and strides and the mapping of an mdspan. It works with any
// implementation of mdspan.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/interop/common/shared_layout.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An mdspan whose elements lie in plain memory, at fixed strides.
template <class M>
concept StridedMdspan = requires(const M& span) {
  { span.data_handle() } -> std::convertible_to<typename M::element_type*>;
  requires std::same_as<typename M::reference, typename M::element_type&>;
  requires M::mapping_type::is_always_strided();
};

template <StridedMdspan M>
using mdspan_dim_t = Dim<static_cast<int>(M::rank())>;

template <class Mapping>
DDim strides_of([[maybe_unused]] const Mapping& mapping) {
  DDim strides;
  if constexpr (Mapping::extents_type::rank() != 0) {
    for (std::size_t axis = 0; axis < Mapping::extents_type::rank(); ++axis) {
      strides.push_back(mapping.stride(axis));
    }
  }
  return strides;
}

// Returns the address of the element at index 0. A custom layout may not put it at the data handle.
template <StridedMdspan M>
typename M::element_type* first_element(const M& span) {
  return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    const bool is_empty = ((span.extent(Axis) == 0) || ...);
    return span.data_handle() +
           (is_empty ? 0 : span.mapping()(static_cast<typename M::index_type>(Axis * 0)...));
  }(std::make_index_sequence<M::rank()>{});
}

template <StridedMdspan M>
void check_extents(const DDim& shape) {
  if (to_size(shape.rank()) != M::rank()) {
    fail<ShapeError>("to_mdspan: shape ", shape, " has rank ", shape.rank(), ", not ", M::rank());
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::size_t fixed = M::static_extent(to_size(axis));
    if (fixed != std::dynamic_extent && fixed != to_size(shape[axis])) {
      fail<ShapeError>("to_mdspan: axis ", axis, " of shape ", shape, " is not the mdspan's ",
                       fixed);
    }
  }
}

// Throws for strides that an mdspan cannot have. They would be undefined behaviour, and no
// implementation checks for them in a release build.
template <StridedMdspan M>
void check_strides(const DDim& shape, const DDim& strides) {
  if (runs_backward(shape, strides) || may_overlap_itself(shape, strides)) {
    fail<ShapeError>("to_mdspan: shape ", shape, " with strides ", strides,
                     " is reversed or repeats elements, which no mdspan can; keep its contiguous() "
                     "copy in a variable, and view that");
  }
  index_t span = 1;
  index_t greatest = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    span += larger<index_t>(shape[axis] - 1, 0) * strides[axis];
    greatest = larger(greatest, larger(shape[axis], strides[axis]));
  }
  if (to_size(larger(span, greatest)) > static_cast<std::size_t>(largest<typename M::index_type>)) {
    fail<ShapeError>("to_mdspan: shape ", shape, " with strides ", strides,
                     " overflows the mdspan's index type");
  }
}

template <StridedMdspan M>
typename M::mapping_type mapping_for(const DDim& shape, const DDim& array_strides) {
  using Mapping = typename M::mapping_type;
  using Index = typename M::index_type;
  using Indices = std::array<Index, M::rank()>;
  const DDim strides = shared_strides(shape, array_strides);
  check_extents<M>(shape);
  check_strides<M>(shape, strides);

  const auto as_indices = [](const DDim& values) {
    Indices indices{};
    std::transform(values.begin(), values.end(), indices.begin(),
                   [](index_t value) { return static_cast<Index>(value); });
    return indices;
  };
  const typename M::extents_type extents(as_indices(shape));
  if constexpr (std::constructible_from<Mapping, typename M::extents_type, Indices>) {
    return Mapping(extents, as_indices(strides));
  } else {
    const Mapping mapping(extents);
    const DDim wanted = strides_of(mapping);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (product(shape) != 0 && shape[axis] != 1 && strides[axis] != wanted[axis]) {
        fail<ShapeError>("to_mdspan: shape ", shape, " has strides ", strides,
                         ", and the mdspan's layout needs ", wanted);
      }
    }
    return mapping;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
