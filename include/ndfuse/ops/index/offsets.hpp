// Turns arrays of indices into offsets, and reads the elements there.
#pragma once

#include <utility>
#include <vector>

#include <ndfuse/functors/indexing.hpp>
#include <ndfuse/ops/common/lists.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X>
concept Indices = Expression<X> && Integer<value_of<X>>;

template <Indices I>
ConstArray<index_t, place_of<I>> as_index_array(const I& indices) {
  if constexpr (std::same_as<value_of<I>, index_t>) {
    return evaluate_for_reading(indices);
  } else if constexpr (std::same_as<lane_t<value_of<I>>, std::uint64_t>) {
    // Wrapping around would turn size_t(-1) into the valid index -1.
    return copy_as<index_t>(ndfuse::minimum(indices, largest<index_t>));
  } else {
    return copy_as<index_t>(indices);
  }
}

// The indices as index_t, beside the array that they index.
template <class P, Indices I>
ConstArray<index_t, P> to_indices(const char* operation, const P& place, const I& indices) {
  common_place(operation, place, indices.place());
  if constexpr (std::same_as<P, Cuda>) {
    // A capture may fork, and a scatter learns only of the checks on its own stream.
    if (indices.place() != place && Backend<P>::Replay::is_recording(place)) {
      return as_index_array(indices).to(place);
    }
  }
  return as_index_array(indices);
}

// Some elements of an array: for each index of `shape`, the one at the sum of a regular offset and
// an entry of `indices` times a stride.
template <class P>
struct Selection {
  DDim shape;
  DDim strides;
  ConstArray<index_t, P> indices;  // Broadcasts to the shape.
  math::IndexOffset scale;
  bool indices_differ = false;  // It is known that no element is named twice.

  // The same selection, among the components of elements of type T.
  template <class T>
  [[nodiscard]] Selection of_components() const {
    return {shape_of_components<T>(shape),
            strides_of_components<T>(strides),
            indices.reshape(with_unit_axes(indices.shape(), component_rank<T>)),
            {scale.extent, scale.stride * component_count<T>},
            indices_differ};
  }

  // Describes the selection to a back end, beside values that broadcast to its shape.
  [[nodiscard]] Indexing with_values(const Layout& values) const {
    return {shape,
            strides,
            broadcasted(layout_of(indices), shape).strides,
            broadcasted(values, shape).strides,
            indices.data(),
            scale};
  }
};

// Checks indices on a device. Returns false if one may be out of range, for the caller to find and
// report. A CUDA graph cannot wait for the answer: it reports a bad index later, and `indices`
// becomes a copy that has none.
template <class P>
bool check_on_device(const char* operation, const DDim& shape, int axis,
                     ConstArray<index_t, P>& indices) {
  using Replay = typename Backend<P>::Replay;
  const P place = indices.place();
  const bool is_recording = Replay::is_recording(place);
  if (shape[axis] == 0) {
    if (is_recording) {
      fail<IndexError>(operation, ": any index is out of range for axis ", axis, " of shape ",
                       shape);
    }
    return false;
  }
  const auto dense = indices.contiguous();
  if (!is_recording) {
    return Replay::are_in_range(dense.data(), dense.size(), shape[axis], place);
  }
  const auto safe = allocate_array<index_t>(operation, dense.shape(), place);
  Replay::record_check(operation, dense.data(), safe.data(), dense.size(), shape, axis, place);
  indices = safe;
  return true;
}

// The least and the greatest integer of a contiguous array that is not empty.
template <class I, class P>
Extremes<lane_t<I>> extremes_of(const ConstArray<I, P>& x) {
  return Backend<P>::extremes(lanes_in(x), x.size(), x.place());
}

// The same view, with an extent of 1 along each axis that it is broadcast along.
template <class T, class P>
ConstArray<T, P> without_repeats(ConstArray<T, P> x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.strides()[axis] == 0 && x.shape(axis) > 1) {
      x = narrow_view(x, axis, 0, 1);
    }
  }
  return x;
}

// Checks the indices along an axis, and returns the function that turns them into offsets. It waits
// for the place, so that an error comes before any element is touched. Afterwards every element of
// `indices`, which may have been rebound, is in range.
template <class P>
math::IndexOffset checked_scale(const char* operation, const Layout& array, int axis,
                                ConstArray<index_t, P>& indices) {
  bool in_range = indices.size() == 0;
  if constexpr (std::same_as<P, Cuda>) {
    in_range = in_range || check_on_device<P>(operation, array.shape, axis, indices);
  }
  if (!in_range) {
    const Extremes<index_t> extremes = extremes_of(without_repeats(indices).contiguous());
    checked_index(operation, extremes.greatest, array.shape, axis);
    checked_index(operation, extremes.least, array.shape, axis);
    if (extremes.least >= 0) {
      return {0, array.strides[axis]};
    }
  }
  return {array.shape[axis], array.strides[axis]};
}

