// Sorts rows of up to 4,096 elements within a block, by Batcher's bitonic network.
//
// Rows are padded to a power of two, and a tile holds as many as fit, so one kernel serves every
// length. An entry is a key and then its column. No two are equal, which makes the sort stable.
//
// Merging runs of 2^m entries compares the slots that differ in bit m - 1, then in bit m - 2, and
// so on. A thread holds 16 slots that differ in four neighbouring bits, and so takes four of those
// steps in registers for each exchange through shared memory:
//
//   bits of a slot    11 10 9 8 7 6 5 4 3 2 1 0
//   a merge of 2^10         [ first ]
//                                   [second ]
//                                       [ third ]   of which two steps are left to take
#pragma once

#include <cstdint>

#include <ndfuse/backend/cuda/algorithms/block.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

inline constexpr int held_bits = 4;
inline constexpr int held_entries = 1 << held_bits;
inline constexpr int sort_tile = block_threads * held_entries;

// A gap after every 16 slots spreads a warp's accesses over the banks of shared memory.
[[nodiscard]] NDFUSE_FN constexpr int spread(int slot) { return slot + (slot >> held_bits); }

// The entries of a tile, in shared memory. A key of up to 4 bytes and its column are packed into
// one integer.
template <std::size_t KeyBytes>
struct SortTile {
  using Entry = unsigned_t<(KeyBytes <= 2 ? 4 : 8)>;
  static constexpr unsigned half = 4 * sizeof(Entry);

  Entry entries[spread(sort_tile)];

  __device__ static Entry entry(std::uint32_t key, int column) {
    return Entry{key} << half | static_cast<unsigned>(column);
  }

  __device__ static auto key(Entry entry) { return static_cast<std::uint32_t>(entry >> half); }
  __device__ static int column(Entry entry) { return static_cast<int>(entry & 0xFFFFU); }
  __device__ Entry get(int at) const { return entries[at]; }
  __device__ void set(int at, Entry entry) { entries[at] = entry; }
};

template <>
struct SortTile<8> {
  struct Entry {
    std::uint64_t key;
    int column;

    __device__ bool operator<(const Entry& other) const {
      return key == other.key ? column < other.column : key < other.key;
    }
  };

  std::uint64_t keys[spread(sort_tile)];
  std::uint16_t columns[spread(sort_tile)];

  __device__ static Entry entry(std::uint64_t key, int column) { return {key, column}; }
  __device__ static std::uint64_t key(Entry entry) { return entry.key; }
  __device__ static int column(Entry entry) { return entry.column; }
  __device__ Entry get(int at) const { return {keys[at], columns[at]}; }

  __device__ void set(int at, Entry entry) {
    keys[at] = entry.key;
    columns[at] = static_cast<std::uint16_t>(entry.column);
  }
};

template <class T>
struct TileSort {
  using Shared = SortTile<sizeof(T)>;
  using Entry = typename Shared::Entry;

  static constexpr int resident_blocks = sizeof(T) <= 4 ? 3 : 2;

  SortTask<T> task;
  int row_bits;  // A padded row has 2^row_bits slots.
  int rows_per_tile;

  __device__ void operator()(index_t block, Shared& tile) const {
    const index_t first_row = block * rows_per_tile;
    const auto rows =
        static_cast<int>(smaller<index_t>(task.rows.count - first_row, rows_per_tile));
    load(first_row, rows, tile);
    __syncthreads();
    sort(tile);
    __syncthreads();
    store(first_row, rows, tile);
  }

 private:
  __device__ int column_of(int slot) const { return slot & ((1 << row_bits) - 1); }

