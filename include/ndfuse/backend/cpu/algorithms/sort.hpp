// A stable sort of rows, by their unsigned keys.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/plan/algorithms.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Sorts rows of one length, a byte at a time from the lowest.
template <class Key>
class RowSorter {
 public:
  struct Side {
    Key* keys;
    index_t* order;
  };

  explicit RowSorter(index_t length)
      : length_(length), spare_(allocate_host(length * (size_of<index_t> + size_of<Key>))) {}

  // By the lowest `bits` bits. Returns the sorted keys and where each was, in either `from` or the
  // sorter's own memory. A short row's keys stay in place, and are returned as null.
  [[nodiscard]] Side sort(Side from, int bits) const {
    auto* const spare_order = reinterpret_cast<index_t*>(spare_.data);
    Side to{reinterpret_cast<Key*>(spare_order + length_), spare_order};
    std::iota(from.order, from.order + length_, index_t{0});
    if (length_ < shortest_for_radix) {
      const Key* const keys = from.keys;
      std::sort(from.order, from.order + length_, [keys](index_t a, index_t b) {
        return std::pair(keys[a], a) < std::pair(keys[b], b);
      });
      return {nullptr, from.order};
    }
    for (int shift = 0; shift < bits; shift += 8) {
      if (distribute(from, to, static_cast<unsigned>(shift))) {
        std::swap(from, to);
      }
    }
    return from;
  }

 private:
  static constexpr index_t shortest_for_radix = 16 * size_of<Key>;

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

// For a task that keeps whole rows.
template <class T>
void sort_on_host(const SortTask<T>& task) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  run_item_ranges(task.rows.count, 16 * length, [task, length](index_t begin, index_t end) {
    const RowSorter<Key> sorter(length);
    const Buffer key_memory = allocate_host(length * size_of<Key>);
    const Buffer order_memory =
        task.positions == nullptr ? allocate_host(length * size_of<index_t>) : Buffer{};
    auto* const keys = reinterpret_cast<Key*>(key_memory.data);
    for (index_t row = begin; row < end; ++row) {
      std::transform(task.rows.row(row), task.rows.row(row + 1), keys, task.key_of);
      index_t* const order = task.positions == nullptr
                                 ? reinterpret_cast<index_t*>(order_memory.data)
                                 : task.positions + row * length;
      const auto sorted = sorter.sort({keys, order}, math::OrderKey<T>::bits);
      if (task.values == nullptr && sorted.order == order) {
        continue;
      }
      for (index_t rank = 0; rank < length; ++rank) {
        const index_t from = sorted.order[rank];
        task.write(row, rank, from, sorted.keys != nullptr ? sorted.keys[rank] : keys[from]);
      }
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
