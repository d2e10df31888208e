// The ways in which the elements of one row reach a sort: as keys, as keys with their columns, or
// as counts.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>

#include <ndfuse/backend/cpu/algorithms/few_keys.hpp>
#include <ndfuse/backend/cpu/algorithms/histogram.hpp>
#include <ndfuse/backend/cpu/algorithms/quicksort.hpp>
#include <ndfuse/core/memory/buffer.hpp>
#include <ndfuse/functors/ordering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T, class Key>
NDFUSE_NOINLINE void find_keys(const T* elements, index_t count, math::OrderKey<T> key_of,
                               Key* keys) {
  vector_loop<larger(lanes_of<Key>, lanes_of<float>)>(count, [=](index_t index) {
    math::store_lane(keys + index, static_cast<Key>(key_of(math::load_lane(elements + index))));
  });
}

// Writes, for each bin and for one past the last, how many elements lie in the bins before it.
template <class T, class BinOf>
void find_bin_starts(const T* row, index_t length, BinOf bin_of, index_t* starts, index_t bins) {
  std::fill_n(starts, bins + 1, 0);
  add_to_bins(row, length, bin_of, starts + 1, bins);
  std::partial_sum(starts, starts + bins + 1, starts);
}

// Puts the columns of a row in the stable order of their elements. A key and its column are packed
// into one word, so that a plain sort of the words breaks ties by column:
//
//   | key - least key | column |
//
// If they do not fit, the key's lowest bits are dropped. Each run of words that agree in the rest
// of the key is then sorted again, and its keys are now close enough together to fit.
template <class T>
class ColumnSorter {
 public:
  ColumnSorter(const T* row, index_t length, math::OrderKey<T> key_of)
      : row_(row),
        key_of_(key_of),
        column_bits_(static_cast<int>(std::bit_width(to_size(length - 1)))),
        column_mask_((Word{1} << column_bits_) - 1) {}

  // Writes all the columns of the row, in order. A long row is first looked at, since one that is
  // in order already, or has a narrow range of keys or few of them, needs no comparisons.
  NDFUSE_NOINLINE void sort_all(index_t* columns, index_t length) const {
    const auto key_at = [row = row_, key_of = key_of_](index_t column) {
      return key_of(math::load_lane(row + column));
    };
    if (length >= 256) {
      if (is_ascending(length, key_at)) {
        vector_loop(length, [=](index_t column) { columns[column] = column; });
        return;
      }
      const Extremes<Key> bounds = extremes_among<Key>(length, key_at);
      if (bounds.greatest - bounds.least < to_size(smaller<index_t>(length / 2, 1 << 16))) {
        place_by_counting(columns, length, bounds);
        return;
      }
      if (length >= FewKeys<Key>::least_length && FewKeys<Key>::sort(columns, length, key_at)) {
        return;
      }
    }
    sort(columns, length, [](index_t index) { return index; });
  }

  // Reorders some columns, which must be ascending. Bits above a column's own are ignored.
  NDFUSE_NOINLINE void sort_listed(index_t* columns, index_t count) const {
    sort(columns, count, [columns, mask = static_cast<index_t>(column_mask_)](index_t index) {
      return columns[index] & mask;
    });
  }

 private:
  using Word = std::uint64_t;
  using Key = math::key_t<T>;

  template <class KeyAt>
  static bool is_ascending(index_t length, KeyAt key_at) {
    Key descents = 0;
    for (index_t first = 1; first < length && descents == 0; first += flags_in_word) {
      vector_loop<flags_in_word>(smaller(flags_in_word, length - first), [&](index_t index) {
        descents += Key{key_at(first + index) < key_at(first + index - 1)};
      });
    }
    return descents == 0;
  }

