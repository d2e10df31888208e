// Finds the key of a given rank in each row, with no sort and no wait for the host.
//
// Each pass counts the next 11 bits of the keys that are still in question, and keeps the one bin
// in which the rank falls. For the 5th of the keys 31 07 35 12 38 30 52, in decimal digits:
//
//   keys in question   counts of the next digit     bin kept   rank within it
//   00 to 99           0: 1   1: 1   3: 4   5: 1    3          3rd
//   30 to 39           0: 1   1: 1   5: 1   8: 1    5          1st
//
// A row of one part is searched by its block, within the kernel that wants the answer. A longer one
// takes a launch for each pass, in which the last block to finish chooses the bin.
#pragma once

#include <ndfuse/backend/cuda/algorithms/parts.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

inline constexpr int digit_bits = 11;
inline constexpr int digit_bins = 1 << digit_bits;

// The keys from `low` to `low + span`. There are `count` of them, and the `need`-th is wanted.
template <class Key>
struct KeyRange {
  Key low;
  Key span;
  unsigned need;
  unsigned count;

  // Counts a key as the first kind if it is below the range, and as the second if it is within it.
  __device__ Tally kind_of(Key key) const { return {key < low, key - low <= span}; }
};

template <class Key>
struct SearchProgress {
  KeyRange<Key> range;
  unsigned parts_done;
  unsigned bins[digit_bins];
};

// How some elements compare with the range of keys that a search has ended on.
template <class Key>
struct Survey {
  Tally tally;
  Key above_inverted;  // The least key above the range, with its bits inverted so that 0 is none.
  Key greatest;

  friend __device__ Survey operator+(const Survey& a, const Survey& b) {
    return {a.tally + b.tally, larger(a.above_inverted, b.above_inverted),
            larger(a.greatest, b.greatest)};
  }
};

template <class T>
struct RadixSearch {
  using Key = math::key_t<T>;
  using Range = KeyRange<Key>;

  DenseRows<T> rows;
  math::OrderKey<T> key_of;
  unsigned wanted;  // The rank, counted from 1.
  // If false, the search may stop at any range whose last element is the wanted one.
  bool exact;
  Parts parts;
  SearchProgress<Key>* progress = nullptr;  // For each row of several parts.
  Survey<Key>* surveys = nullptr;           // For each part of those.

  struct Shared {
    unsigned bins[digit_bins];
    Range chosen;
    unsigned counts[block_warps];
    Tally tallies[block_warps];
    Survey<Key> surveys[block_warps];
  };

  __device__ Range all_keys() const {
    return {0, math::OrderKey<T>::last, wanted, static_cast<unsigned>(rows.length)};
  }

  __device__ bool is_final(const Range& range) const {
    return range.span == 0 || (!exact && range.need == range.count);
  }

  // How many bits lie below the digit of a pass.
  __device__ static int shift_of(int pass) {
    return larger(math::OrderKey<T>::bits - (pass + 1) * digit_bits, 0);
  }

  __device__ void count_digits(const Part& part, const Range& range, int pass,
                               Shared& shared) const {
    NDFUSE_DEVICE_UNROLL
    for (int first = 0; first < digit_bins; first += block_threads) {
      shared.bins[first + thread_number()] = 0;
    }
    __syncthreads();
    const int shift = shift_of(pass);
    visit_part(rows.row(part.row), part, [&](index_t /*column*/, T element) {
      if (const Key above_low = key_of(element) - range.low; above_low <= range.span) {
        atomicAdd(&shared.bins[above_low >> shift], 1U);
      }
    });
    __syncthreads();
  }

  // Narrows the range to the bin that holds the wanted rank, from the counts in shared memory.
  __device__ static Range choose_bin(const Range& range, int pass, Shared& shared) {
    constexpr int own_bins = digit_bins / block_threads;
    const int first_bin = thread_number() * own_bins;
    unsigned own = 0;
    NDFUSE_DEVICE_UNROLL
    for (int bin = 0; bin < own_bins; ++bin) {
      own += shared.bins[first_bin + bin];
    }
    const unsigned earlier = block_sum(own, shared.counts).earlier;
    if (earlier < range.need && range.need - earlier <= own) {
      unsigned need = range.need - earlier;
      int bin = first_bin;
      for (; need > shared.bins[bin]; ++bin) {
        need -= shared.bins[bin];
      }
      const Key width = Key{1} << shift_of(pass);
      shared.chosen = {range.low + static_cast<Key>(bin) * width, width - 1, need,
                       shared.bins[bin]};
    }
    __syncthreads();
    return shared.chosen;
  }

