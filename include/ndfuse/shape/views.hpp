// The shape and strides of each kind of view. Rank is erased, so every array type shares this code.
#pragma once

#include <utility>

#include <ndfuse/shape/axes.hpp>
#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail {

struct Layout {
  DDim shape;
  DDim strides;
  index_t offset = 0;  // From the first element of the array that this is a view of.

  void push_back(index_t extent, index_t stride) {
    shape.push_back(extent);
    strides.push_back(stride);
  }
};

inline Layout reversed(const Layout& source) {
  Layout view;
  for (int axis = source.shape.rank() - 1; axis >= 0; --axis) {
    view.push_back(source.shape[axis], source.strides[axis]);
  }
  return view;
}

inline Layout swapped(Layout view, Extent first, Extent second) {
  const int a = checked_axis("transpose", first, view.shape.rank());
  const int b = checked_axis("transpose", second, view.shape.rank());
  std::swap(view.shape[a], view.shape[b]);
  std::swap(view.strides[a], view.strides[b]);
  return view;
}

inline Layout permuted(const Layout& source, const DDim& order) {
  const int rank = source.shape.rank();
  if (listed_axes("permute", order, rank) != last_axes(rank)) {
    fail<IndexError>("permute: axes ", order, " do not name every axis of shape ", source.shape);
  }
  Layout view;
  for (const index_t axis : order) {
    view.push_back(source.shape.at(axis), source.strides.at(axis));
  }
  return view;
}

inline Layout squeezed(const Layout& source) {
  Layout view;
  for (int axis = 0; axis < source.shape.rank(); ++axis) {
    if (source.shape[axis] != 1) {
      view.push_back(source.shape[axis], source.strides[axis]);
    }
  }
  return view;
}

inline Layout squeezed(const Layout& source, Extent axis) {
  const AxisSet dropped = one_axis("squeeze", axis, source.shape.rank());
  if (source.shape.at(axis) != 1) {
    fail<ShapeError>("squeeze: axis ", axis.value, " of shape ", source.shape, " is not 1");
  }
  return {reduced_shape(source.shape, dropped, false),
          reduced_shape(source.strides, dropped, false)};
}

inline Layout unsqueezed(const Layout& source, Extent axis) {
  const int rank = checked_rank("unsqueeze", source.shape.rank() + 1);
  const int added = checked_axis("unsqueeze", axis, rank);
  Layout view;
  for (int to = 0, from = 0; to < rank; ++to) {
    if (to == added) {
      view.push_back(1, 1);
    } else {
      view.push_back(source.shape[from], source.strides[from]);
      ++from;
    }
  }
  return view;
}

inline Layout broadcasted(const Layout& source, const DDim& shape) {
  check_shape("broadcast_to", shape);
  const int added = shape.rank() - source.shape.rank();
  if (added < 0 || !broadcasts_to(source.shape, shape)) {
    fail<ShapeError>("broadcast_to: shape ", source.shape, " does not broadcast to ", shape);
  }
  Layout view;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool stretched = axis < added || source.shape[axis - added] != shape[axis];
    view.push_back(shape[axis], stretched ? 0 : source.strides[axis - added]);
  }
  return view;
}

inline Layout flipped(Layout view, AxisSet axes) {
  const int rank = view.shape.rank();
  for (int axis = 0; axis < rank && product(view.shape) != 0; ++axis) {
    if (has_axis_from_end(axes, rank - 1 - axis)) {
      view.offset += (view.shape[axis] - 1) * view.strides[axis];
      view.strides[axis] = -view.strides[axis];
    }
  }
  return view;
}

inline Layout moved(const Layout& source, const DDim& from, const DDim& to) {
  const int rank = source.shape.rank();
  const AxisSet leaving = listed_axes("moveaxis", from, rank);
  const AxisSet taken = listed_axes("moveaxis", to, rank);
  require_equal_ranks("moveaxis", from, to);
  DDim order = source.shape;
  for (int move = 0; move < from.rank(); ++move) {
    order[checked_axis("moveaxis", to[move], rank)] = from[move];
  }
  for (int back = 0, next = 0; back < rank; ++back) {
    if (!has_axis_from_end(taken, back)) {
      while (has_axis_from_end(leaving, next)) {
        ++next;
      }
      order[rank - 1 - back] = rank - 1 - next++;
    }
  }
  return permuted(source, order);
}

// Keeps `count` positions of one axis, from `start` on. The caller has checked the range.
inline Layout narrowed(Layout view, int axis, index_t start, index_t count) {
  view.shape[axis] = count;
  view.offset += product(view.shape) == 0 ? 0 : start * view.strides[axis];
  return view;
}

