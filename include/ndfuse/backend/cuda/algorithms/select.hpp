// The first few elements of each row in order, and the element of one rank, by a radix search.
#pragma once

#include <ndfuse/backend/cuda/algorithms/radix_search.hpp>
#include <ndfuse/backend/cuda/algorithms/sort.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// A search gives each row a whole block. Up to this length, sorting many rows in one is faster.
inline constexpr index_t longest_to_sort = 512;

// Lists the elements below the range, and then as many within it as are needed. Both keep their
// order, so a stable sort of the list breaks ties as one of the whole row would.
template <class T>
struct CollectLeading {
  using Shared = typename RadixSearch<T>::Shared;

  RadixSearch<T> search;
  T* values;
  index_t* positions;

  __device__ void operator()(index_t block, Shared& shared) const {
    const Part part = search.parts[block];
    const auto range = search.result(part, shared);
    Tally before{};
    if (search.parts.per_row > 1) {
      const Tally own = search.surveys[block].tally;
      if (!own.any()) {
        return;
      }
      before = search.survey_of_parts(part.row, part.number, shared).tally;
      if (own.first == 0 && before.second >= range.need) {
        return;
      }
    }
    const auto classify = [&](T element) { return range.kind_of(search.key_of(element)); };
    const auto place = [&](bool is_below, unsigned rank, index_t column, T element) {
      if (is_below || rank < range.need) {
        const index_t slot =
            part.row * search.wanted + rank + (is_below ? 0 : search.wanted - range.need);
        values[slot] = element;
        positions[slot] = column;
      }
    };
    place_in_order(search.rows.row(part.row), part, before, classify, place, shared.tallies);
  }
};

template <class T>
void select_leading(const SortTask<T>& task, const Cuda& place) {
  if (task.rows.length <= longest_to_sort || task.keep > task.rows.length / 2) {
    sort_rows(task, place);
    return;
  }
  const Scratch<T> values(task.rows.count * task.keep, place);
  const Scratch<index_t> positions(task.rows.count * task.keep, place);
  const auto collect = [&](const RadixSearch<T>& search) {
    return CollectLeading<T>{search, values.data(), positions.data()};
  };
  search_rows(task.rows, task.key_of, task.keep, false, collect, place);
  sort_rows(task.among(values.data(), positions.data(), task.keep), place);
}

template <class T>
struct PickRanked {
  using Shared = typename RadixSearch<T>::Shared;

  RadixSearch<T> search;
  RankTask<T> task;

  __device__ void operator()(index_t block, Shared& shared) const {
    const Part part = search.parts[block];
    const auto range = search.result(part, shared);
    const auto key_of = search.key_of;
    const bool splits = search.parts.per_row > 1;
    if (part.number == 0) {
      const auto all = splits ? search.survey_of_parts(part.row, search.parts.per_row, shared)
                              : search.survey(part, range, shared);
      const bool repeats = range.need < range.count || range.low == all.greatest;
      if (thread_number() == 0) {
        task.next[part.row] = key_of.element(repeats ? range.low : ~all.above_inverted);
        task.last[part.row] = key_of.element(all.greatest);
        if (!key_of.is_shared(range.low)) {
          task.ranked[part.row] = key_of.element(range.low);
        }
      }
    }
    // The key does not tell the sign of a zero.
    if (Floating<T> && key_of.is_shared(range.low)) {
      const Tally before =
          splits ? search.survey_of_parts(part.row, part.number, shared).tally : Tally{};
      const auto classify = [&](T element) { return Tally{0, key_of(element) == range.low}; };
      const auto place = [&](bool /*is_below*/, unsigned rank, index_t /*column*/, T element) {
        if (rank + 1 == range.need) {
          task.ranked[part.row] = element;
        }
      };
      place_in_order(search.rows.row(part.row), part, before, classify, place, shared.tallies);
    }
  }
};

template <class T>
struct PickSorted {
  RankTask<T> task;
  DenseRows<T> sorted;

  __device__ void operator()(index_t row) const {
    const T* const values = sorted.row(row);
    task.ranked[row] = values[task.rank];
    task.next[row] = values[smaller(task.rank + 1, sorted.length - 1)];
    task.last[row] = values[sorted.length - 1];
  }
};

template <class T>
void select_ranked(const RankTask<T>& task, const Cuda& place) {
  const auto ascending = math::OrderKey<T>::sorting(false);
  const auto [data, count, length] = task.rows;
  if (length <= longest_to_sort) {
    const Scratch<T> sorted(count * length, place);
    sort_in_tiles(SortTask<T>{task.rows, ascending, length, sorted.data(), nullptr}, place);
    launch_items(count, PickSorted<T>{task, {sorted.data(), count, length}}, place);
    return;
  }
  const auto pick = [&](const RadixSearch<T>& search) { return PickRanked<T>{search, task}; };
  search_rows(task.rows, ascending, task.rank + 1, true, pick, place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
