// The kernels: one that stores a map, one that scans a reduction, and one that merges its chunks.
#pragma once

#include <ndfuse/cuda/evaluators.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// A tree holds a copy of a reduction for each use, so its code grows exponentially with its depth.
// Past this many, every reduction gets a pass of its own, whose kernel the copies share.
inline constexpr int most_fused_reductions = 8;

template <class Tree>
inline constexpr bool fuses = Tree::traits.reductions <= most_fused_reductions;

template <class Tree>
inline constexpr std::size_t memo_count = fuses<Tree> ? larger(Tree::traits.reductions, 1) : 1;

// With two of the largest blocks on a multiprocessor, one can load its row while the other folds.
// That leaves 64 registers a thread, in which doubles or several operands would spill.
template <class Tree, class Walk>
inline constexpr int blocks_together = Walk::resident_steps > 0 && Tree::traits.widest <= 4 &&
                                               Tree::traits.entries == Tree::traits.reductions + 1
                                           ? 2
                                           : 1;

template <class Tree, class Walk>
__global__ void __launch_bounds__(most_threads, (blocks_together<Tree, Walk>))
    map_kernel(const __grid_constant__ KernelArguments<Tree::traits.entries> arguments) {
  const Walk walk(arguments.geometry);
  Memo memos[memo_count<Tree>] = {};
  Context<Walk> context{walk, arguments.entries, memos};
  const typename Tree::template On<Walk, fuses<Tree>> tree(context);
  const Cursor<typename decltype(tree)::T> destination(walk, arguments.destination);
  walk.for_each_step([&](int step) { walk.store(destination, step, tree.at(walk, step)); });
}

template <class T>
__device__ T& partial(const Partials& partials, index_t rows, int state, index_t chunk,
                      index_t row) {
  return reinterpret_cast<T*>(partials.data)[(state * partials.chunks + chunk) * rows + row];
}

// Stores the state of one chunk of a row or, if that is all of the row, its results.
template <class Reducer, class T, int States>
__device__ void store_state(const Common& common, const Partials& partials, const Reducer& reducer,
                            const math::Values<T, States>& state, index_t chunk, index_t row) {
  const Geometry& geometry = common.geometry;
  if (partials.chunks > 1) {
    NDFUSE_UNROLL
    for (int index = 0; index < States; ++index) {
      partial<T>(partials, geometry.rows, index, chunk, row) = state[index];
    }
    return;
  }
  const Entry& destination = common.destination;
  const auto results = reducer.finish(state, geometry.columns);
  const index_t offset = geometry.offset(destination, geometry.column_loops, geometry.rank, row);
  NDFUSE_UNROLL
  for (int index = 0; index < Reducer::results; ++index) {
    reinterpret_cast<T*>(destination.data)[offset + index * destination.plane] = results[index];
  }
}

// The first entry is the reduction's own.
template <class Reducer, class Input, class Walk>
__global__ void __launch_bounds__(most_threads, 1)
    reduce_kernel(const __grid_constant__ KernelArguments<1 + Input::traits.entries> arguments) {
  const Walk walk(arguments.geometry);
  Memo memos[memo_count<Input>] = {};
  Context<Walk> context{walk, arguments.entries + 1, memos};
  const Held held(typename Input::template On<Walk, fuses<Input>>(context), walk);
  const auto reducer = arguments.entries[0].template parameter<Reducer>();
  const auto state = scan_row(reducer, held, walk);
  if (walk.leads()) {
    store_state(arguments, arguments.partials, reducer, state, walk.chunk(), walk.row());
  }
}

inline constexpr int merge_fan_in = 8;

// A thread merges a few neighbouring chunks of one row, pairwise. No atomics are used, so a result
// is the same on every run.
template <class Reducer>
__global__ void __launch_bounds__(most_threads, 1)
    merge_kernel(const __grid_constant__ MergeArguments arguments) {
  using T = lane_t<typename Reducer::Input>;
  const Geometry& geometry = arguments.geometry;
  const Partials& from = arguments.partials;
  const index_t thread = (geometry.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
  const index_t merged = thread / geometry.rows;
  const index_t row = thread % geometry.rows;
  if (merged >= arguments.merged.chunks) {
    return;
  }
  const index_t first = merged * merge_fan_in;
  const auto count = [&](int chunk, int chunks) {
    return smaller(chunks * from.chunk_size, geometry.columns - (first + chunk) * from.chunk_size);
  };
  math::Values<T, Reducer::states> states[merge_fan_in];
  NDFUSE_UNROLL
  for (int chunk = 0; chunk < merge_fan_in; ++chunk) {
    const index_t source = smaller(first + chunk, from.chunks - 1);
    states[chunk] = generate<Reducer::states>(
        [&](int state) { return partial<T>(from, geometry.rows, state, source, row); });
  }
  const auto reducer = arguments.reduction.parameter<Reducer>();
  NDFUSE_UNROLL
  for (int span = 1; span < merge_fan_in; span *= 2) {
    NDFUSE_UNROLL
    for (int chunk = 0; chunk < merge_fan_in; chunk += 2 * span) {
      if (first + chunk + span < from.chunks) {
        states[chunk] = reducer.merge(states[chunk], count(chunk, span), states[chunk + span],
                                      count(chunk + span, span));
      }
    }
  }
  store_state(arguments, arguments.merged, reducer, states[0], merged, row);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
