// The first few elements of each row in order, and the element of one rank, with no full sort.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/algorithms/sort.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Finds the k smallest keys of some elements, in a heap whose first entry is the worst so far.
template <class T>
class LeadingKeys {
 public:
  using Key = math::key_t<T>;

  struct Entry {
    Key key;
    index_t column;

    bool operator<(const Entry& other) const {
      return key < other.key || (key == other.key && column < other.column);
    }
  };

  LeadingKeys(math::OrderKey<T> key_of, index_t k)
      : key_of_(key_of),
        k_(k),
        memory_(allocate_host(k * size_of<Entry>)),
        heap_(reinterpret_cast<Entry*>(memory_.data)) {}

  // There must be at least k columns. The result is in order, and of equal keys the earliest wins.
  const Entry* find(const T* row, index_t begin, index_t end) const {
    for (index_t slot = k_ - 1; slot >= 0; --slot) {
      sink({key_at(row + begin + slot), begin + slot}, slot, k_);
    }
    index_t first = begin + k_;
    for (; first + batch <= end; first += batch) {
      // This loop vectorises, and soon rules out most batches.
      Key keys[batch];
      const Key worst = heap_[0].key;
      Key better = 0;
      for (index_t index = 0; index < batch; ++index) {
        keys[index] = key_at(row + first + index);
        better |= Key{keys[index] < worst};
      }
      for (index_t index = 0; better != 0 && index < batch; ++index) {
        offer({keys[index], first + index});
      }
    }
    for (; first < end; ++first) {
      offer({key_at(row + first), first});
    }
    for (index_t size = k_ - 1; size > 0; --size) {
      const Entry last = heap_[size];
      heap_[size] = heap_[0];
      sink(last, 0, size);
    }
    return heap_;
  }

 private:
  static constexpr index_t batch = 32;

  [[nodiscard]] Key key_at(const T* element) const { return key_of_(math::load_lane(element)); }

  void offer(Entry entry) const {
    if (entry.key < heap_[0].key) {
      sink(entry, 0, k_);
    }
  }

  // Puts the entry in the first `size` slots of the heap, at or below `slot`.
  void sink(Entry entry, index_t slot, index_t size) const {
    for (index_t child = 2 * slot + 1; child < size; slot = child, child = 2 * slot + 1) {
      child += index_t{child + 1 < size && heap_[child] < heap_[child + 1]};
      if (!(entry < heap_[child])) {
        break;
      }
      heap_[slot] = heap_[child];
    }
    heap_[slot] = entry;
  }

  math::OrderKey<T> key_of_;
  index_t k_;
  Buffer memory_;
  Entry* heap_;
};

// A long row is cut into chunks for threads to share, and their winners meet in another round.
template <class T>
NDFUSE_NOINLINE void select_leading_on_host(const SortTask<T>& task) {
  const index_t length = task.rows.length;
  const index_t chunks = larger<index_t>(length / larger<index_t>(1 << 16, 8 * task.keep), 1);
  SortTask<T> round = task;
  Buffer memory;
  if (chunks > 1) {
    round.keep = chunks * task.keep;
    const index_t count = task.rows.count * round.keep;
    memory = allocate_host(count * (size_of<index_t> + size_of<T>));
    round.positions = reinterpret_cast<index_t*>(memory.data);
    round.values = reinterpret_cast<T*>(round.positions + count);
  }
  run_item_ranges(task.rows.count * chunks, 4 * length / chunks, [&](index_t begin, index_t end) {
    const LeadingKeys<T> leading(task.key_of, task.keep);
    for (index_t item = begin; item < end; ++item) {
      const index_t row = item / chunks;
      const index_t chunk = item % chunks;
      const index_t first = chunk * (length / chunks);
      const auto* const best = leading.find(task.rows.row(row), first,
                                            chunk == chunks - 1 ? length : first + length / chunks);
      for (index_t rank = 0; rank < task.keep; ++rank) {
        round.write(row, chunk * task.keep + rank, best[rank].column, best[rank].key);
      }
    }
  });
  if (chunks > 1) {
    select_leading_on_host(task.among(round.values, round.positions, round.keep));
  }
}

template <class T>
void select_ranked_on_host(const RankTask<T>& task) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  const auto key_of = math::OrderKey<T>::sorting(false);
  run_item_ranges(task.rows.count, 8 * length, [&](index_t begin, index_t end) {
    const Buffer memory = allocate_host(length * size_of<Key>);
    auto* const keys = reinterpret_cast<Key*>(memory.data);
    Key* const ranked = keys + task.rank;
    for (index_t row = begin; row < end; ++row) {
      const T* const elements = task.rows.row(row);
      find_keys(elements, length, key_of, keys);
      std::nth_element(keys, ranked, keys + length);
      Key next = task.rank + 1 < length ? ranked[1] : *ranked;
      Key last = next;
      for (const Key* key = ranked + 1; key != keys + length; ++key) {
        next = smaller(next, *key);
        last = larger(last, *key);
      }
      math::store_lane(task.ranked + row, key_of.element(*ranked));
      math::store_lane(task.next + row, key_of.element(next));
      math::store_lane(task.last + row, key_of.element(last));
      // The key does not tell the sign of a zero.
      if (key_of.is_shared(*ranked)) {
        auto earlier = std::count(keys, ranked, *ranked);
        task.ranked[row] = *std::find_if(elements, elements + length, [&](T element) {
          return key_of(element) == *ranked && earlier-- == 0;
        });
      }
    }
  });
}

template <>
struct Library<TopkPlan, Cpu> {
  template <class T>
  static void run(TopkPlan& plan) {
    with_dense_rows<T, Cpu>(plan, [](const SortTask<T>& task) { select_leading_on_host(task); });
  }
};

template <>
struct Library<RankPlan, Cpu> {
  template <class T>
  static void run(RankPlan& plan) {
    select_ranked_on_host(rank_task<T>(plan));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
