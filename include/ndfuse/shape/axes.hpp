// Sets of axes, and the shapes that reducing over them leaves.
#pragma once

#include <cstdint>

#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail {

// A set of axes as a bit mask, in which bit 0 is the last axis, bit 1 the one before it, and so on.
// Counted from the end, a set still means the same axes after broadcasting adds leading ones.
using AxisSet = std::uint32_t;

// The parameter type that matches empty braces, as in `nd::sum(x, {})`: a list of no axes. They
// convert to an enum better than to an option struct, so such a call is not ambiguous.
enum class NoAxes : std::uint8_t {};

// The parameter type that matches two axes in braces. g++ 12 takes `{.axis = 0, .ddof = 1}` for an
// array of two numbers, so only longer lists are passed as arrays. One axis is an AxisOptions.
struct AxisPair {
  Extent first;
  Extent second;

  [[nodiscard]] Dim<2> list() const { return {first.value, second.value}; }
};

constexpr AxisSet last_axes(int count) { return (AxisSet{1} << count) - 1; }

constexpr bool has_axis_from_end(AxisSet axes, int back) { return ((axes >> back) & 1U) != 0; }

inline AxisSet one_axis(const char* operation, Extent axis, int rank) {
  return AxisSet{1} << (rank - 1 - checked_axis(operation, axis, rank));
}

// Converts one axis, or a range of axes, to a list. `listed_axes` checks it afterwards.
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

// The shape that is left after reducing over `axes`. With `keep` they stay, with extent 1.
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

// The number of input elements behind each result of a reduction over `axes`.
template <AnyDim D>
index_t reduced_count(const D& shape, AxisSet axes) {
  index_t count = 1;
  for (int back = 0; back < shape.rank(); ++back) {
    count *= has_axis_from_end(axes, back) ? extent_from_end(shape, back) : 1;
  }
  return count;
}

}  // namespace ndfuse::detail
