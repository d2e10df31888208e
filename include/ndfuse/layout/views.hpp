// The shape and strides of each kind of view. Rank is erased, so every array type shares this code.
#pragma once

#include <utility>

#include <ndfuse/layout/axes.hpp>
#include <ndfuse/layout/shape.hpp>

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

// Finds the strides that show `source` in the shape of `view`. False if that takes a copy.
inline bool find_reshape_strides(const Layout& source, Layout& view) {
  view.strides = contiguous_strides(view.shape);
  if (is_row_major(source.shape, source.strides)) {
    return true;
  }
  // From the end, each new axis is cut from a run of old axes that step through memory evenly.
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
