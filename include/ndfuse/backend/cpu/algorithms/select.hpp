// The first few elements of each row in order, and the element of one rank, with no full sort.
#pragma once

#include <ndfuse/backend/cpu/algorithms/sort.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Finds the columns of the k smallest keys of a row. It lists the columns that beat the worst of
// the best k so far, which soon few do. Whenever the list is full, a selection cuts it back to k.
// That takes linear time for any k, and even if each element beats all those before it.
template <class T>
class LeadingColumns {
 public:
  LeadingColumns(math::OrderKey<T> key_of, index_t k, index_t longest_row)
      : key_of_(key_of),
        k_(k),
        capacity_(smaller(larger(2 * k, short_list), longest_row)),
        memory_(allocate_host(capacity_ * (size_of<index_t> + size_of<Key>))),
        columns_(reinterpret_cast<index_t*>(memory_.data)) {}

  // The result is in order, and of equal keys the earliest wins.
  NDFUSE_NOINLINE const index_t* find(const T* row, index_t length) const {
    const ColumnSorter<T> sorter(row, length, key_of_);
    index_t* const columns = columns_;
    if (length <= larger(k_, short_list)) {
      sorter.sort_all(columns, length);
      return columns;
    }
    // The end of a long row gives a first limit. Without it, a row that keeps improving would have
    // all its columns listed.
    Key worst = largest<Key>;
    const auto list_and_cut = [&](index_t first, index_t count) {
      vector_loop(count, [=](index_t index) { columns[index] = first + index; });
      return cut_back(row, count);
    };
    if (length > 16 * capacity_) {
      worst = smaller<Key>(list_and_cut(length - capacity_, capacity_), worst - 1) + 1;
    }
    const index_t listed = smaller(capacity_, length);
    worst = smaller(worst, list_and_cut(0, listed));
    index_t count = k_;
    const auto is_better = [&worst, row, key_of = key_of_](index_t column) {
      return key_of(math::load_lane(row + column)) < worst;
    };
    for_each_passing(listed, length, is_better, [&](index_t column) {
      columns[count++] = column;
      if (count == capacity_) {
        worst = smaller(worst, cut_back(row, count));
        count = k_;
      }
    });
    if (count > larger(k_, short_list)) {
      cut_back(row, count);
      count = k_;
    }
    sorter.sort_listed(columns, count);
    return columns;
  }

 private:
  using Key = math::key_t<T>;

  // A list of this length is sorted in about the time that it would take to cut it back.
  static constexpr index_t short_list = 128;

  // Keeps the best k of the listed columns, still ascending, and returns the worst of their keys.
  NDFUSE_NOINLINE Key cut_back(const T* row, index_t count) const {
    index_t* const columns = columns_;
    auto* const keys = reinterpret_cast<Key*>(columns + capacity_);
    const auto key_at = [row, columns, key_of = key_of_](index_t index) {
      return key_of(math::load_lane(row + columns[index]));
    };
    vector_loop(count, [=](index_t index) { keys[index] = key_at(index); });
    select_key(keys, count, k_ - 1);
    const Key worst = keys[k_ - 1];
    index_t ties_wanted = count_equal(keys, k_, worst);
    index_t kept = 0;
    const auto may_stay = [=](index_t index) { return key_at(index) <= worst; };
    for_each_passing(0, count, may_stay, [&](index_t index) {
      if (key_at(index) != worst || ties_wanted-- > 0) {
        columns[kept++] = columns[index];
      }
    });
    return worst;
  }

  math::OrderKey<T> key_of_;
  index_t k_;
  index_t capacity_;
  Buffer memory_;
  index_t* columns_;
};

