// Hands an axis of an array to its place's library, to be put in order.
#pragma once

#include <ndfuse/backend/cpu/algorithms/select.hpp>
#include <ndfuse/backend/cpu/algorithms/sort.hpp>
#include <ndfuse/ops/common/heavy.hpp>
#include <ndfuse/ops/common/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Sorts along an axis. The two results have one shape, and one that is not wanted has null data.
template <class Plan, class Lane, class P>
NDFUSE_NOINLINE void order_axis(const ArrayRef& x, const ArrayRef& values,
                                const ArrayRef& positions, int axis, bool descending) {
  if (!values.is_empty()) {
    Plan plan(x, values, positions, x.rank() - 1 - axis, descending);
    Library<Plan, P>::template run<Lane>(plan);
  }
}

template <class Lane, class P>
NDFUSE_NOINLINE void select_ranked(RankPlan plan) {
  Library<RankPlan, P>::template run<Lane>(plan);
}

inline ArrayRef without_data(ArrayRef array) {
  array.data = nullptr;
  return array;
}

// The lane type of elements that have an order. It refuses complex numbers, and says why.
template <class A>
using ordered_lane_t = lane_t<typename math::OnReals<value_of<A>>::Input>;

template <Array A>
struct Ordered {
  array_for<A> values;
  array_for<A, index_t> positions;
};

// The three sorts below are stable, and their results are contiguous.

template <Array A>
array_for<A> sorted_values(const A& x, int axis, bool descending) {
  auto values = allocate_array<value_of<A>>("sort", x.shape(), x.place());
  order_axis<SortPlan, ordered_lane_t<A>, place_of<A>>(
      borrow(x), borrow(values), without_data(borrow(values)), axis, descending);
  return values;
}

template <Array A>
array_for<A, index_t> sorting_order(const A& x, int axis, bool descending) {
  auto positions = allocate_array<index_t>("sort", x.shape(), x.place());
  order_axis<ArgsortPlan, ordered_lane_t<A>, place_of<A>>(
      borrow(x), without_data(borrow(positions)), borrow(positions), axis, descending);
  return positions;
}

// The first `count` values along the axis and their positions, by an ArgsortPlan or a TopkPlan.
template <class Plan, Array A>
Ordered<A> leading_elements(const char* operation, const A& x, int axis, bool descending,
                            index_t count) {
  dim_of<A> shape = x.shape();
  shape[axis] = count;
  Ordered<A> leading{allocate_array<value_of<A>>(operation, shape, x.place()),
                     allocate_array<index_t>(operation, shape, x.place())};
  order_axis<Plan, ordered_lane_t<A>, place_of<A>>(borrow(x), borrow(leading.values),
                                                   borrow(leading.positions), axis, descending);
  return leading;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
