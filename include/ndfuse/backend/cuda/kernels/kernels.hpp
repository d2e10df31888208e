// The kernels: one that stores a map, one that reduces, and one that merges its chunks.
#pragma once

#include <ndfuse/backend/cuda/kernels/reduction_evaluators.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// A tree holds a copy of a reduction for each use, so its code grows exponentially with its depth.
// Past this many, every reduction gets a pass of its own, whose kernel the copies share.
inline constexpr int most_fused_reductions = 8;

template <class Tree, bool Fuses>
inline constexpr std::size_t memo_count = Fuses ? Tree::traits.reductions : 1;

// A kernel's launch bounds. They set how many registers the compiler allows itself, and so how many
// threads a multiprocessor runs at once.
//
// With `blocks` at 0 the compiler aims for few registers, which suits plain maps but makes larger
// kernels spill. At 1 it takes all that `threads` leaves: 64 for 1,024 threads, 80 for 768 and 128
// for 512. So a kernel that holds one row of one array, with at most a residual, a weight and a
// bias beside it, claims a larger block than it is ever given.
template <class Tree, class Walk, bool Fuses, bool Rescues = Tree::traits.rescues>
struct Bounds {
  static constexpr int threads = [] {
    constexpr Traits traits = Tree::traits;
    constexpr int operands = traits.entries - traits.reductions;
    if (!Walk::holds_row || traits.widest > 4 || traits.reductions != int{Fuses}) {
      return most_threads;
    }
    if (operands == 1) {
      return Rescues ? 768 : 1024;
    }
    return Fuses && Walk::has_packs && operands <= 4 ? 768 : most_threads;
  }();
  static constexpr int blocks = Walk::holds_row || (!Fuses && Tree::traits.reductions > 0) ? 1 : 0;
};

template <class Tree, class Walk, bool Fuses, class Bound = Bounds<Tree, Walk, Fuses>>
__global__ void __launch_bounds__(Bound::threads, Bound::blocks)
    map_kernel(const __grid_constant__ KernelArguments<Tree::traits.entries> arguments) {
  if constexpr (Fuses && Walk::holds_row) {
    Cluster::announce(arguments.geometry);
  }
  const Walk walk(arguments.geometry);
  Memo memos[memo_count<Tree, Fuses>];
  Context<Walk> context{walk, arguments.entries, memos};
  typename Tree::template On<Walk, Fuses> tree(context);
  const Cursor<typename decltype(tree)::T> destination(walk, arguments.destination);
  // A thread that holds a row has few registers left for weights and the like.
  constexpr int registers = Fuses && Tree::traits.row_nodes > 0 ? 16 : fetch_registers;
  fetch_steps<registers>(tree, walk, [&](int step) {
    if (walk.takes(step)) {
      walk.store(destination, step, tree.template at<Fuses>(walk, step));
    }
  });
}

// `After` is the function that the tree applies to the reduction, or void.
template <class After, class Reducer>
__device__ __forceinline__ void store_results(const Common& common, const Reducer& reducer,
                                              const state_of<Reducer>& state, index_t offset) {
  const Entry& destination = common.destination;
  const auto results =
      reducer.finish(state, common.geometry.columns * common.partials.rows_per_result);
  if constexpr (!std::is_void_v<After>) {
    if (common.partials.converts) {
      using Output = lane_t<typename After::Output>;
      reinterpret_cast<Output*>(destination.data)[offset] = Output(After{}(results[0]));
      return;
    }
  }
  auto* const elements = reinterpret_cast<lane_t<typename Reducer::Input>*>(destination.data);
  NDFUSE_DEVICE_UNROLL
  for (int index = 0; index < Reducer::results; ++index) {
    elements[offset + index * destination.cross_stride] = results[index];
  }
}

// The first entry is the reduction's own.
template <class Reducer, class Input, class After, class Walk, bool Fuses,
          class Bound = Bounds<Input, Walk, Fuses, Input::traits.rescues || Rescuing<Reducer>>>
__global__ void __launch_bounds__(Bound::threads, Bound::blocks)
    reduce_kernel(const __grid_constant__ KernelArguments<1 + Input::traits.entries> arguments) {
  const Geometry& geometry = arguments.geometry;
  if constexpr (Fuses && Walk::holds_row) {
    Cluster::announce(geometry);
  }
  const Walk walk(geometry);
  Memo memos[memo_count<Input, Fuses>];
  Context<Walk> context{walk, arguments.entries + 1, memos};
  const auto held = hold<Input, Fuses>(context);
  const auto reducer = arguments.entries[0].template parameter<Reducer>();
  const auto state =
      Fuses ? accumulate_row(reducer, held, walk) : accumulate_chunk(reducer, held, walk);
  if (!walk.leads()) {
    return;
  }
  if (auto* const states = reinterpret_cast<state_of<Reducer>*>(arguments.partials.states)) {
    states[walk.task_number()] = state;
  } else if (walk.chunk() == 0) {
    store_results<After>(arguments, reducer, state, walk.offset_of(arguments.destination, 0));
  }
}

struct MergeArguments : KernelArguments<1> {
  // Room for a Partial from each warp.
  static constexpr int shared_bytes = most_threads / warp_size * 64;

  Divider chunk_divider;
  index_t states_per_lane;
  int lane_bits;
};

// A group of threads merges the states of one result. Each lane takes a run of them, and the runs
// are merged pairwise.
template <class Reducer, class After>
__global__ void __launch_bounds__(most_threads)
    merge_kernel(const __grid_constant__ MergeArguments arguments) {
  static_assert(sizeof(Partial<Reducer>) * most_threads / warp_size <=
                MergeArguments::shared_bytes);
  const Geometry& geometry = arguments.geometry;
  const Partials& partials = arguments.partials;
  const index_t thread = (geometry.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
  const int lanes = 1 << arguments.lane_bits;
  const index_t lane = thread & (lanes - 1);
  const index_t result = thread >> arguments.lane_bits;
  const index_t count = result < partials.results ? partials.rows_per_result * geometry.chunks : 0;
  const auto* const states = reinterpret_cast<const state_of<Reducer>*>(partials.states);
  const auto load = [&](index_t number) {
    if (partials.rows_per_result == 1) {
      return Partial<Reducer>{states[result * geometry.chunks + number],
                              geometry.columns_in(number)};
    }
    const index_t row = arguments.chunk_divider.divide(number);
    const index_t chunk = number - row * geometry.chunks;
    return Partial<Reducer>{states[(row * partials.results + result) * geometry.chunks + chunk],
                            geometry.columns_in(chunk)};
  };

  const auto reducer = arguments.entries[0].parameter<Reducer>();
  const index_t first = lane * arguments.states_per_lane;
  const index_t end = smaller(first + arguments.states_per_lane, count);
  // A long run is taken in parts, which keeps every chain of roundings short.
  constexpr int longest_chain = 32;
  Partial<Reducer> total{};
  for (index_t start = first; start < end; start += longest_chain) {
    Partial<Reducer> part = load(start);
    for (index_t number = start + 1; number < smaller(start + longest_chain, end); ++number) {
      part = part.then(reducer, load(number));
    }
    total = start == first ? part : total.then(reducer, part);
  }
  total = merge_group(reducer, total, lanes);
  if (lane == 0 && count > 0) {
    store_results<After>(arguments, reducer, total.state,
                         geometry.row_offset(arguments.destination, result));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
