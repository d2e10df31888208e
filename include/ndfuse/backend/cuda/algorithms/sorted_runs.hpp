// The kernels that add up the entries of a scatter, once they are sorted into a run for each
// target.
#pragma once

#include <ndfuse/backend/cuda/algorithms/scatter.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// A run of more entries than this gets a block to fetch its values.
inline constexpr int longest_short_run = 256;

template <class T>
struct SortedRuns {
  using Wide = compute_t<T>;

  lane_t<T>* array;
  const lane_t<T>* values;
  Entries entries;
  IndexLoops columns;
  const unsigned* keys;
  const unsigned* labels;

  __device__ bool has_key(index_t slot, unsigned key) const {
    return slot >= 0 && slot < entries.loops.size && keys[slot] == key;
  }

  // Turns entries into the offsets of their values.
  template <std::size_t Count>
  __device__ void find_values(index_t (&rows)[Count]) const {
    if (entries.loops.rank <= 1) {
      NDFUSE_DEVICE_UNROLL
      for (index_t& row : rows) {
        row *= entries.loops.loops[0].stride.value;
      }
    } else {
      NDFUSE_DEVICE_UNROLL
      for (index_t& row : rows) {
        row = entries.loops[row].value;
      }
    }
  }

  __device__ static lane_t<Wide> add(lane_t<Wide> sum, lane_t<T> value) {
    return math::Add<Wide>{}(sum, math::convert<Wide>(value));
  }
};

// The slots from `begin` up to `end`.
struct alignas(8) Run {
  unsigned begin;
  unsigned end;
};

// Records where the run of each key begins and ends. The runs must start out empty, and stay so for
// the keys that do not appear.
template <class Key>
struct FindRuns {
  const Key* keys;
  index_t count;
  Run* runs;

  __device__ void operator()(index_t slot) const {
    const Key key = keys[slot];
    if (slot == 0 || keys[slot - 1] != key) {
      runs[key].begin = static_cast<unsigned>(slot);
    }
    if (slot == count - 1 || keys[slot + 1] != key) {
      runs[key].end = static_cast<unsigned>(slot + 1);
    }
  }
};

// Each thread adds a few columns of one run. If there are few possible keys, threads are launched
// for each key. Otherwise they are launched for each sorted entry, and only those at the start of a
// run do any work.
template <class T, int Width>
struct AddShortRuns {
  static constexpr int depth = Width == 1 ? 8 : 4;

  SortedRuns<T> runs;
  const Run* run_of_key;  // Null if the threads are for slots.
  index_t groups;         // Group g has the columns g, g + groups, and so on.
  bool columns_are_inner;
  index_t inner_count;
  Divider by_inner_count;

  __device__ void operator()(index_t item) const {
    const index_t outer = by_inner_count.divide(item);
    const index_t inner = item - outer * inner_count;
    const Run run = run_of(columns_are_inner ? outer : inner);
    if (run.end != run.begin && run.end - run.begin <= longest_short_run) {
      add_run(runs.labels + run.begin, static_cast<int>(run.end - run.begin),
              columns_are_inner ? inner : outer);
    }
  }

 private:
  __device__ Run run_of(index_t number) const {
    if (run_of_key != nullptr) {
      return run_of_key[number];
    }
    const unsigned key = runs.keys[number];
    const bool repeats = runs.has_key(number + 1, key);
    if (runs.has_key(number - 1, key)) {
      return {};
    }
    const index_t reach = smaller<index_t>(runs.entries.loops.size - number, longest_short_run + 1);
    const index_t length = repeats ? math::count_below(runs.keys + number, reach, key, true) : 1;
    return {static_cast<unsigned>(number), static_cast<unsigned>(number + length)};
  }

  __device__ void add_run(const unsigned* labels, int length, index_t group) const {
    // A column beyond the last is read as the first, and not written.
    lane_t<T>* const target = runs.array + runs.entries.offset(labels[0]);
    lane_t<T>* elements[to_size(Width)];
    const lane_t<T>* values[to_size(Width)];
    lane_t<compute_t<T>> sums[to_size(Width)];
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Width; ++index) {
      const index_t column = group + index * groups;
      const Offsets offsets = runs.columns[column < runs.columns.size ? column : group];
      elements[index] = target + offsets.array;
      values[index] = runs.values + offsets.value;
      sums[index] = math::convert<compute_t<T>>(*elements[index]);
    }
    for (int first = 0; first < length; first += depth) {
      index_t rows[to_size(depth)];
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < depth; ++step) {
        rows[step] = labels[smaller(first + step, length - 1)];
      }
      runs.find_values(rows);
      lane_t<T> held[to_size(depth)][to_size(Width)];
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < depth; ++step) {
        NDFUSE_DEVICE_UNROLL
        for (int index = 0; index < Width; ++index) {
          held[step][index] = values[index][rows[step]];
        }
      }
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < depth; ++step) {
        NDFUSE_DEVICE_UNROLL
        for (int index = 0; index < Width; ++index) {
          if (first + step < length) {
            sums[index] = runs.add(sums[index], held[step][index]);
          }
        }
      }
    }
    NDFUSE_DEVICE_UNROLL
    for (int index = 0; index < Width; ++index) {
      if (group + index * groups < runs.columns.size) {
        *elements[index] = math::convert<T>(sums[index]);
      }
    }
  }
};

