// The host's stable sort of rows, by their unsigned keys.
#pragma once

#include <numeric>
#include <utility>

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/sort_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T>
NDFUSE_NOINLINE void find_keys(const T* elements, index_t count, math::OrderKey<T> key_of,
                               math::key_t<T>* keys) {
  // At -O2, g++ vectorises only a loop that plainly leaves no remainder.
  const index_t whole = count & ~(lanes_of<T> - 1);
  NDFUSE_INDEPENDENT
  for (index_t index = 0; index < whole; ++index) {
    keys[index] = key_of(math::load_lane(elements + index));
  }
  for (index_t index = whole; index < count; ++index) {
    NDFUSE_KEEP_BRANCH;
    keys[index] = key_of(math::load_lane(elements + index));
  }
}

// Rows of this length and more are sorted by radix.
template <class Key>
inline constexpr index_t shortest_for_radix = 16 * size_of<Key>;

// Sorts a short row with no branch to mispredict. A key's rank is the number of smaller keys, and
// equal keys take the slots from that rank on, in their first order:
//
//   keys   7 2 7 5      ranks   2 0 2 1      order   1 3 0 2
//
// The keys are padded to a whole batch.
template <class Key>
NDFUSE_NOINLINE NDFUSE_FLATTEN void order_by_counting(const Key* keys, index_t length,
                                                      index_t* order) {
  using V = Batch<Key>;
  Key ranks[to_size(shortest_for_radix<Key>)];
  for (index_t first = 0; first < length; first += lanes_of<Key>) {
    const V own = V::load_unaligned(keys + first);
    V smaller_keys(Key{0});
    for (index_t other = 0; other < length; ++other) {
      smaller_keys = smaller_keys + select(V(keys[other]) < own, V(Key{1}), V(Key{0}));
    }
    smaller_keys.store_unaligned(ranks + first);
  }
  std::uint8_t taken[to_size(shortest_for_radix<Key>)] = {};
  for (index_t index = 0; index < length; ++index) {
    order[ranks[index] + taken[ranks[index]]++] = index;
  }
}

// Sorts long rows of one length, a byte of their keys at a time from the lowest.
template <class Key>
class RadixSorter {
 public:
  struct Side {
    Key* keys;
    index_t* order;
  };

  explicit RadixSorter(index_t length)
      : length_(length), spare_(allocate_host(length * (size_of<index_t> + size_of<Key>))) {}

  // By the lowest `bits` bits. Returns the sorted keys and where each was, in either `from` or the
  // sorter's own memory.
  [[nodiscard]] NDFUSE_NOINLINE Side sort(Side from, int bits) const {
    auto* const spare_order = reinterpret_cast<index_t*>(spare_.data);
    Side to{reinterpret_cast<Key*>(spare_order + length_), spare_order};
    std::iota(from.order, from.order + length_, index_t{0});
    for (int shift = 0; shift < bits; shift += 8) {
      if (distribute(from, to, static_cast<unsigned>(shift))) {
        std::swap(from, to);
      }
    }
    return from;
  }

 private:
  // False, with nothing moved, if all the keys agree in this byte.
  [[nodiscard]] bool distribute(Side from, Side to, unsigned shift) const {
    const auto digit = [&](index_t index) { return (from.keys[index] >> shift) & 0xFFU; };
    const index_t length = length_;
    index_t starts[256] = {};
    for (index_t index = 0; index < length; ++index) {
      ++starts[digit(index)];
    }
    if (starts[digit(0)] == length) {
      return false;
    }
    std::exclusive_scan(starts, starts + 256, starts, index_t{0});
    for (index_t index = 0; index < length; ++index) {
      const index_t slot = starts[digit(index)]++;
      to.keys[slot] = from.keys[index];
      to.order[slot] = from.order[index];
    }
    return true;
  }

  index_t length_;
  Buffer spare_;
};

template <class T>
void sort_short_rows(const SortTask<T> task, index_t begin, index_t end) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  Key keys[to_size(shortest_for_radix<Key>)];
  index_t order[to_size(shortest_for_radix<Key>)];
  Batch<Key>(Key{0}).store_unaligned(keys + (length - 1) / lanes_of<Key> * lanes_of<Key>);
  for (index_t row = begin; row < end; ++row) {
    find_keys(task.rows.row(row), length, task.key_of, keys);
    order_by_counting(keys, length, order);
    for (index_t rank = 0; rank < length; ++rank) {
      task.write(row, rank, order[rank], keys[order[rank]]);
    }
  }
}

template <class T>
void sort_long_rows(const SortTask<T> task, index_t begin, index_t end) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  const RadixSorter<Key> sorter(length);
  const Buffer key_memory = allocate_host(length * size_of<Key>);
  const Buffer order_memory =
      task.positions == nullptr ? allocate_host(length * size_of<index_t>) : Buffer{};
  auto* const keys = reinterpret_cast<Key*>(key_memory.data);
  for (index_t row = begin; row < end; ++row) {
    find_keys(task.rows.row(row), length, task.key_of, keys);
    index_t* const order = task.positions == nullptr ? reinterpret_cast<index_t*>(order_memory.data)
                                                     : task.positions + row * length;
    const auto sorted = sorter.sort({keys, order}, math::OrderKey<T>::bits);
    if (task.values == nullptr && sorted.order == order) {
      continue;
    }
    for (index_t rank = 0; rank < length; ++rank) {
      task.write(row, rank, sorted.order[rank], sorted.keys[rank]);
    }
  }
}

// For a task that keeps whole rows.
template <class T>
NDFUSE_NOINLINE void sort_on_host(const SortTask<T>& task) {
  run_item_ranges(task.rows.count, 16 * task.rows.length, [&](index_t begin, index_t end) {
    if (task.rows.length < shortest_for_radix<math::key_t<T>>) {
      sort_short_rows(task, begin, end);
    } else {
      sort_long_rows(task, begin, end);
    }
  });
}

template <>
struct Library<SortPlan, Cpu> {
  template <class T>
  NDFUSE_NOINLINE static void run(OrderPlan& plan) {
    with_dense_rows<T, Cpu>(plan, [](const SortTask<T>& task) { sort_on_host(task); });
  }
};

template <>
struct Library<ArgsortPlan, Cpu> : Library<SortPlan, Cpu> {};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
