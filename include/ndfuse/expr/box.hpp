// The part of a row-major array that a view of it shows.
#pragma once

#include <numeric>

#include <ndfuse/shape/operand.hpp>
#include <ndfuse/shape/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Evenly spaced positions along each of some axes, and all of the others. Axes count from the end.
struct Box {
  struct Side {
    index_t start = 0;
    index_t step = 1;
    index_t count = 1;
  };

  void cut(int back, Side side) {
    axes |= AxisSet{1} << back;
    sides[back] = side;
  }

  [[nodiscard]] bool cuts(int back) const { return has_axis_from_end(axes, back); }

  // The same box, on an array that has more last axes, or fewer that this box does not cut.
  [[nodiscard]] Box shifted(int added_axes) const {
    Box box;
    for (int back = 0; back < max_rank && back + added_axes < max_rank; ++back) {
      if (cuts(back)) {
        box.cut(back + added_axes, sides[back]);
      }
    }
    return box;
  }

  // What lies in the box, of an array that broadcasts against the one that the box is for.
  [[nodiscard]] Layout applied_to(Layout layout) const {
    const int rank = layout.shape.rank();
    for (int axis = 0; axis < rank; ++axis) {
      if (cuts(rank - 1 - axis) && layout.shape[axis] != 1) {
        const Side& side = sides[rank - 1 - axis];
        layout.offset += side.start * layout.strides[axis];
        layout.strides[axis] *= side.step;
        layout.shape[axis] = side.count;
      }
    }
    return layout;
  }

  AxisSet axes = 0;
  Side sides[max_rank];
};

// Finds the least box of a row-major array that holds a view of it, which is not empty, and lays
// the view over a row-major copy of that box.
//
//   array (4, 6), view [1:3, ::2] transposed     box: rows 1 to 2, columns 0, 2 and 4
//   offset 6, shape (3, 2), strides (2, 6)       offset 0, shape (3, 2), strides (1, 3)
class BoundingBox {
 public:
  // The box spans the whole of `uncut_axes`.
  NDFUSE_COMPACT BoundingBox(const DDim& shape, const Layout& shown, AxisSet uncut_axes)
      : view(shown), shape_(shape), uncut_axes_(uncut_axes) {
    if (!fit_steps()) {
      fit_offsets();
    }
  }

  Box box;
  Layout view;

 private:
  [[nodiscard]] int back_of(int axis) const { return shape_.rank() - 1 - axis; }

  // How the index in the array changes with the first step along an axis of the view.
  [[nodiscard]] DDim step_along(int view_axis) const {
    const index_t stride = view.shape[view_axis] > 1 ? view.strides[view_axis] : 0;
    return unravel(view.offset + stride, shape_) - unravel(view.offset, shape_);
  }

  // Finds the box if every step along an axis of the view changes the index in the same way, and
  // otherwise returns false. That holds if repeating the first steps never leaves the array, and
  // fails where a reshape has merged axes.
  bool fit_steps() {
    const DDim origin = unravel(view.offset, shape_);
    DDim low = origin;
    DDim high = origin;
    auto spacing = zero_dim<DDim>(shape_.rank());
    for (int view_axis = 0; view_axis < view.shape.rank(); ++view_axis) {
      const DDim step = step_along(view_axis);
      for (int axis = 0; axis < shape_.rank(); ++axis) {
        (step[axis] < 0 ? low : high)[axis] += (view.shape[view_axis] - 1) * step[axis];
        spacing[axis] = std::gcd(spacing[axis], step[axis]);
      }
    }
    if (!contained(low, shape_) || !contained(high, shape_)) {
      return false;
    }
    DDim counts = shape_;
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      const bool is_whole = has_axis_from_end(uncut_axes_, back_of(axis));
      low[axis] = is_whole ? 0 : low[axis];
      spacing[axis] = is_whole ? 1 : larger<index_t>(spacing[axis], 1);
      counts[axis] = is_whole ? shape_[axis] : (high[axis] - low[axis]) / spacing[axis] + 1;
      if (counts[axis] != shape_[axis]) {
        box.cut(back_of(axis), {low[axis], spacing[axis], counts[axis]});
      }
    }
    const DDim strides = contiguous_strides(counts);
    const auto offset_in_box = [&](const DDim& distance) {
      index_t offset = 0;
      for (int axis = 0; axis < shape_.rank(); ++axis) {
        offset += distance[axis] / spacing[axis] * strides[axis];
      }
      return offset;
    };
    Layout over_box{view.shape, view.strides, offset_in_box(origin - low)};
    for (int view_axis = 0; view_axis < view.shape.rank(); ++view_axis) {
      over_box.strides[view_axis] = offset_in_box(step_along(view_axis));
    }
    view = over_box;
    return true;
  }

  // Finds a box for any view, by cutting the leading axes to what lies between the view's least and
  // greatest offsets.
  void fit_offsets() {
    index_t least = view.offset;
    index_t greatest = view.offset;
    for (int view_axis = 0; view_axis < view.shape.rank(); ++view_axis) {
      const index_t reach = (view.shape[view_axis] - 1) * view.strides[view_axis];
      (reach < 0 ? least : greatest) += reach;
    }
    const DDim low = unravel(least, shape_);
    const DDim high = unravel(greatest, shape_);
    const DDim strides = contiguous_strides(shape_);
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      const index_t count = high[axis] - low[axis] + 1;
      if (has_axis_from_end(uncut_axes_, back_of(axis))) {
        return;
      }
      if (count != shape_[axis]) {
        box.cut(back_of(axis), {low[axis], 1, count});
        view.offset -= low[axis] * strides[axis];
      }
      if (count > 1) {
        return;
      }
    }
  }

  const DDim& shape_;
  AxisSet uncut_axes_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
