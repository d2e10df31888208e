// The two ways to compute the statistics of a row that is too long for one block's registers, with
// no further launch. The row is cut into at most 8 chunks, and their states meet in shared memory.
// A kernel has the code of only one way, which depends on the architecture that it is compiled for.
#pragma once

#include <ndfuse/backend/cuda/kernels/merge.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// How far a thread has come with the reductions of a long row.
struct Progress {
  int meetings = 0;  // The reductions that it has reached since it loaded its chunk.
  int sweeps = 0;    // The reductions whose states are known for all chunks, when it takes turns.
  int visited = 0;   // The chunks that it has left behind in the present sweep.
};

// Where a block keeps the states of its row's chunks. They follow the shared memory of its Group.
struct ChunkStates {
  static constexpr int most_chunks = 8;
  static constexpr int bytes_per_state = 32;
  static constexpr int bytes_per_set = most_chunks * bytes_per_state;

  template <class Reducer>
  __device__ __forceinline__ static state_of<Reducer>* set(int number) {
    static_assert(sizeof(state_of<Reducer>) <= bytes_per_state);
    return shared_memory<state_of<Reducer>>(Group::shared_bytes(static_cast<int>(blockDim.x)) +
                                            number * bytes_per_set);
  }

  // Gives every thread the state of the whole row.
  template <class Reducer>
  __device__ __forceinline__ static state_of<Reducer> merge(const Reducer& reducer,
                                                            const state_of<Reducer>* states,
                                                            const Group& group) {
    const auto chunks = static_cast<int>(group.geometry().chunks);
    const int lanes = 2 << (int{chunks > 2} + int{chunks > 4});
    const int chunk = group.lane() & (lanes - 1);
    Partial<Reducer> part{};
    if (chunk < chunks) {
      part = {states[chunk], group.geometry().columns_in(chunk)};
    }
    return merge_lanes(reducer, part, lanes).state;
  }
};

// From sm_90, the blocks of a cluster run together and can write to each other's shared memory. So
// each holds one chunk of the row, and sends its state to all the others.
//
// Every block of a cluster reaches the same reductions, and has written to the others before it
// arrives at a barrier. So no block waits in vain, and none is written to after it has left.
struct Cluster {
  static constexpr int first_architecture = 90;

  // The reductions use two sets of states in turn, so that each takes only one barrier.
  static constexpr int shared_bytes = 2 * ChunkStates::bytes_per_set;

#if defined(__CUDA_ARCH__) ? __CUDA_ARCH__ >= 900 : !defined(__CUDACC__)
  static constexpr bool is_compiled = true;

  // Tells the other blocks that this one has started, so that they may write to it.
  __device__ static void announce(const Geometry& geometry) {
    if (geometry.sharing == Geometry::Sharing::cluster) {
      __cluster_barrier_arrive_relaxed();
    }
  }

  // Sends the state of the block's chunk to every block, and returns the states of all chunks.
  template <class Reducer, class Walk>
  __device__ __forceinline__ static state_of<Reducer>* gather(state_of<Reducer> state,
                                                              const Walk& walk) {
    const int meeting = walk.progress().meetings++;
    if (meeting == 0) {
      __cluster_barrier_wait();
    }
    auto* const states = ChunkStates::set<Reducer>(meeting % 2);
    if (walk.lane() < static_cast<int>(walk.geometry().chunks)) {
      *static_cast<state_of<Reducer>*>(
          __cluster_map_shared_rank(states + walk.chunk(), threadIdx.x)) = state;
    }
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    return states;
  }
#else
  static constexpr bool is_compiled = false;

  __device__ static void announce(const Geometry& /*geometry*/) {}

  template <class Reducer, class Walk>
  __device__ static state_of<Reducer>* gather(state_of<Reducer> state, const Walk& walk);
#endif
};

// Without clusters, one block takes the chunks of its row in turn, and runs the whole kernel on
// each. A sweep over the chunks collects the states of one reduction, and a last sweep stores the
// results. Each sweep starts with the chunk that is still in the registers and goes back the way
// that the last one came, so it finds the others in the L2 cache. For a softmax of three chunks:
//
//   chunk                     0  1  2  1  0
//   keeps the chunk's state   x  x  x
//   stores results                  x  x  x
//
// When a thread reaches a reduction whose states are not all known, it drops its elements. The rest
// of that turn then loads and stores nothing.
struct Turns {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  static constexpr bool is_compiled = false;
#else
  static constexpr bool is_compiled = true;
#endif

  // There is a set of states for each fused reduction, and one for the kernel's own.
  static constexpr int shared_bytes = (most_fused_reductions + 1) * ChunkStates::bytes_per_set;

  __device__ static bool are_taken(const Geometry& geometry) {
    return is_compiled && geometry.sharing == Geometry::Sharing::turns;
  }

  __device__ static Assignment assignment(const Geometry& geometry, const Progress& progress) {
    const int turns = are_taken(geometry) ? static_cast<int>(geometry.chunks) : 1;
    const bool goes_back = progress.sweeps % 2 == 1;
    return {.turns = turns, .turn = goes_back ? turns - 1 - progress.visited : progress.visited};
  }

  // Whether the thread has reached a reduction that needs further chunks.
  __device__ static bool is_waiting(const Progress& progress) {
    return progress.meetings > progress.sweeps;
  }

  // Keeps the state of the block's chunk, and returns the states of all chunks. Those are complete
  // unless the thread is then waiting.
  template <class Reducer, class Walk>
  __device__ __forceinline__ static state_of<Reducer>* gather(state_of<Reducer> state,
                                                              const Walk& walk) {
    Progress& progress = walk.progress();
    const int meeting = progress.meetings++;
    auto* const states = ChunkStates::set<Reducer>(meeting);
    if (meeting == progress.sweeps) {
      if (walk.lane() == 0) {
        states[walk.chunk()] = state;
      }
      if (progress.visited + 1 == static_cast<int>(walk.geometry().chunks)) {
        __syncthreads();
        ++progress.sweeps;
        progress.visited = 0;
      }
    }
    return states;
  }

  // Moves on to the next chunk, or returns false after the last one of the last sweep.
  __device__ __forceinline__ static bool advance(const Geometry& geometry, Progress& progress) {
    if (!are_taken(geometry)) {
      return false;
    }
    // The next turn writes to shared memory that slower threads may still be reading.
    __syncthreads();
    progress.meetings = 0;
    return ++progress.visited < static_cast<int>(geometry.chunks);
  }
};

// The state of the whole row, from the state of the group's chunk.
template <class Reducer, class Walk>
__device__ __forceinline__ state_of<Reducer> whole_row(const Reducer& reducer,
                                                       state_of<Reducer> state, const Walk& walk) {
  if constexpr (Walk::holds_row) {
    const state_of<Reducer>* states = nullptr;
    if (Turns::are_taken(walk.geometry())) {
      states = Turns::gather<Reducer>(state, walk);
      if (Turns::is_waiting(walk.progress())) {
        walk.drop_elements();
        return state;
      }
    } else if (!Cluster::is_compiled || walk.geometry().sharing != Geometry::Sharing::cluster) {
      return state;
    } else if constexpr (Cluster::is_compiled) {
      states = Cluster::gather<Reducer>(state, walk);
    }
    return ChunkStates::merge(reducer, states, walk);
  } else {
    return state;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