  // The range that the search of this part's row ends on.
  __device__ Range result(const Part& part, Shared& shared) const {
    if (parts.per_row > 1) {
      return progress[part.row].range;
    }
    Range range = all_keys();
    for (int pass = 0; !is_final(range); ++pass) {
      count_digits(part, range, pass, shared);
      range = choose_bin(range, pass, shared);
    }
    return range;
  }

  __device__ Survey<Key> survey(const Part& part, const Range& range, Shared& shared) const {
    Survey<Key> own{};
    visit_part(rows.row(part.row), part, [&](index_t /*column*/, T element) {
      const Key key = key_of(element);
      const Tally kind = range.kind_of(key);
      own = own + Survey<Key>{kind, kind.any() ? Key{0} : ~key, key};
    });
    return block_sum(own, shared.surveys).total;
  }

  // Adds up the surveys of the first `count` parts of a row that has several.
  __device__ Survey<Key> survey_of_parts(index_t row, index_t count, Shared& shared) const {
    return sum_of_parts(surveys + row * parts.per_row, count, shared.surveys);
  }
};

template <class T>
struct SearchPass {
  using Shared = typename RadixSearch<T>::Shared;

  RadixSearch<T> search;
  int pass;

  __device__ void operator()(index_t block, Shared& shared) const {
    const Part part = search.parts[block];
    auto& progress = search.progress[part.row];
    const auto range = pass == 0 ? search.all_keys() : progress.range;
    if (pass > 0 && search.is_final(range)) {
      return;
    }
    search.count_digits(part, range, pass, shared);
    for (int bin = thread_number(); bin < digit_bins; bin += block_threads) {
      if (shared.bins[bin] != 0) {
        atomicAdd(&progress.bins[bin], shared.bins[bin]);
      }
    }
    // The block that is counted last must see the counts of all the others.
    __threadfence();
    __syncthreads();
    const bool is_last = thread_number() == 0 && atomicAdd(&progress.parts_done, 1U) + 1 ==
                                                     search.parts.per_row * (pass + 1);
    if (__syncthreads_or(is_last) == 0) {
      return;
    }
    __threadfence();
    unsigned counts[digit_bins / block_threads];
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < digit_bins / block_threads; ++step) {
      counts[step] = atomicExch(&progress.bins[step * block_threads + thread_number()], 0U);
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < digit_bins / block_threads; ++step) {
      shared.bins[step * block_threads + thread_number()] = counts[step];
    }
    __syncthreads();
    const auto chosen = RadixSearch<T>::choose_bin(range, pass, shared);
    if (thread_number() == 0) {
      progress.range = chosen;
    }
  }
};

template <class T>
struct SurveyParts {
  using Shared = typename RadixSearch<T>::Shared;

  RadixSearch<T> search;

  __device__ void operator()(index_t block, Shared& shared) const {
    const Part part = search.parts[block];
    const auto survey = search.survey(part, search.progress[part.row].range, shared);
    if (thread_number() == 0) {
      search.surveys[block] = survey;
    }
  }
};

// Searches every row for the wanted rank. It then runs the block kernel that `finish(search)`
// returns on every part, and that kernel may ask the search for its result.
template <class T, class Finish>
void search_rows(const DenseRows<T>& rows, math::OrderKey<T> key_of, index_t wanted, bool exact,
                 Finish finish, const Cuda& place) {
  using Key = math::key_t<T>;
  require_countable(rows.length);
  // One block gets through a few tiles in less time than the launches would take.
  const Parts parts = rows.length <= index_t{8} * stream_tile
                          ? Parts::of(rows.length, 1, stream_tile)
                          : Parts::to_fill(place, rows.count, rows.length);
  const index_t blocks = rows.count * parts.per_row;
  const bool splits = parts.per_row > 1;
  const Scratch<SearchProgress<Key>> progress(splits ? rows.count : 0, place);
  const Scratch<Survey<Key>> surveys(splits ? blocks : 0, place);
  const RadixSearch<T> search{
      rows, key_of, static_cast<unsigned>(wanted), exact, parts, progress.data(), surveys.data()};
  if (splits) {
    clear(reinterpret_cast<Key*>(progress.data()),
          rows.count * size_of<SearchProgress<Key>> / size_of<Key>, place);
    for (int pass = 0; pass * digit_bits < math::OrderKey<T>::bits; ++pass) {
      launch_blocks(blocks, SearchPass<T>{search, pass}, place);
    }
    launch_blocks(blocks, SurveyParts<T>{search}, place);
  }
  launch_blocks(blocks, finish(search), place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