// A long row is cut into chunks for threads to share, and their winners meet in another round.
template <class T>
NDFUSE_NOINLINE void select_leading_on_host(const SortTask<T>& task) {
  const index_t length = task.rows.length;
  const index_t most_chunks = larger<index_t>(length / larger<index_t>(1 << 16, 8 * task.keep), 1);
  const index_t threads = threads_for(4 * task.rows.count * length);
  const index_t chunks = smaller(most_chunks, divide_up(threads, task.rows.count));
  const index_t chunk_size = length / chunks;
  SortTask<T> round = task;
  Buffer memory;
  if (chunks > 1) {
    const index_t count = task.rows.count * chunks * task.keep;
    memory = allocate_host(count * (size_of<index_t> + size_of<T>));
    round.positions = reinterpret_cast<index_t*>(memory.data);
    round.values = reinterpret_cast<T*>(round.positions + count);
  }
  run_item_ranges(task.rows.count * chunks, 4 * chunk_size, [&](index_t begin, index_t end) {
    const LeadingColumns<T> leading(task.key_of, task.keep, chunk_size + length % chunks);
    for (index_t item = begin; item < end; ++item) {
      const index_t row = item / chunks;
      const index_t first = item % chunks * chunk_size;
      const T* const elements = task.rows.row(row) + first;
      const index_t* const best =
          leading.find(elements, item % chunks == chunks - 1 ? length - first : chunk_size);
      copy_columns(elements, best, task.keep, round.values + item * task.keep);
      for (index_t rank = 0; rank < task.keep; ++rank) {
        const index_t column = first + best[rank];
        round.positions[item * task.keep + rank] =
            task.origins == nullptr ? column : task.origins[row * length + column];
      }
    }
  });
  if (chunks > 1) {
    select_leading_on_host(task.among(round.values, round.positions, chunks * task.keep));
  }
}

// What a RankTask wants of one row, as keys.
template <class Key>
struct RankedKeys {
  Key ranked;
  Key next;
  Key last;
  index_t earlier_ties;  // Elements of a lower rank that have the ranked key.
};

template <class T>
void write_ranked(const RankTask<T>& task, index_t row, const RankedKeys<math::key_t<T>>& keys) {
  const auto key_of = math::OrderKey<T>::sorting(false);
  math::store_lane(task.ranked + row, key_of.element(keys.ranked));
  math::store_lane(task.next + row, key_of.element(keys.next));
  math::store_lane(task.last + row, key_of.element(keys.last));
  // The key does not tell the sign of a zero.
  if constexpr (Floating<T>) {
    if (key_of.is_shared(keys.ranked)) {
      const T* const elements = task.rows.row(row);
      index_t ties = 0;
      const auto is_tied = [=](index_t column) { return key_of(elements[column]) == keys.ranked; };
      for_each_passing(0, task.rows.length, is_tied, [&](index_t column) {
        if (ties++ == keys.earlier_ties) {
          task.ranked[row] = elements[column];
        }
      });
    }
  }
}

template <class T>
void rank_by_counting(const RankTask<T>& task, index_t begin, index_t end) {
  const index_t last = task.rows.length - 1;
  const KeyCounts<T> counts(math::OrderKey<T>::sorting(false));
  for (index_t row = begin; row < end; ++row) {
    counts.count(task.rows.row(row), task.rows.length);
    const auto ranked = counts.key_of_rank(task.rank);
    write_ranked(task, row,
                 {ranked, counts.key_of_rank(smaller(task.rank + 1, last)),
                  counts.key_of_rank(last), task.rank - counts.first_rank_of(ranked)});
  }
}

template <class T>
void rank_by_selection(const RankTask<T>& task, index_t begin, index_t end) {
  using Key = math::key_t<T>;
  const index_t length = task.rows.length;
  const index_t next = smaller(task.rank + 1, length - 1);
  const auto key_of = math::OrderKey<T>::sorting(false);
  const Buffer memory = allocate_host(length * size_of<Key>);
  auto* const keys = reinterpret_cast<Key*>(memory.data);
  for (index_t row = begin; row < end; ++row) {
    find_keys(task.rows.row(row), length, key_of, keys);
    select_key(keys, length, task.rank);
    const Key ranked = keys[task.rank];
    const Extremes<Key> later = find_extremes_on_host(keys + next, length - next);
    const index_t ties = key_of.is_shared(ranked) ? count_equal(keys, task.rank, ranked) : 0;
    write_ranked(task, row, {ranked, later.least, later.greatest, ties});
  }
}

template <>
struct Library<TopkPlan, Cpu> {
  template <class T>
  static void run(TopkPlan& plan) {
    with_dense_slabs<T>(plan, [](const SortTask<T>& task) { select_leading_on_host(task); });
  }
};

template <>
struct Library<RankPlan, Cpu> {
  template <class T>
  static void run(RankPlan& plan) {
    const RankTask<T> task = rank_task<T>(plan);
    run_item_ranges(plan.rows, 8 * plan.length, [&](index_t begin, index_t end) {
      if constexpr (KeyCounts<T>::is_possible) {
        if (KeyCounts<T>::suits(plan.length)) {
          rank_by_counting(task, begin, end);
          return;
        }
      }
      rank_by_selection(task, begin, end);
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
