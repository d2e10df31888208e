// Prefix sums and products along rows, in one pass. The bits of a result depend on nothing but the
// elements of its row.
//
// In most parallel scans, rounding can make the prefix sums of numbers that are not negative
// decrease. Here every level adds exactly the total on which the stretch before it ends:
//
//   result = earlier tiles + (earlier warps + (earlier lanes + own elements))
//
// Rounding is monotonic, so such a sum never decreases, and adding a zero never changes it.
#pragma once

#include <ndfuse/backend/cuda/algorithms/look_back.hpp>
#include <ndfuse/backend/cuda/algorithms/running_total.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// A tile is a part of a long row, or some whole short ones. A group of threads takes each row of
// it, and each thread some consecutive elements. They pass through shared memory, so that global
// memory is read in order whatever the length of a row.
template <class Op, class From, class To>
struct ScanRows {
  using Total = RunningTotal<Op>;
  using Value = typename Total::Value;

  static constexpr int resident_blocks = sizeof(Total) == 4 ? 8 : 4;
  static constexpr int steps = sizeof(Value) <= 8 ? 16 : 8;
  static constexpr int tile = block_threads * steps;

  ScanTask<From, To> task;
  int group_bits;
  int per_thread;
  index_t tiles_per_row;
  Divider by_tiles_per_row;
  Published<Total>* published;  // For each tile of rows that have several.
  unsigned long long* tiles_taken;

  struct Shared {
    Value values[to_size(tile + tile / warp_size)];
    Total warp_totals[block_warps];
    Total earlier_tiles[look_back_levels];
    index_t number;
  };

  __device__ void operator()(index_t number, Shared& shared) const {
    if (tiles_per_row > 1) {
      if (thread_number() == 0) {
        shared.number = static_cast<index_t>(atomicAdd(tiles_taken, 1ULL));
      }
      __syncthreads();
      number = shared.number;
    }
    const index_t rows_before = by_tiles_per_row.divide(number);
    const index_t in_row = number - rows_before * tiles_per_row;
    const index_t first_row = rows_before * (block_threads >> group_bits);
    const index_t rows = smaller<index_t>(task.outer - first_row, block_threads >> group_bits);
    const auto count = static_cast<int>(smaller<index_t>(rows * task.length - in_row * tile, tile));
    const index_t first = first_row * task.length + in_row * tile;
    if (count == tile) {
      scan_tile<true>(first, count, number, in_row, shared);
    } else {
      scan_tile<false>(first, count, number, in_row, shared);
    }
  }

 private:
  static constexpr int lane_levels = 5;
  static constexpr int levels = lane_levels + 1 + look_back_levels;

  // Leaves a gap after every 32 elements, so that a warp's accesses go to different banks of shared
  // memory.
  __device__ static int spread(int index) { return index + (index >> 5); }