// A block is launched for each slot whose number is a multiple of longest_short_run, and every long
// run contains such a slot. The block for the run's first such slot adds up the run, for up to 16
// columns. All its threads fetch the next values, while one thread for each column adds the present
// ones in order.
template <class T>
struct AddLongRuns {
  static constexpr int depth = 8;
  static constexpr int most_column_bits = 4;

  using Shared = lane_t<T>[depth * block_threads];

  SortedRuns<T> runs;
  int column_bits;
  index_t strips;  // Of 2^column_bits columns.
  Divider by_strips;

  __device__ void operator()(index_t block, Shared& staged) const {
    const index_t probe_number = by_strips.divide(block);
    const index_t probe = probe_number * longest_short_run;
    const unsigned key = runs.keys[probe];
    const bool is_first = !runs.has_key(probe - longest_short_run, key);
    const bool reaches_back = runs.has_key(probe - longest_short_run / 2, key);
    const bool reaches_on = runs.has_key(probe + longest_short_run / 2, key);
    if (!is_first || !(reaches_back || reaches_on)) {
      return;
    }
    const index_t from = larger<index_t>(probe - longest_short_run, 0);
    const index_t head = from + math::count_below(runs.keys + from, probe - from, key, false);
    if (runs.has_key(head + longest_short_run, key)) {
      const index_t length =
          math::count_below(runs.keys + head, runs.entries.loops.size - head, key, true);
      add_run(runs.labels + head, length, (block - probe_number * strips) << column_bits, staged);
    }
  }

 private:
  __device__ void add_run(const unsigned* labels, index_t length, index_t first_column,
                          Shared& staged) const {
    const int rows_per_step = block_threads >> column_bits;
    const index_t column = first_column + (thread_number() & ((1 << column_bits) - 1));
    const Offsets offsets = runs.columns[smaller(column, runs.columns.size - 1)];
    const bool adds = thread_number() >> column_bits == 0 && column < runs.columns.size;
    lane_t<T>& element = runs.array[runs.entries.offset(labels[0]) + offsets.array];
    auto sum = math::convert<compute_t<T>>(adds ? element : lane_t<T>{});

    // The loads are pipelined: labels are fetched two rounds before they are needed, and the values
    // that they name one round before.
    const int round = depth * rows_per_step;
    index_t next_labels[depth];
    lane_t<T> next_values[depth];
    const auto fetch_labels = [&](index_t first) {
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < depth; ++step) {
        const index_t row = first + (step * rows_per_step + (thread_number() >> column_bits));
        next_labels[step] = labels[smaller(row, length - 1)];
      }
    };
    const auto fetch_values = [&] {
      runs.find_values(next_labels);
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < depth; ++step) {
        next_values[step] = runs.values[next_labels[step] + offsets.value];
      }
    };
    fetch_labels(0);
    fetch_values();
    fetch_labels(round);
    for (index_t first = 0; first < length; first += round) {
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < depth; ++step) {
        staged[step * block_threads + thread_number()] = next_values[step];
      }
      __syncthreads();
      fetch_values();
      fetch_labels(first + index_t{2} * round);
      if (adds) {
        sum = add_staged(sum, static_cast<int>(smaller<index_t>(length - first, round)), staged);
      }
      __syncthreads();
    }
    if (adds) {
      element = math::convert<T>(sum);
    }
  }

  template <class Sum>
  __device__ Sum add_staged(Sum sum, int rows, const Shared& staged) const {
    constexpr int together = 16;
    const auto value = [&](int row) { return staged[(row << column_bits) + thread_number()]; };
    int row = 0;
    for (; row + together <= rows; row += together) {
      lane_t<T> held[together];
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < together; ++step) {
        held[step] = value(row + step);
      }
      NDFUSE_DEVICE_UNROLL
      for (const lane_t<T>& element : held) {
        sum = runs.add(sum, element);
      }
    }
    for (; row < rows; ++row) {
      sum = runs.add(sum, value(row));
    }
    return sum;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
