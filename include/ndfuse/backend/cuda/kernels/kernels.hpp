// The kernels of the expression engine. One stores a map, two reduce, and one merges the partial
// states that those two leave.
#pragma once

#include <ndfuse/backend/cuda/kernels/across_walk.hpp>
#include <ndfuse/backend/cuda/kernels/scaled_dot.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Tree, bool Fuses>
inline constexpr std::size_t memo_count = Fuses ? Tree::traits.reductions : 1;

// A kernel's launch bounds. They set how many registers the compiler allows itself, and so how many
// threads a multiprocessor runs at once.
//
// With `blocks` at 0 the compiler aims for few registers, which suits plain maps but makes larger
// kernels spill. At 1 it uses all that a block of `threads` leaves for each thread: 64 for 1,024
// threads, 80 for 768 and 128 for 512. No block has more than 512 threads. The larger bounds serve
// only to limit the registers of a kernel that holds one row of one array, with at most a residual,
// a weight and a bias beside it.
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
    // The loop over a row's chunks takes a few registers more, and 640 threads leave 96.
    constexpr int with_operands = Turns::is_compiled ? 640 : 768;
    return Fuses && Walk::has_packs && operands <= 4 ? with_operands : most_threads;
  }();
  static constexpr int blocks = Walk::holds_row || (!Fuses && Tree::traits.reductions > 0) ? 1 : 0;
};

// Calls body(context) for the thread's chunk, or for each chunk that its block takes in turn, for
// as long as it returns true. `entries` are the tree's.
template <class Tree, class Walk, bool Fuses, class Body>
__device__ __forceinline__ void for_chunks(const Geometry& geometry, const Entry* entries,
                                           Body body) {
  // A row node keeps its whole input until the end, and leaves no registers for another row.
  constexpr bool keeps_last_row = Fuses && Tree::traits.row_nodes == 0;
  const auto run = [&](const Walk& walk) {
    Memo memos[memo_count<Tree, Fuses>];
    LastRow last_row;
    Context<Walk> context{walk, entries, memos, keeps_last_row ? &last_row : nullptr};
    return body(context);
  };
  if constexpr (Fuses && Walk::holds_row) {
    Cluster::announce(geometry);
    Progress progress;
    bool goes_on = true;
    NDFUSE_NO_UNROLL
    do {
      const Walk walk(geometry, Turns::assignment(geometry, progress), progress);
      goes_on = run(walk);
      progress = walk.progress();
    } while (goes_on && Turns::advance(geometry, progress));
  } else {
    run(Walk(geometry));
  }
}

// Loads the arrays of a map, and calls use(step) for each step in which the thread has elements.
template <class Tree, bool Fuses, class Source, class Walk, class Use>
__device__ __forceinline__ void for_map_steps(Source& tree, const Context<Walk>& context, Use use) {
  // A thread that holds a row has few registers left for weights and the like.
  constexpr bool holds_row_node = Fuses && Tree::traits.row_nodes > 0;
  constexpr int registers = holds_row_node ? 16 : fetch_registers;
  fetch_steps<registers, !holds_row_node>(tree, context.walk, context.last_row, [&](int step) {
    if (context.walk.takes(step)) {
      use(step);
    }
  });
}

template <class Tree, class Walk, bool Fuses, class Bound = Bounds<Tree, Walk, Fuses>>
__global__ void __launch_bounds__(Bound::threads, Bound::blocks)
    map_kernel(const __grid_constant__ KernelArguments<Tree::traits.entries> arguments) {
  for_chunks<Tree, Walk, Fuses>(arguments.geometry, arguments.entries, [&](Context<Walk>& context) {
    const Walk& walk = context.walk;
    typename Tree::template On<Walk, Fuses> tree(context);
    const Cursor<typename decltype(tree)::T> destination(walk, arguments.destination);
    for_map_steps<Tree, Fuses>(tree, context, [&](int step) {
      walk.store(destination, step, tree.template at<Fuses>(walk, step));
    });
    return true;
  });
}

// Where one reduction goes. Partials explains the last two members.
struct ReductionOutput {
  const Entry& destination;
  std::byte* states;
  bool converts;
};

__device__ __forceinline__ ReductionOutput output_of(const Common& common) {
  return {common.destination, common.partials.states, common.partials.converts};
}

// `After` is the function that the tree applies to the reduction, or void.
template <class After, class T, int Results>
__device__ __forceinline__ void store_finished(ReductionOutput output,
                                               const math::Values<T, Results>& results,
                                               index_t offset) {
  const Entry& destination = output.destination;
  if constexpr (!std::is_void_v<After>) {
    if (output.converts) {
      using Output = lane_t<typename After::Output>;
      reinterpret_cast<Output*>(destination.data)[offset] = Output(After{}(results[0]));
      return;
    }
  }
  NDFUSE_DEVICE_UNROLL
  for (int index = 0; index < Results; ++index) {
    reinterpret_cast<T*>(destination.data)[offset + index * destination.cross_stride] =
        results[index];
  }
}

