// The plans that put one axis of an array in order, and the dense rows that their kernels take.
#pragma once

#include <ndfuse/functors/lane_access.hpp>
#include <ndfuse/functors/ordering.hpp>
#include <ndfuse/plan/dense_copy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A row is a line of an array along the axis. The results are the first elements of each row in a
// stable order, and their positions in the row.
struct OrderPlan {
  // The order of the arrays in the members below.
  static constexpr int elements = 0;
  static constexpr int values = 1;
  static constexpr int positions = 2;

  Stack<3> stack;
  void* data[3];     // A result that is not wanted is null.
  index_t steps[3];  // Along a row.
  index_t length;
  index_t keep;  // The length of a row of a result.
  bool descending;
  Cuda place;

  // The results are not empty, and have one shape, even if one is not wanted.
  NDFUSE_COMPACT OrderPlan(const ArrayRef& x, const ArrayRef& sorted, const ArrayRef& order,
                           int back, bool is_descending)
      : stack({{x, AxisSet{1} << back}, {sorted, AxisSet{1} << back}, {order, AxisSet{1} << back}}),
        data{x.data, sorted.data, order.data},
        steps{x.stride(back), sorted.stride(back), order.stride(back)},
        length(x.extent(back)),
        keep(sorted.extent(back)),
        descending(is_descending),
        place(x.place) {}

  [[nodiscard]] index_t length_of(int array) const { return array == elements ? length : keep; }

  // Whether the array's rows lie end to end, or it is not wanted.
  [[nodiscard]] bool has_dense_rows(int array) const {
    const index_t size = length_of(array);
    return data[array] == nullptr ||
           ((size == 1 || steps[array] == 1) &&
            (stack.rank == 0 || (stack.rank == 1 && stack.loops[0].steps.of[array] == size)));
  }

  [[nodiscard]] bool has_only_dense_rows() const {
    return has_dense_rows(elements) && has_dense_rows(values) && has_dense_rows(positions);
  }
};

// The values of whole rows.
struct SortPlan : OrderPlan {
  using OrderPlan::OrderPlan;
};

// The positions of whole rows, and perhaps their values.
struct ArgsortPlan : OrderPlan {
  using OrderPlan::OrderPlan;
};

// The values and the positions of any number of leading elements.
struct TopkPlan : OrderPlan {
  using OrderPlan::OrderPlan;
};

// Three elements of each row of a dense matrix, in ascending order: that of a rank, the next one,
// and the last. The last is its own next. The result is a dense matrix with a row for each of the
// three.
struct RankPlan {
  const void* elements;
  index_t rows;
  index_t length;
  index_t rank;
  void* result;
  Cuda place;
};

// What follows is the typed form of those plans, which is the argument of their kernels.

// The rows of a dense matrix.
template <class T>
struct DenseRows {
  const T* data;
  index_t count;
  index_t length;

  // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): only a plan's results may be null.
  [[nodiscard]] NDFUSE_FN const T* row(index_t index) const { return data + index * length; }
};

// Either result may be null.
template <class T>
struct SortTask {
  DenseRows<T> rows;
  math::OrderKey<T> key_of;
  index_t keep;
  T* values;
  index_t* positions;
  const index_t* origins = nullptr;  // If the rows are excerpts, the position of each element.

  // Makes the element in column `from` of a row the result of rank `rank`.
  NDFUSE_FN void write(index_t row, index_t rank, index_t from, math::key_t<T> key) const {
    const index_t source = row * rows.length + from;
    if (values != nullptr) {
      math::store_lane(values + row * keep + rank, key_of.is_shared(key)
                                                       ? math::load_lane(rows.data + source)
                                                       : key_of.element(key));
    }
    if (positions != nullptr) {
      positions[row * keep + rank] = origins != nullptr ? origins[source] : from;
    }
  }

  // The same task, on the best few elements of each row and their positions.
  [[nodiscard]] SortTask among(const T* candidates, const index_t* their_positions,
                               index_t length) const {
    return {{candidates, rows.count, length}, key_of, keep, values, positions, their_positions};
  }
};

template <class T>
struct RankTask {
  DenseRows<T> rows;
  index_t rank;
  T* ranked;
  T* next;
  T* last;
};

template <class T>
RankTask<T> rank_task(const RankPlan& plan) {
  T* const result = static_cast<T*>(plan.result);
  return {{static_cast<const T*>(plan.elements), plan.rows, plan.length},
          plan.rank,
          result,
          result + plan.rows,
          result + 2 * plan.rows};
}

template <class Copy>
NDFUSE_COMPACT void use_dense_rows(OrderPlan& plan, int array, Copy& copy) {
  if (!plan.has_dense_rows(array)) {
    Layout layout = plan.stack.layout_of(array);
    layout.push_back(plan.length_of(array), plan.steps[array]);
    copy.allocate(plan.data[array], plan.place, layout, plan.place);
    plan.data[array] = copy.data();
  }
}

// Calls run(the plan's SortTask), on copies of the arrays whose rows are not dense.
template <class T, class P, class Run>
void with_dense_rows(OrderPlan& plan, const Run& run) {
  const auto run_task = [&] {
    run(SortTask<T>{
        {static_cast<const T*>(plan.data[OrderPlan::elements]), plan.stack.count, plan.length},
        math::OrderKey<T>::sorting(plan.descending),
        plan.keep,
        static_cast<T*>(plan.data[OrderPlan::values]),
        static_cast<index_t*>(plan.data[OrderPlan::positions])});
  };
  if (plan.has_only_dense_rows()) {
    run_task();
    return;
  }
  DenseCopy<bits_t<T>, P> values;
  DenseCopy<bits_t<index_t>, P> positions;
  use_dense_rows(plan, OrderPlan::values, values);
  use_dense_rows(plan, OrderPlan::positions, positions);
  {
    DenseCopy<bits_t<T>, P> elements;
    use_dense_rows(plan, OrderPlan::elements, elements);
    elements.read_original();
    run_task();
  }
  values.write_original();
  positions.write_original();
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