// The layout of `sliding_window_view`. The original axes pick the position of the window, and new
// trailing axes pick an element within it: shape (5) with a window of 3 becomes (3, 3), with
// strides (1, 1).
inline Layout windowed(Layout view, const DDim& window, const DDim& axes) {
  const DDim shape = view.shape;
  require_equal_ranks("sliding_window_view", window, axes);
  checked_rank("sliding_window_view", shape.rank() + window.rank());
  for (int side = 0; side < window.rank(); ++side) {
    const int axis = checked_axis("sliding_window_view", axes[side], shape.rank());
    if (window[side] < 1 || window[side] > view.shape[axis]) {
      fail<ShapeError>("sliding_window_view: window ", window, " does not fit axes ", axes,
                       " of shape ", shape);
    }
    view.shape[axis] -= window[side] - 1;
    view.push_back(window[side], view.strides[axis]);
  }
  check_shape("sliding_window_view", view.shape);
  return view;
}

// One diagonal of each matrix in the last two axes.
inline Layout diagonal_of(const Layout& source, index_t offset) {
  const int columns = checked_axis("diagonal", -2, source.shape.rank()) + 1;
  const int rows = columns - 1;
  const index_t shift = larger(-source.shape[rows], smaller(offset, source.shape[columns]));
  const index_t top = larger<index_t>(-shift, 0);
  const index_t left = larger<index_t>(shift, 0);
  Layout view{slice_ddim(source.shape, 0, rows), slice_ddim(source.strides, 0, rows)};
  view.push_back(smaller(source.shape[rows] - top, source.shape[columns] - left),
                 source.strides[rows] + source.strides[columns]);
  if (product(view.shape) != 0) {
    view.offset = top * source.strides[rows] + left * source.strides[columns];
  }
  return view;
}

// The shape with the axes from `first` to `last` made one. As in PyTorch, rank 0 counts as (1).
template <AnyDim D>
DDim flattened(const D& shape, Extent first, Extent last) {
  const int from = checked_axis("flatten", first, larger(shape.rank(), 1));
  const int to = checked_axis("flatten", last, larger(shape.rank(), 1));
  if (from > to) {
    fail<IndexError>("flatten: axis ", first.value, " comes after axis ", last.value, " of shape ",
                     shape);
  }
  DDim result = slice_ddim(shape, 0, from);
  result.push_back(1);
  for (int axis = from; axis < shape.rank(); ++axis) {
    if (axis <= to) {
      result[from] *= shape[axis];
    } else {
      result.push_back(shape[axis]);
    }
  }
  return result;
}

// The shape that reshape() was asked for, with its -1 worked out.
inline DDim resolve_reshape(const char* operation, const DDim& from, const DDim& requested) {
  DDim shape = requested;
  int unknown = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == -1 && unknown < 0) {
      unknown = axis;
      shape[axis] = 1;
    } else if (shape[axis] < 0) {
      fail<ShapeError>(operation, ": shape ", requested, " may have one -1 and no other negative");
    }
  }
  check_shape(operation, shape);
  const index_t known = product(shape);
  if (unknown >= 0 && known != 0) {
    shape[unknown] = product(from) / known;
  }
  if (product(shape) != product(from) || (unknown >= 0 && known == 0)) {
    fail<ShapeError>(operation, ": cannot reshape ", from, " into ", requested);
  }
  return shape;
}

// Finds strides that give the elements of `source` the shape of `view` without moving them. Returns
// false if there are none, so that the reshape must copy.
//
// Adjacent axes can be merged if the outer stride equals the inner stride times the inner extent,
// and an axis can always be split. For the first 6 columns of a 4 x 10 matrix:
//
//   shape (4, 6), strides (10, 1)  ->  shape (2, 2, 2, 3), strides (20, 10, 3, 1)
//   shape (4, 6), strides (10, 1)  ->  shape (24) needs a copy, because 10 is not 1 * 6
inline bool find_reshape_strides(const Layout& source, Layout& view) {
  view.strides = contiguous_strides(view.shape);
  if (is_row_major(source.shape, source.strides)) {
    return true;
  }
  // Work from the last axis. `run` is the number of evenly spaced positions, `stride` apart, that
  // no new axis has used yet. Merge old axes into it until the next new extent divides it.
  const Layout old = squeezed(source);
  int next = old.shape.rank() - 1;
  index_t run = 1;
  index_t stride = 1;
  for (int axis = view.shape.rank() - 1; axis >= 0; --axis) {
    while (run % view.shape[axis] != 0) {
      if (run == 1) {
        stride = old.strides[next];
      } else if (old.strides[next] != stride * run) {
        return false;
      }
      run *= old.shape[next--];
    }
    view.strides[axis] = stride;
    stride *= view.shape[axis];
    run /= view.shape[axis];
  }
  return true;
}

}  // namespace ndfuse::detail