  template <bool IsFull>
  __device__ void scan_tile(index_t first, int count, index_t number, index_t in_row,
                            Shared& shared) const {
    Value* const striped = shared.values + spread(thread_number());
    const auto in_tile = [&](int step) {
      return IsFull || step * block_threads < count - thread_number();
    };
    const From* const elements = task.elements + first + thread_number();
    From held[to_size(steps)] = {};
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (in_tile(step)) {
        held[step] = elements[index_t{step} * block_threads];
      }
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      striped[spread(step * block_threads)] = math::convert<typename Op::Input>(held[step]);
    }
    __syncthreads();
    scan_in_shared<IsFull>(count, number, in_row, shared);
    __syncthreads();
    To* const totals = task.totals + first + thread_number();
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (in_tile(step)) {
        totals[index_t{step} * block_threads] =
            stored_as<To>(striped[spread(step * block_threads)]);
      }
    }
  }

  template <bool IsFull>
  __device__ void scan_in_shared(int count, index_t number, index_t in_row, Shared& shared) const {
    const auto span = static_cast<int>(smaller<index_t>(task.length, tile));
    const int column = (thread_number() & ((1 << group_bits) - 1)) * per_thread;
    const int start = (thread_number() >> group_bits) * span + column;
    const int own = smaller(smaller(per_thread, span - column), count - start);
    const auto for_each_own = [&](auto visit) {
      if constexpr (IsFull) {
        NDFUSE_DEVICE_UNROLL
        for (int step = 0; step < steps; ++step) {
          visit(shared.values[spread(start) + step]);
        }
      } else {
        for (int index = start; index < start + own; ++index) {
          visit(shared.values[spread(index)]);
        }
      }
    };

    Total total = Total::none();
    for_each_own([&](const Value& value) { total = total + Total::of(value); });
    Total earlier[levels];
    find_earlier(total, number, in_row, earlier, shared);

    total = Total::none();
    if constexpr (!Total::keeps_order) {
      NDFUSE_DEVICE_UNROLL
      for (const Total& stretch : earlier) {
        total = stretch + total;
      }
    }
    for_each_own([&](Value& value) {
      total = total + Total::of(value);
      Total result = total;
      if constexpr (Total::keeps_order) {
        NDFUSE_DEVICE_UNROLL
        for (const Total& stretch : earlier) {
          result = stretch + result;
        }
      }
      value = result.value();
    });
  }

  // Given this thread's total, fills `earlier` with the totals of the stretches of its row that
  // come before its elements, the nearest first.
  __device__ void find_earlier(Total total, index_t number, index_t in_row,
                               Total (&earlier)[levels], Shared& shared) const {
    NDFUSE_DEVICE_UNROLL
    for (Total& stretch : earlier) {
      stretch = Total::none();
    }
    // Sklansky's scan: the upper half of each 2, 4, ... 32 lanes adds the total of the lower half.
    total = total.settled();
    NDFUSE_DEVICE_UNROLL
    for (int level = 0; level < lane_levels; ++level) {
      if (const int half = 1 << level; level < group_bits) {
        const Total lower = shuffle(total, (lane_number() & ~half) | (half - 1));
        if ((lane_number() & half) != 0) {
          earlier[level] = lower;
        }
        total = earlier[level] + total;
      }
    }
    if (group_bits <= lane_levels) {
      return;
    }
    if (lane_number() == warp_size - 1) {
      shared.warp_totals[warp_number()] = total.settled();
    }
    __syncthreads();
    const int first_warp = (thread_number() >> group_bits << group_bits) / warp_size;
    Total through = Total::none();
    NDFUSE_DEVICE_UNROLL
    for (int warp = 0; warp < block_warps; ++warp) {
      if (warp == warp_number()) {
        earlier[lane_levels] = through;
      }
      if (warp >= first_warp) {
        through = through + shared.warp_totals[warp];
      }
    }
    if (tiles_per_row > 1) {
      look_back(published + (number - in_row), in_row, through.settled(), shared.earlier_tiles);
      NDFUSE_DEVICE_UNROLL
      for (int level = 0; level < look_back_levels; ++level) {
        earlier[lane_levels + 1 + level] = shared.earlier_tiles[level];
      }
    }
  }
};

template <class Op, class From, class To>
void scan_rows(const ScanTask<From, To>& task, const Cuda& place) {
  using Scan = ScanRows<Op, From, To>;
  using Record = Published<typename Scan::Total>;
  const index_t span = smaller<index_t>(task.length, Scan::tile);
  const int group_bits = bits_for(divide_up(span, Scan::steps));
  const auto per_thread = static_cast<int>(divide_up(span, index_t{1} << group_bits));
  const index_t tiles_per_row = divide_up(task.length, Scan::tile);
  const index_t tiles = divide_up(task.outer, block_threads >> group_bits) * tiles_per_row;
  const index_t words = tiles_per_row > 1 ? 1 + tiles * index_t{Record::count} : 0;
  const Scratch<unsigned long long> memory(words, place);
  Record* published = nullptr;
  if (words != 0) {
    clear(memory.data(), words, place);
    published = reinterpret_cast<Record*>(memory.data() + 1);
  }
  launch_blocks(tiles,
                Scan{task, group_bits, per_thread, tiles_per_row, Divider(tiles_per_row), published,
                     memory.data()},
                place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
