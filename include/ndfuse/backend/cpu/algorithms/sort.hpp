// The host's stable sort of rows. It works inside its results, and needs little other memory.
#pragma once

#include <cstddef>
#include <cstring>

#include <ndfuse/backend/cpu/algorithms/row_order.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/plan/sort_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A key does not tell the sign of a zero or the bits of a NaN. So once some rows are sorted, their
// zeros and NaNs are copied from the input again, in their first order.
template <class T>
NDFUSE_NOINLINE NDFUSE_FLATTEN void restore_shared_keys(const T* elements, T* sorted, index_t size,
                                                        index_t length, math::OrderKey<T> key_of) {
  index_t row_end = 0;
  T* next_zero = nullptr;
  T* next_nan = nullptr;
  const auto is_shared = [=](index_t index) { return key_of.is_shared(key_of(elements[index])); };
  for_each_passing(0, size, is_shared, [&](index_t index) {
    if (index >= row_end) {
      T* const row = sorted + index / length * length;
      const auto first_with = [&](math::key_t<T> key) {
        return row + math::count_leading(row, length, [&](T x) { return key_of(x) < key; });
      };
      row_end = row - sorted + length;
      next_zero = first_with(key_of.zero_key());
      next_nan = first_with(key_of.nan_key());
    }
    *(key_of(elements[index]) == key_of.zero_key() ? next_zero++ : next_nan++) = elements[index];
  });
}

// The keys may lie in the memory of the elements that they become.
template <class T, class Key>
NDFUSE_NOINLINE void write_elements_of(const Key* keys, index_t count, math::OrderKey<T> key_of,
                                       T* elements) {
  using Bits = typename math::OrderKey<T>::Bits;
  vector_loop<larger(lanes_of<Key>, lanes_of<float>)>(count, [=](index_t index) {
    math::store_lane(reinterpret_cast<Bits*>(elements) + index,
                     key_of.element_bits(math::load_lane(keys + index)));
  });
}

// Short rows are taken many at a time, so that the loops over their elements are long.
template <class T>
void sort_values_by_keys(const SortTask<T>& task, index_t begin, index_t end) {
  using Key =
      std::conditional_t<sizeof(T) == 2 && has_partial_16_bits, std::uint16_t, math::key_t<T>>;
  constexpr bool keys_fit = sizeof(Key) == sizeof(T);
  const index_t length = task.rows.length;
  const index_t step = smaller(divide_up(2048, length), end - begin);
  const Buffer memory = keys_fit ? Buffer{} : allocate_host(step * length * size_of<Key>);
  for (index_t row = begin; row < end; row += step) {
    const index_t size = smaller(step, end - row) * length;
    T* const values = task.values + row * length;
    Key* const keys =
        keys_fit ? reinterpret_cast<Key*>(values) : reinterpret_cast<Key*>(memory.data);
    find_keys(task.rows.row(row), size, task.key_of, keys);
    for (index_t first = 0; first < size; first += length) {
      sort_keys(keys + first, length);
    }
    write_elements_of(keys, size, task.key_of, values);
    if constexpr (Floating<T>) {
      restore_shared_keys(task.rows.row(row), values, size, length, task.key_of);
    }
  }
}

template <class T>
void sort_values_by_counting(const SortTask<T>& task, index_t begin, index_t end) {
  const index_t length = task.rows.length;
  const KeyCounts<T> counts(task.key_of);
  for (index_t row = begin; row < end; ++row) {
    if constexpr (sizeof(T) == 2 && has_partial_16_bits) {
      // If a sample has a narrow range of keys, a few partitions are quicker than counting.
      const Extremes<math::key_t<T>> sample =
          extremes_among<math::key_t<T>>(1024, [&](index_t column) {
            return task.key_of(math::load_lane(task.rows.row(row) + column * (length / 1024)));
          });
      if (sample.greatest - sample.least < 32) {
        sort_values_by_keys(task, row, row + 1);
        continue;
      }
    }
    T* const values = task.values + row * length;
    counts.count(task.rows.row(row), length);
    counts.write_sorted(values);
    if constexpr (Floating<T>) {
      restore_shared_keys(task.rows.row(row), values, length, length, task.key_of);
    }
  }
}

template <class T>
void copy_columns(const T* row, const index_t* columns, index_t count, T* values) {
  for (index_t rank = 0; rank < count; ++rank) {
    math::store_lane(values + rank, math::load_lane(row + columns[rank]));
  }
}

template <class T>
void sort_columns(const SortTask<T>& task, index_t begin, index_t end) {
  const index_t length = task.rows.length;
  for (index_t row = begin; row < end; ++row) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): this task asks for positions.
    index_t* const columns = task.positions + row * length;
    ColumnSorter<T>(task.rows.row(row), length, task.key_of).sort_all(columns, length);
    if (task.values != nullptr) {
      copy_columns(task.rows.row(row), columns, length, task.values + row * length);
    }
  }
}

// Calls run(a SortTask) on all the rows of the plan. Those that are not dense are copied a slab at
// a time, so the copies are small beside the result.
template <class T, class Run>
void with_dense_slabs(const OrderPlan& plan, const Run& run) {
  constexpr index_t item_sizes[] = {size_of<T>, size_of<T>, size_of<index_t>};
  const int outer = plan.stack.rank - 1;
  const index_t extent =
      outer < 0 || plan.has_only_dense_rows() ? 1 : plan.stack.loops[outer].extent;
  // A slab has a row for each thread, and reads whole cache lines if it can.
  const index_t step = (std::max)({divide_up(1 << 18, plan.stack.count / extent * plan.length),
                                   smaller(cache_line / size_of<T>, extent / 4),
                                   index_t{threads_for(16 * plan.stack.count * plan.length)}});
  for (index_t start = 0; start < extent; start += step) {
    OrderPlan slab = plan;
    if (extent > step) {
      Stack<3>::Loop& loop = slab.stack.loops[outer];
      loop.extent = smaller(step, extent - start);
      slab.stack.count = plan.stack.count / extent * loop.extent;
      for (int array = 0; array < 3; ++array) {
        if (auto* const data = static_cast<std::byte*>(plan.data[array])) {
          slab.data[array] = data + start * loop.steps.of[array] * item_sizes[array];
        }
      }
    }
    with_dense_rows<T, Cpu>(slab, run);
  }
}

// For a task that keeps whole rows. `sort_rows` takes a range of them.
template <class T>
NDFUSE_NOINLINE void sort_on_host(const OrderPlan& plan,
                                  void (*sort_rows)(const SortTask<T>&, index_t, index_t)) {
  with_dense_slabs<T>(plan, [&](const SortTask<T>& task) {
    run_item_ranges(task.rows.count, 16 * task.rows.length,
                    [&](index_t begin, index_t end) { sort_rows(task, begin, end); });
  });
}

template <>
struct Library<SortPlan, Cpu> {
  template <class T>
  static void run(SortPlan& plan) {
    if constexpr (KeyCounts<T>::is_possible) {
      if (KeyCounts<T>::suits(plan.length)) {
        sort_on_host<T>(plan, sort_values_by_counting<T>);
        return;
      }
    }
    sort_on_host<T>(plan, sort_values_by_keys<T>);
  }
};

template <>
struct Library<ArgsortPlan, Cpu> {
  template <class T>
  static void run(ArgsortPlan& plan) {
    sort_on_host<T>(plan, sort_columns<T>);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
