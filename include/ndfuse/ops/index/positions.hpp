// From a mask to a table of its positions, and from labels to a mask: argwhere and one_hot. They
// run at once and wait for the place, since a size or an error depends on the elements.
#pragma once

#include <ndfuse/ops/index/bincount.hpp>
#include <ndfuse/ops/index/masks.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Writes the index of one row-major position to a row of a table.
struct UnravelRow {
  const index_t* positions;
  index_t* table;
  DDim shape;

  NDFUSE_FN void operator()(index_t row) const {
    index_t* const index = table + row * shape.rank();
    index_t rest = positions[row];
    for (int axis = shape.rank() - 1; axis > 0; --axis) {
      const index_t outer = rest / shape[axis];
      index[axis] = rest - outer * shape[axis];
      rest = outer;
    }
    index[0] = rest;
  }
};

template <class P>
NDArray<index_t, Dim<2>, P> index_table(const NDArray<index_t, Dim<1>, P>& positions,
                                        const DDim& shape) {
  if (shape.rank() == 1) {
    return positions.unsqueeze(1);
  }
  auto table = allocate_array<index_t>("argwhere", Dim<2>(positions.size(), shape.rank()),
                                       positions.place());
  if (table.size() != 0) {
    Backend<P>::for_each(positions.size(), 16, UnravelRow{positions.data(), table.data(), shape},
                         table.place());
  }
  return table;
}

template <class T>
struct SetLabel {
  const index_t* labels;
  lane_t<T>* rows;
  index_t classes;

  NDFUSE_FN void operator()(index_t row) const {
    math::store_lane(rows + row * classes + labels[row], math::convert<T>(1));
  }
};

// The labels must be contiguous. With -1 classes, there are as many as the labels need.
template <class T, class P>
NDArray<T, DDim, P> one_hot_rows(const ConstArray<index_t, P>& labels, index_t classes) {
  if (classes < -1 || (classes == -1 && labels.size() == 0)) {
    fail<ValueError>("one_hot: ", classes, " is no number of classes for shape ", labels.shape());
  }
  if (labels.size() != 0) {
    const auto [least, greatest] = extremes_of(labels);
    classes = classes == -1 ? smaller(greatest, max_elements) + 1 : classes;
    if (least < 0 || greatest >= classes) {
      fail<IndexError>("one_hot: label ", least < 0 ? least : greatest, " is out of range for ",
                       classes, " classes");
    }
  }
  checked_rank("one_hot", labels.rank() + 1);
  DDim shape = labels.shape();
  shape.push_back(classes);
  auto result = filled<T>("one_hot", shape, 0, labels.place());
  Backend<P>::for_each(labels.size(), 4, SetLabel<T>{labels.data(), lanes_in(result), classes},
                       labels.place());
  return result;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The index of each nonzero element, as one row of a matrix, in row-major order.
template <Expression X>
[[nodiscard]] auto argwhere(const X& x) {
  detail::require_numbers<detail::value_of<X>>();
  return detail::index_table(ndfuse::flatnonzero(x), x.shape());
}

/// A new last axis of `classes` elements, which is 1 at each label and 0 elsewhere. By default the
/// last class is the largest label.
template <detail::Element T = index_t, detail::Indices I>
[[nodiscard]] auto one_hot(const I& labels, detail::Extent classes = -1) {
  return detail::array_for<I, T, detail::resized_dim_t<detail::dim_of<I>, 1>>(
      detail::one_hot_rows<T>(detail::to_indices("one_hot", labels.place(), labels).contiguous(),
                              classes.value));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