  __device__ void load(index_t first_row, int rows, Shared& tile) const {
    const T* const elements = task.rows.row(first_row);
    const auto length = static_cast<int>(task.rows.length);
    T held[held_entries] = {};
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < held_entries; ++step) {
      const int slot = step * block_threads + thread_number();
      if (slot >> row_bits < rows && column_of(slot) < length) {
        held[step] = elements[(slot >> row_bits) * length + column_of(slot)];
      }
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < held_entries; ++step) {
      const int slot = step * block_threads + thread_number();
      const auto key = column_of(slot) < length ? task.key_of(held[step]) : math::OrderKey<T>::last;
      tile.set(spread(slot), Shared::entry(key, column_of(slot)));
    }
  }

  __device__ void store(index_t first_row, int rows, const Shared& tile) const {
    for (int slot = thread_number(); slot < rows << row_bits; slot += block_threads) {
      if (column_of(slot) < task.keep) {
        const Entry entry = tile.get(spread(slot));
        task.write(first_row + (slot >> row_bits), column_of(slot), Shared::column(entry),
                   Shared::key(entry));
      }
    }
  }

  // The first of the 16 slots that this thread holds, when those differ in the four bits from `low`
  // up.
  __device__ static int first_slot(int low) {
    const int thread = thread_number();
    return (thread >> low << (low + held_bits)) | (thread & ((1 << low) - 1));
  }

  // Calls visit(index, place) for each slot that the thread holds. The loop is compiled once for
  // each value of `low`, so that the places are constant offsets from the first.
  template <int Low = 0, class Visit>
  __device__ static void for_each_held(int low, Visit visit) {
    if constexpr ((held_entries << Low) < sort_tile) {
      if (low != Low) {
        for_each_held<Low + 1>(low, visit);
        return;
      }
    }
    const int first = spread(first_slot(Low));
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < held_entries; ++index) {
      visit(index, first + spread(index << Low));
    }
  }

  // Orders each two held entries whose indices differ in `bit` alone.
  template <class Descends>
  __device__ static void compare(Entry (&held)[held_entries], int bit, Descends descends) {
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < held_entries; ++index) {
      if ((index >> bit & 1) == 0) {
        const Entry first = held[index];
        const Entry second = held[index | 1 << bit];
        const bool swaps = (second < first) != descends(index);
        held[index] = swaps ? second : first;
        held[index | 1 << bit] = swaps ? first : second;
      }
    }
  }

  __device__ void sort(Shared& tile) const {
    Entry held[held_entries];
    const auto read = [&](int index, int at) { held[index] = tile.get(at); };
    const auto write = [&](int index, int at) { tile.set(at, held[index]); };
    // Runs ascend and descend by turns, until a run is a whole row.
    const auto descends = [&](int slot, int merge) {
      return merge < row_bits && (slot >> merge & 1) != 0;
    };
    int held_low = 0;
    for_each_held(held_low, read);
    NDFUSE_DEVICE_UNROLL
    for (int merge = 1; merge < held_bits; ++merge) {
      if (merge <= row_bits) {
        NDFUSE_DEVICE_UNROLL
        for (int bit = merge - 1; bit >= 0; --bit) {
          compare(held, bit, [&](int index) { return descends(index, merge); });
        }
      }
    }
    for (int merge = held_bits; merge <= row_bits; ++merge) {
      for (int steps_left = merge; steps_left > 0; steps_left -= held_bits) {
        const int low = larger(steps_left - held_bits, 0);
        if (low != held_low) {
          for_each_held(held_low, write);
          __syncthreads();
          for_each_held(low, read);
          held_low = low;
        }
        const bool down = descends(first_slot(low), merge);
        NDFUSE_DEVICE_UNROLL
        for (int bit = held_bits - 1; bit >= 0; --bit) {
          if (bit < steps_left) {
            compare(held, bit, [down](int /*index*/) { return down; });
          }
        }
      }
    }
    for_each_held(held_low, write);
  }
};

template <class T>
void sort_in_tiles(const SortTask<T>& task, const Cuda& place) {
  const int row_bits = bits_for(task.rows.length);
  // Few rows are spread over more tiles than they need, so that more threads write the results.
  const index_t rows_per_tile =
      smaller<index_t>(divide_up(task.rows.count, 128), sort_tile >> row_bits);
  launch_blocks(divide_up(task.rows.count, rows_per_tile),
                TileSort<T>{task, row_bits, static_cast<int>(rows_per_tile)}, place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