// The axes from `first` up to `end` give way to those of the indices.
template <class P>
Selection<P> select_between(const char* operation, const Layout& array, int first, int end,
                            const ConstArray<index_t, P>& indices, math::IndexOffset scale) {
  checked_rank(operation, array.shape.rank() - (end - first) + indices.rank());
  Layout regular{slice_ddim(array.shape, 0, first), slice_ddim(array.strides, 0, first)};
  for (const index_t extent : indices.shape()) {
    regular.push_back(extent, 0);
  }
  ConstArray<index_t, P> lined_up = indices;
  for (int axis = end; axis < array.shape.rank(); ++axis) {
    regular.push_back(array.shape[axis], array.strides[axis]);
    lined_up = lined_up.unsqueeze(-1);
  }
  check_shape(operation, regular.shape);
  return {regular.shape, regular.strides, lined_up, scale};
}

// array[..., indices, ...]
template <class P>
Selection<P> select_on_axis(const char* operation, const Layout& array,
                            ConstArray<index_t, P> indices, Extent axis) {
  const int indexed = checked_axis(operation, axis, array.shape.rank());
  const auto scale = checked_scale(operation, array, indexed, indices);
  return select_between(operation, array, indexed, indexed + 1, indices, scale);
}

// array[first, second, ...], for a list of index arrays that broadcast together.
template <class P, class List>
Selection<P> select_points(const char* operation, const Layout& array, const List& list,
                           const P& place) {
  auto offsets = allocate_array<index_t>(operation, DDim{}, place);
  offsets.fill(0);
  int axis = 0;
  PartsOf<List>::each(list, [&](const auto& entry) {
    if (axis == array.shape.rank()) {
      fail<IndexError>(operation, ": there are too many indices for shape ", array.shape);
    }
    auto indices = to_indices(operation, place, entry);
    const auto scale = checked_scale(operation, array, axis++, indices);
    offsets =
        apply_op<math::Add>(operation, offsets, apply_call<index_t>(operation, scale, indices));
  });
  return select_between<P>(operation, array, 0, axis, offsets, {0, 1});
}

// The index along each axis of some row-major positions, for a rank of 1 or more.
template <class T, class D, class P>
std::vector<NDArray<T, D, P>> unravel_all(NDArray<T, D, P> rest, const DDim& shape) {
  std::vector<NDArray<T, D, P>> indices(shape.size());
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    indices[to_size(axis)] = rest % shape[axis];
    rest = ndfuse::floor_divide(rest, shape[axis]);
  }
  indices[0] = rest;
  return indices;
}

// Selects by row-major positions among the first `rank` axes, which must be in range. Nothing is
// copied to make those axes one.
template <class P>
Selection<P> select_flat(const char* operation, const Layout& array, int rank,
                         const ConstArray<index_t, P>& flat) {
  const Layout leading{slice_ddim(array.shape, 0, rank), slice_ddim(array.strides, 0, rank)};
  Layout merged{DDim(product(leading.shape)), {}};
  if (find_reshape_strides(leading, merged)) {
    return select_between<P>(operation, array, 0, rank, flat, {0, merged.strides[0]});
  }
  return select_points(operation, array, unravel_all(flat, leading.shape), flat.place());
}

// The indices replace one coordinate, and broadcast with the array along the other axes.
template <class P>
Selection<P> select_along_axis(const char* operation, const Layout& array,
                               ConstArray<index_t, P> indices, Extent axis) {
  const int indexed = checked_axis(operation, axis, array.shape.rank());
  Layout regular = array;
  regular.shape[indexed] = 1;
  if (indices.rank() != array.shape.rank()) {
    fail<ShapeError>(operation, ": indices of shape ", indices.shape(), " lack the rank of shape ",
                     array.shape);
  }
  regular = broadcasted(regular, broadcast_shapes(operation, regular.shape, indices.shape()));
  regular.strides[indexed] = 0;
  const auto scale = checked_scale(operation, array, indexed, indices);
  return {regular.shape, regular.strides, indices, scale};
}

template <class T, class P>
NDArray<T, DDim, P> gather(const ConstArray<T, P>& array, const Selection<P>& selection) {
  if constexpr (Compound<T>) {
    const auto components = gather(to_components(array), selection.template of_components<T>());
    return from_components<T>("take", components);
  } else {
    auto values = allocate_array<T>("take", selection.shape, array.place());
    if (values.size() != 0) {
      Selection<P> here = selection;
      here.indices = selection.indices.to(array.place());
      Backend<P>::gather(lanes_in(array), lanes_in(values), here.with_values(layout_of(values)),
                         array.place());
    }
    return values;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
