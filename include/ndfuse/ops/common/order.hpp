// Sorts an array along one axis, by handing its lines to the back end as contiguous rows. sort,
// argsort and topk are built on this.
#pragma once

#include <ndfuse/array/eval.hpp>
#include <ndfuse/functors/ordering.hpp>
#include <ndfuse/ops/common/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The lines of an array along one axis, as contiguous rows. They are copied unless the array
// already has that layout.
template <class T, class P>
class AxisRows {
 public:
  AxisRows(const Readable<T, P>& x, int axis)
      : array_(ndfuse::moveaxis(x, axis, -1).contiguous()), axis_(axis) {}

  // The array must not be empty.
  [[nodiscard]] DenseRows<lane_t<T>> rows() const {
    return {lanes_in(array_), array_.size() / array_.shape(-1), array_.shape(-1)};
  }

  // Allocates a result with `length` elements along the axis. That axis is innermost in memory.
  template <class U>
  [[nodiscard]] NDArray<U, DDim, P> allocate(const char* operation, index_t length) const {
    DDim shape = array_.shape();
    shape[shape.rank() - 1] = length;
    return ndfuse::moveaxis(allocate_array<U>(operation, shape, array_.place()), -1, axis_);
  }

  [[nodiscard]] SortTask<lane_t<T>> task(bool descending, index_t keep, lane_t<T>* values,
                                         index_t* positions) const {
    return {rows(), math::OrderKey<lane_t<T>>::sorting(descending), keep, values, positions};
  }

 private:
  static_assert(sizeof(math::OnReals<T>) != 0);  // It refuses complex numbers, and says why.

  Readable<T, P> array_;
  int axis_;
};

template <class T, class P>
struct Ordered {
  NDArray<T, DDim, P> values;
  NDArray<index_t, DDim, P> positions;
};

// The sorts below are all stable, and `axis` is innermost in the memory of their results.

template <class T, class P>
NDArray<T, DDim, P> sorted_values(const Readable<T, P>& x, int axis, bool descending) {
  const AxisRows<T, P> rows(x, axis);
  auto values = rows.template allocate<T>("sort", x.shape(axis));
  if (x.size() != 0) {
    Backend<P>::sort(rows.task(descending, x.shape(axis), lanes_in(values), nullptr), x.place());
  }
  return values;
}

// Returns the argsort. If `values` is not null, the sorted elements are written there too.
template <class T, class P>
NDArray<index_t, DDim, P> sorting_order(const Readable<T, P>& x, int axis, bool descending,
                                        lane_t<T>* values = nullptr) {
  const AxisRows<T, P> rows(x, axis);
  auto order = rows.template allocate<index_t>("sort", x.shape(axis));
  if (x.size() != 0) {
    Backend<P>::argsort(rows.task(descending, x.shape(axis), values, order.data()), x.place());
  }
  return order;
}

template <class T, class P>
Ordered<T, P> leading_elements(const Readable<T, P>& x, int axis, bool descending, index_t k) {
  const AxisRows<T, P> rows(k == 0 ? narrow_view(x, axis, 0, 0) : x, axis);
  Ordered<T, P> leading{rows.template allocate<T>("topk", k),
                        rows.template allocate<index_t>("topk", k)};
  if (leading.values.size() != 0) {
    Backend<P>::select_leading(
        rows.task(descending, k, lanes_in(leading.values), leading.positions.data()), x.place());
  }
  return leading;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
