// Sets of axes, and the shapes that reducing over them leaves.
#pragma once

#include <cstdint>

#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail {

// Bit k stands for the axis k from the end. Counted that way, a set means the same axes after
// broadcasting has added leading ones.
using AxisSet = std::uint32_t;

// What empty braces become: a list of no axes.
struct NoAxes {};

constexpr AxisSet last_axes(int count) { return (AxisSet{1} << count) - 1; }

constexpr bool has_axis_from_end(AxisSet axes, int back) { return ((axes >> back) & 1U) != 0; }

inline AxisSet one_axis(const char* operation, Extent axis, int rank) {
  return AxisSet{1} << (rank - 1 - checked_axis(operation, axis, rank));
}

// One axis or a range of them, for listed_axes to check.
template <ShapeLike Axes>
constexpr auto to_axis_list(const Axes& axes) {
  if constexpr (Integer<Axes>) {
    return Dim<1>(saturated_index(axes));
  } else {
    return to_shape(axes);
  }
}

template <AnyDim List>
AxisSet listed_axes(const char* operation, const List& list, int rank) {
  AxisSet axes = 0;
  for (const index_t axis : list) {
    const AxisSet added = one_axis(operation, axis, rank);
    if ((axes & added) != 0) {
      fail<IndexError>(operation, ": axes ", list, " name axis ", axis, " twice");
    }
    axes |= added;
  }
  return axes;
}

// The shape left by reducing over `axes`, which either stay with extent 1 or go.
template <AnyDim D>
DDim reduced_shape(const D& shape, AxisSet axes, bool keep) {
  DDim result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!has_axis_from_end(axes, shape.rank() - 1 - axis)) {
      result.push_back(shape[axis]);
    } else if (keep) {
      result.push_back(1);
    }
  }
  return result;
}

// How many elements each result of a reduction over `axes` takes in.
template <AnyDim D>
index_t reduced_count(const D& shape, AxisSet axes) {
  index_t count = 1;
  for (int back = 0; back < shape.rank(); ++back) {
    count *= has_axis_from_end(axes, back) ? extent_from_end(shape, back) : 1;
  }
  return count;
}

}  // namespace ndfuse::detail
