// Cuts long rows into parts, and has the loops with which one block streams through a part.
#pragma once

#include <ndfuse/backend/cuda/algorithms/block.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// A thread issues this many loads before it uses the first.
inline constexpr int loads_in_flight = 8;
inline constexpr int stream_tile = block_threads * loads_in_flight;

struct Part {
  index_t row;
  index_t number;  // Within its row.
  index_t begin;
  index_t end;
};

struct Parts {
  index_t per_row;
  index_t part_length;
  index_t row_length;

  // Cuts a row into about `wanted` parts. Each but the last is a whole number of tiles.
  static Parts of(index_t length, index_t wanted, index_t tile) {
    const index_t part_length = round_up(divide_up(length, larger<index_t>(wanted, 1)), tile);
    return {divide_up(length, part_length), part_length, length};
  }

  // Cuts the rows into enough parts to keep the device busy. Their number depends on the device, so
  // this is only for work whose result does not depend on it.
  static Parts to_fill(const Cuda& place, index_t rows, index_t length) {
    const cuda_runtime::DeviceScope scope(place.device);
    const index_t blocks =
        index_t{6} * cuda_runtime::device_attribute(cudaDevAttrMultiProcessorCount, place.device);
    return of(length, smaller(blocks / rows, length / (index_t{2} * stream_tile)), stream_tile);
  }

  [[nodiscard]] __device__ Part operator[](index_t block) const {
    const index_t row = per_row == 1 ? block : block / per_row;
    const index_t number = block - row * per_row;
    return {row, number, number * part_length, smaller((number + 1) * part_length, row_length)};
  }
};

// The block calls visit(column, element) for each element of a part, in any order.
template <class T, class Visit>
__device__ void visit_part(const T* row, const Part& part, Visit visit) {
  index_t first = part.begin + thread_number();
  for (; first + (stream_tile - block_threads) < part.end; first += stream_tile) {
    T held[loads_in_flight];
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight; ++step) {
      held[step] = row[first + index_t{step} * block_threads];
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight; ++step) {
      visit(first + index_t{step} * block_threads, held[step]);
    }
  }
  if (first < part.end) {
    const auto left = static_cast<int>(part.end - first);
    T held[loads_in_flight - 1] = {};
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight - 1; ++step) {
      if (step * block_threads < left) {
        held[step] = row[first + index_t{step} * block_threads];
      }
    }
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight - 1; ++step) {
      if (step * block_threads < left) {
        visit(first + index_t{step} * block_threads, held[step]);
      }
    }
  }
}

// Counts the elements of each of two kinds. The tally of a single element says which kind it is, if
// either.
struct Tally {
  unsigned first;
  unsigned second;

  friend __device__ Tally operator+(Tally a, Tally b) {
    return {a.first + b.first, a.second + b.second};
  }

  [[nodiscard]] __device__ bool any() const { return (first | second) != 0; }
};

// The block calls place(is_first_kind, rank, column, element) for each element of a part to which
// `classify` gives a kind. The rank is the number of earlier elements of that kind, counting the
// `before` that precede the part.
template <class T, class Classify, class Place>
__device__ void place_in_order(const T* row, const Part& part, Tally before, Classify classify,
                               Place place, Tally (&warp_totals)[block_warps]) {
  // Each warp takes consecutive elements, so that its steps and lanes are in order.
  const int offset = warp_number() * warp_size * loads_in_flight + lane_number();
  const unsigned earlier_lanes = (1U << lane_number()) - 1;
  for (index_t tile = part.begin; tile < part.end; tile += stream_tile) {
    const int left = static_cast<int>(smaller<index_t>(part.end - tile, stream_tile)) - offset;
    T held[loads_in_flight] = {};
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight; ++step) {
      if (step * warp_size < left) {
        held[step] = row[tile + offset + index_t{step} * warp_size];
      }
    }
    Tally kinds[loads_in_flight];
    Tally own{};
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight; ++step) {
      kinds[step] = step * warp_size < left ? classify(held[step]) : Tally{};
      own = own + kinds[step];
    }
    if (__syncthreads_or(own.any()) == 0) {
      continue;
    }
    const BlockSum<Tally> sum = block_sum(own, warp_totals);
    Tally next = before + shuffle(sum.earlier, 0);
    before = before + sum.total;
    if (__any_sync(whole_warp, own.any()) == 0) {
      continue;
    }
    const auto count = [](unsigned lanes) { return static_cast<unsigned>(__popc(lanes)); };
    NDFUSE_DEVICE_UNROLL
    for (int step = 0; step < loads_in_flight; ++step) {
      const bool is_first = kinds[step].first != 0;
      const unsigned firsts = __ballot_sync(whole_warp, is_first);
      const unsigned seconds = __ballot_sync(whole_warp, kinds[step].second != 0);
      if (kinds[step].any()) {
        const unsigned rank = is_first ? next.first + count(firsts & earlier_lanes)
                                       : next.second + count(seconds & earlier_lanes);
        place(is_first, rank, tile + offset + index_t{step} * warp_size, held[step]);
      }
      next = next + Tally{count(firsts), count(seconds)};
    }
  }
}

// The block's sum of what the first `count` parts of a row have found.
template <class T>
__device__ T sum_of_parts(const T* found, index_t count, T (&warp_totals)[block_warps]) {
  T own{};
  for (index_t part = thread_number(); part < count; part += block_threads) {
    own = own + found[part];
  }
  return block_sum(own, warp_totals).total;
}

// Sorts and selections count a row's elements in 32 bits.
inline void require_countable(index_t length) {
  if (length > index_t{largest<unsigned>}) {
    fail<ShapeError>("cuda: an axis of ", length, " elements is too long to put in order; the ",
                     "limit is ", largest<unsigned>);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