// Finishes a state, and writes its results to the destination.
template <class After, class Reducer>
__device__ __forceinline__ void store_results(const Common& common, ReductionOutput output,
                                              const Reducer& reducer,
                                              const state_of<Reducer>& state, index_t offset) {
  store_finished<After>(
      output, reducer.finish(state, common.geometry.columns * common.partials.rows_per_result),
      offset);
}

// Stores the state of a group's chunk for merge_kernel, or the results if no other group has a part
// in them. `row` counts from the thread's first row.
template <class After, class Reducer>
__device__ __forceinline__ void store_state(const Common& common, ReductionOutput output,
                                            const Reducer& reducer, const state_of<Reducer>& state,
                                            const Group& group, int row = 0) {
  const Entry& destination = output.destination;
  if (auto* const states = reinterpret_cast<state_of<Reducer>*>(output.states)) {
    states[group.task_number() + row * common.geometry.chunks] = state;
  } else if (group.chunk() == 0 || Turns::are_taken(common.geometry)) {
    store_results<After>(common, output, reducer, state,
                         group.offset_of(destination, 0) + row * destination.row_steps[0]);
  }
}

// Reduces each chunk of each row. The first entry holds the reducer, and the others describe its
// input.
template <class Reducer, class Input, class After, class Walk, bool Fuses,
          class Bound = Bounds<Input, Walk, Fuses, Input::traits.rescues || Rescuing<Reducer>>>
__global__ void __launch_bounds__(Bound::threads, Bound::blocks)
    reduce_kernel(const __grid_constant__ KernelArguments<1 + Input::traits.entries> arguments) {
  const Geometry& geometry = arguments.geometry;
  for_chunks<Input, Walk, Fuses>(geometry, arguments.entries + 1, [&](Context<Walk>& context) {
    const Walk& walk = context.walk;
    const auto reducer = arguments.entries[0].template parameter<Reducer>();
    state_of<Reducer> state;
    if constexpr (Fuses && is_dot_of_scaled_rows<Reducer, Input>) {
      state = {ScaledDot<Input>::of_chunk(context)};
    } else {
      state = accumulate_chunk(reducer, hold<Input, Fuses>(context), walk);
    }
    if constexpr (Fuses) {
      state = whole_row(reducer, state, walk);
      if (Turns::are_taken(geometry) && Turns::is_waiting(walk.progress())) {
        return true;
      }
    }
    if (walk.leads()) {
      store_state<After>(arguments, output_of(arguments), reducer, state, walk);
    }
    return false;
  });
}

// Does the same for rows that run across memory, where each thread takes a pack of neighbouring
// rows. The reducer must be a single op, such as a sum.
template <class Reducer, class Input, class After, class Walk>
__global__ void __launch_bounds__(most_threads)
    across_kernel(const __grid_constant__ KernelArguments<1 + Input::traits.entries> arguments) {
  const Group group(arguments.geometry, {.rows = Walk::width});
  const auto totals = fold_across<Reducer, Input, Walk>(group, arguments.entries + 1);
  if (group.leads()) {
    const auto reducer = arguments.entries[0].template parameter<Reducer>();
    NDFUSE_DEVICE_UNROLL
    for (int row = 0; row < Walk::width; ++row) {
      store_state<After>(arguments, output_of(arguments), reducer, {totals[row]}, group, row);
    }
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
template <class After, class Reducer>
__device__ __forceinline__ void merge_chunks(const MergeArguments& arguments,
                                             ReductionOutput output, const Reducer& reducer) {
  static_assert(sizeof(Partial<Reducer>) * most_threads / warp_size <=
                MergeArguments::shared_bytes);
  const Geometry& geometry = arguments.geometry;
  const Partials& partials = arguments.partials;
  const index_t thread = (geometry.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
  const int lanes = 1 << arguments.lane_bits;
  const index_t lane = thread & (lanes - 1);
  const index_t result = thread >> arguments.lane_bits;
  const index_t count = result < partials.results ? partials.rows_per_result * geometry.chunks : 0;
  const auto* const states = reinterpret_cast<const state_of<Reducer>*>(output.states);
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
    store_results<After>(arguments, output, reducer, total.state,
                         geometry.row_offset(output.destination, result));
  }
}

template <class Reducer, class After>
__global__ void __launch_bounds__(most_threads)
    merge_kernel(const __grid_constant__ MergeArguments arguments) {
  merge_chunks<After>(arguments, output_of(arguments), arguments.entries[0].parameter<Reducer>());
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