  void place_by_counting(index_t* columns, index_t length, Extremes<Key> bounds) const {
    const auto bins = static_cast<index_t>(bounds.greatest - bounds.least) + 1;
    const auto bin_of = [key_of = key_of_, bounds](T x) { return key_of(x) - bounds.least; };
    const Buffer memory = allocate_host((bins + 1) * size_of<index_t>);
    auto* const next = reinterpret_cast<index_t*>(memory.data);
    const T* const row = row_;
    find_bin_starts(row, length, bin_of, next, bins);
    for (index_t column = 0; column < length; ++column) {
      columns[next[bin_of(math::load_lane(row + column))]++] = column;
    }
  }

  template <class ColumnAt>
  void sort(index_t* columns, index_t count, ColumnAt column_at) const {
    auto* const words = reinterpret_cast<Word*>(columns);
    const int column_bits = column_bits_;
    const Word mask = column_mask_;
    const auto key_at = [row = row_, key_of = key_of_, column_at](index_t index) {
      return key_of(math::load_lane(row + column_at(index)));
    };
    Extremes<Key> bounds{0, math::OrderKey<T>::last};
    if (math::OrderKey<T>::bits + column_bits > 64) {
      bounds = extremes_among<Key>(count, key_at);
    }
    const auto key_bits = static_cast<int>(std::bit_width(bounds.greatest - bounds.least));
    const int dropped = larger(key_bits + column_bits - 64, 0);
    vector_loop(count, [=](index_t index) {
      const Word key = Word{key_at(index) - bounds.least} >> dropped;
      words[index] = key << column_bits | static_cast<Word>(column_at(index));
    });
    if (key_bits != 0) {
      sort_keys(words, count);
    }
    if (dropped != 0) {
      sort_ties(columns, count);
    }
    vector_loop(count, [=](index_t index) { words[index] &= mask; });
  }

  void sort_ties(index_t* columns, index_t count) const {
    const auto* const words = reinterpret_cast<const Word*>(columns);
    const auto is_tied = [words, mask = column_mask_](index_t index) {
      return (words[index] ^ words[index - 1]) <= mask;
    };
    for (index_t end = 1; end < count; ++end) {
      if (is_tied(end)) [[unlikely]] {
        const index_t first = end - 1;
        while (end < count && is_tied(end)) {
          ++end;
        }
        sort_listed(columns + first, end - first);
      }
    }
  }

  const T* row_;
  math::OrderKey<T> key_of_;
  int column_bits_;
  Word column_mask_;
};

// How often each key of an 8-bit or a 16-bit type appears in a row. A long row of such elements is
// quicker to count than to sort, and takes no memory that grows with it.
template <class T>
class KeyCounts {
 public:
  using Key = math::key_t<T>;

  static constexpr bool is_possible = sizeof(T) <= 2;
  static constexpr index_t bins = is_possible ? index_t{1} << (8 * sizeof(T) % 32) : 0;

  static bool suits(index_t length) { return is_possible && length >= 4 * bins; }

  explicit KeyCounts(math::OrderKey<T> key_of)
      : key_of_(key_of),
        memory_(allocate_host((bins + 1) * size_of<index_t>)),
        starts_(reinterpret_cast<index_t*>(memory_.data)) {}

  void count(const T* row, index_t length) const {
    find_bin_starts(row, length, key_of_, starts_, bins);
  }

  [[nodiscard]] Key key_of_rank(index_t rank) const {
    const auto is_reached = [rank](index_t end) { return end <= rank; };
    return static_cast<Key>(math::count_leading(starts_ + 1, bins, is_reached));
  }

  // How many of the elements have a smaller key.
  [[nodiscard]] index_t first_rank_of(Key key) const { return starts_[key]; }

  void write_sorted(T* values) const {
    for (Key key = 0; key < bins; ++key) {
      T* const run = values + starts_[key];
      const T element = key_of_.element(key);
      vector_loop(starts_[key + 1] - starts_[key],
                  [=](index_t index) { math::store_lane(run + index, element); });
    }
  }

 private:
  math::OrderKey<T> key_of_;
  Buffer memory_;
  index_t* starts_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
