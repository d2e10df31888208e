// Sorts up to 16 batches of unsigned keys in registers, with no branch to mispredict.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include <ndfuse/backend/cpu/simd/partial_batches.hpp>
#include <ndfuse/backend/cpu/simd/shuffles.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Batcher's bitonic network. It numbers the keys down the rows first, so that most steps compare
// whole batches and need no shuffle. Four batches of four lanes are numbered
//
//   0  4   8  12
//   1  5   9  13
//   2  6  10  14
//   3  7  11  15
//
// and are transposed once they are sorted.
template <class Key, std::size_t Rows>
class SortingNetwork {
 public:
  // There are more keys than half of the rows hold. The others are padded with the largest key.
  NDFUSE_NOINLINE NDFUSE_FLATTEN static void sort(Key* keys, index_t count) {
    // Before AVX-512, x86 compares only signed integers. Flipping the top bit keeps their order.
    const V top(lowest<Signed>);
    auto* const memory = reinterpret_cast<Signed*>(keys);
    V rows[Rows];
    NDFUSE_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      const index_t first = static_cast<index_t>(row) * lanes_of<Key>;
      rows[row] = top ^ (row < Rows / 2 ? V::load_unaligned(memory + first)
                                        : load_first(memory + first, count - first, V(-1)));
    }
    sort_runs<Rows * V::size>(rows);
    transpose(rows);
    NDFUSE_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      const index_t first = static_cast<index_t>(row) * lanes_of<Key>;
      if (row < Rows / 2) {
        (top ^ rows[row]).store_unaligned(memory + first);
      } else {
        store_first(memory + first, count - first, top ^ rows[row]);
      }
    }
  }

 private:
  using Signed = std::make_signed_t<Key>;
  using V = Batch<Signed>;

  // A shuffle pattern. Lane i takes lane i ^ Flip: of the second batch if i has the bit `Upper`,
  // and otherwise of the first.
  template <std::size_t Flip, std::size_t Upper>
  struct Exchange {
    static constexpr std::size_t source(std::size_t lane) {
      return (lane ^ Flip) + ((lane & Upper) != 0 ? V::size : 0);
    }
  };

  // Sorts each run of `Size` keys. Comparing the two sorted halves of a run from its middle outward
  // leaves the smaller keys in the first half, and makes each half bitonic.
  template <std::size_t Size>
  static void sort_runs(V (&rows)[Rows]) {
    if constexpr (Size > 1) {
      sort_runs<Size / 2>(rows);
      compare<Size - 1>(rows);
      sort_bitonic_runs<Size / 2>(rows);
    }
  }

  template <std::size_t Size>
  static void sort_bitonic_runs(V (&rows)[Rows]) {
    if constexpr (Size > 1) {
      compare<Size / 2>(rows);
      sort_bitonic_runs<Size / 2>(rows);
    }
  }

  // Puts each key i in order with key i ^ Bits.
  template <std::size_t Bits>
  static void compare(V (&rows)[Rows]) {
    constexpr std::size_t flip = Bits / Rows;
    NDFUSE_UNROLL
    for (std::size_t row = 0; row < Rows; ++row) {
      const std::size_t partner = row ^ (Bits % Rows);
      if (row <= partner) {
        compare_rows<flip>(rows[row], rows[partner]);
      }
    }
  }

  // The two rows may be the same one.
  template <std::size_t Flip>
  static void compare_rows(V& row, V& partner) {
    constexpr std::size_t upper = std::bit_floor(Flip);
    const V other = Flip == 0 ? partner : shuffle_lanes<Exchange<Flip, 0>>(partner, partner);
    const V low = min(row, other);
    const V high = max(row, other);
    partner = Flip == 0 ? high : shuffle_lanes<Exchange<Flip, upper>>(low, high);
    row = Flip == 0 ? low : shuffle_lanes<Exchange<0, upper>>(low, high);
  }

  static void transpose(V (&rows)[Rows]) {
    constexpr int rounds = std::countr_zero(Rows);
    NDFUSE_UNROLL
    for (int round = 0; round < rounds; ++round) {
      V zipped[Rows];
      NDFUSE_UNROLL
      for (std::size_t row = 0; 2 * row + 1 < Rows; ++row) {
        const V& later = rows[row + Rows / 2];
        zipped[2 * row] = shuffle_lanes<Interleaved<V::size, 2, 0>>(rows[row], later);
        zipped[2 * row + 1] = shuffle_lanes<Interleaved<V::size, 2, 1>>(rows[row], later);
      }
      NDFUSE_UNROLL
      for (std::size_t row = 0; row < Rows; ++row) {
        rows[row] = zipped[row];
      }
    }
  }
};

template <class Key>
inline constexpr index_t most_keys_in_network = 16 * lanes_of<Key>;

template <class Key, std::size_t Rows = 1>
void sort_in_smallest_network(Key* keys, index_t count) {
  constexpr index_t capacity = index_t{Rows} * lanes_of<Key>;
  if constexpr (capacity < most_keys_in_network<Key>) {
    if (count > capacity) {
      sort_in_smallest_network<Key, 2 * Rows>(keys, count);
      return;
    }
  }
  SortingNetwork<Key, Rows>::sort(keys, count);
}

// An insertion sort with no branch on the keys.
template <class Key>
void sort_by_exchanges(Key* keys, index_t count) {
  for (index_t end = 1; end < count; ++end) {
    Key carried = keys[end];
    for (index_t index = 0; index < end; ++index) {
      const Key key = keys[index];
      keys[index] = smaller(key, carried);
      carried = larger(key, carried);
    }
    keys[end] = carried;
  }
}

// A handful of keys would spend longer in the steps of one batch than in exchanges.
template <class Key>
void sort_few_keys(Key* keys, index_t count) {
  if constexpr (math::Simd<Batch<Key>>) {
    if (count > 6) {
      sort_in_smallest_network(keys, count);
      return;
    }
  } else if (count > 16) {
    std::sort(keys, keys + count);
    return;
  }
  sort_by_exchanges(keys, count);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
