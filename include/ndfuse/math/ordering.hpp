// The order of elements, as unsigned keys. Sorting and searching work on those, so they
// are compiled for two key types and not for every element type.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/math/convert.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class T>
using key_t = unsigned_t<(sizeof(T) <= 4 ? 4 : 8)>;

// The zeros are equal. So are all NaNs, which are the largest.
template <class T>
struct OrderKey : OnReals<T> {
  using Output = key_t<T>;

  Output flip;  // All ones for a descending order.

  static OrderKey sorting(bool descending) { return {{}, descending ? largest<Output> : 0}; }

  NDFUSE_FN Output operator()(lane_t<T> x) const {
    constexpr Output sign = Output{1} << (8 * sizeof(Output) - 1);
    if constexpr (Floating<T>) {
      const auto bits = std::bit_cast<Output>(convert<compute_t<T>>(x));
      const Output size = bits & ~sign;
      // Masks, since a compiler may turn a choice into a branch and then not vectorise.
      const Output negative = 0 - (bits >> (8 * sizeof(Output) - 1));
      const Output infinite = std::bit_cast<Output>(compute_t<T>{infinity<compute_t<T>>});
      const Output is_nan = 0 - ((infinite - size) >> (8 * sizeof(Output) - 1));
      return ((sign + ((size ^ negative) - negative)) | is_nan) ^ flip;
    } else {
      return (static_cast<Output>(x) + (std::is_signed_v<T> ? sign : 0)) ^ flip;
    }
  }
};

// How many of the sorted keys are below `key`, or no larger than it.
template <class Key>
NDFUSE_FN index_t count_below(const Key* sorted, index_t count, Key key, bool or_equal) {
  index_t below = 0;
  while (count > 0) {
    const index_t half = count / 2;
    const Key probe = sorted[below + half];
    below += probe < key || (or_equal && probe == key) ? count - half : 0;
    count = half;
  }
  return below;
}

template <class Key>
struct Search {
  using Output = index_t;

  const Key* sorted;
  index_t count;

  NDFUSE_FN index_t operator()(Key key, lane_t<bool> or_equal) const {
    return count_below(sorted, count, key, or_equal != 0);
  }
};

// Keeps the k smallest keys of one chunk of one row, in order, and their positions. Of equal keys
// the earliest wins. The last chunk takes what is left over, so each has at least k.
template <class Key>
struct SelectSmallest {
  const Key* keys;
  const index_t* positions;  // Null for 0, 1, 2, ...
  Key* best_keys;
  index_t* best_positions;
  index_t length;
  index_t chunks;
  index_t k;

  NDFUSE_FN void operator()(index_t item) const {
    const index_t row_start = item / chunks * length;
    const index_t begin = item % chunks * (length / chunks);
    const index_t end = item % chunks == chunks - 1 ? length : begin + length / chunks;
    const Heap heap{best_keys + item * k, best_positions + item * k};
    const auto candidate = [&](index_t column) {
      return Entry{keys[row_start + column],
                   positions == nullptr ? column : positions[row_start + column]};
    };
    for (index_t slot = k - 1; slot >= 0; --slot) {
      heap.sink(candidate(begin + slot), slot, k);
    }
    // Candidates with equal keys arrive in the order of their positions.
    Key worst = heap.keys[0];
    for (index_t column = begin + k; column < end; ++column) {
      if (keys[row_start + column] < worst) {
        heap.sink(candidate(column), 0, k);
        worst = heap.keys[0];
      }
    }
    for (index_t size = k - 1; size > 0; --size) {
      const Entry last = heap.get(size);
      heap.set(size, heap.get(0));
      heap.sink(last, 0, size);
    }
  }

 private:
  struct Entry {
    Key key;
    index_t position;

    NDFUSE_FN bool operator<(const Entry& other) const {
      return key < other.key || (key == other.key && position < other.position);
    }
  };

  // The largest entry is first.
  struct Heap {
    Key* keys;
    index_t* positions;

    [[nodiscard]] NDFUSE_FN Entry get(index_t slot) const { return {keys[slot], positions[slot]}; }

    NDFUSE_FN void set(index_t slot, Entry entry) const {
      keys[slot] = entry.key;
      positions[slot] = entry.position;
    }

    NDFUSE_FN void sink(Entry entry, index_t slot, index_t size) const {
      for (index_t child = 2 * slot + 1; child < size; slot = child, child = 2 * slot + 1) {
        child += index_t{child + 1 < size && get(child) < get(child + 1)};
        if (!(entry < get(child))) {
          break;
        }
        set(slot, get(child));
      }
      set(slot, entry);
    }
  };
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
