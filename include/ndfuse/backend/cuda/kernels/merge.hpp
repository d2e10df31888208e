// Merges a reducer's states for the chunks of a row: over a warp, a block or a cluster of blocks.
// The order is fixed and no atomics are used, so a result is the same on every run.
#pragma once

#include <ndfuse/backend/cuda/kernels/group.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Reducer>
using state_of = math::Values<lane_t<typename Reducer::Input>, Reducer::states>;

// The state of a run of `count` elements. Empty runs may only follow the others.
template <class Reducer>
struct Partial {
  state_of<Reducer> state;
  index_t count;

  [[nodiscard]] __device__ Partial then(const Reducer& reducer, const Partial& next) const {
    if (next.count == 0) {
      return *this;
    }
    return {reducer.merge(state, count, next.state, next.count), count + next.count};
  }
};

// Gives each of `lanes` neighbouring lanes of a warp, a power of two, the state of all their runs.
template <class Reducer>
__device__ __forceinline__ Partial<Reducer> merge_lanes(const Reducer& reducer,
                                                        Partial<Reducer> own, int lanes) {
  NDFUSE_NO_UNROLL
  for (int bit = 1; bit < lanes; bit *= 2) {
    const Partial<Reducer> other{
        generate<Reducer::states>([&](int index) { return exchange(own.state[index], bit); }),
        exchange(own.count, bit)};
    const bool comes_first = (static_cast<int>(threadIdx.x) & bit) == 0;
    const Partial<Reducer> first = comes_first ? own : other;
    const Partial<Reducer> second = comes_first ? other : own;
    own = first.then(reducer, second);
  }
  return own;
}

// The same for any number of lanes, with every thread of the block. Above a warp, they are the
// whole block.
template <class Reducer>
__device__ Partial<Reducer> merge_group(const Reducer& reducer, Partial<Reducer> own, int lanes) {
  auto* const warps = shared_memory<Partial<Reducer>>();
  const auto thread = static_cast<int>(threadIdx.x);
  NDFUSE_NO_UNROLL
  for (;; lanes /= warp_size) {
    own = merge_lanes(reducer, own, smaller(lanes, int{warp_size}));
    if (lanes <= warp_size) {
      return own;
    }
    if (thread % warp_size == 0) {
      warps[thread / warp_size] = own;
    }
    __syncthreads();
    own = warps[thread & (lanes / warp_size - 1)];
  }
}

// From sm_90, the blocks of a cluster run together and can write to each other's shared memory. So
// they can hold one row between them, a chunk each.
struct Cluster {
  static constexpr int most_blocks = 8;
  static constexpr int first_architecture = 90;

  // As in a Group, there are two halves. Each has room for a state from each block.
  static constexpr int bytes_per_state = 32;
  static constexpr int shared_bytes = 2 * most_blocks * bytes_per_state;

#if defined(__CUDA_ARCH__) ? __CUDA_ARCH__ >= 900 : !defined(__CUDACC__)
  // Tells the other blocks that this one has started, so that they may write to it.
  __device__ static void announce(const Geometry& geometry) {
    if (geometry.clustered != 0) {
      __cluster_barrier_arrive_relaxed();
    }
  }

  // The state of the whole row, from that of the block's chunk.
  template <class Reducer>
  __device__ __forceinline__ static state_of<Reducer> merge(const Reducer& reducer,
                                                            state_of<Reducer> state,
                                                            const Group& group) {
    static_assert(sizeof state <= bytes_per_state);
    const Geometry& geometry = group.geometry();
    if (geometry.clustered == 0) {
      return state;
    }
    const int meeting = group.next_meeting();
    if (meeting == 0) {
      __cluster_barrier_wait();
    }
    auto* const states = shared_memory<state_of<Reducer>>(
        Group::shared_bytes(static_cast<int>(blockDim.x)) + meeting % 2 * shared_bytes / 2);
    const auto blocks = static_cast<int>(geometry.chunks);
    if (group.lane() < blocks) {
      *static_cast<state_of<Reducer>*>(
          __cluster_map_shared_rank(states + group.chunk(), threadIdx.x)) = state;
    }
    __cluster_barrier_arrive();
    __cluster_barrier_wait();

    const int lanes = 2 << (int{blocks > 2} + int{blocks > 4});
    const int chunk = group.lane() & (lanes - 1);
    Partial<Reducer> part{};
    if (chunk < blocks) {
      part = {states[chunk], geometry.columns_in(chunk)};
    }
    return merge_lanes(reducer, part, lanes).state;
  }
#else
  __device__ static void announce(const Geometry& /*geometry*/) {}

  template <class Reducer>
  __device__ static state_of<Reducer> merge(const Reducer& /*reducer*/, state_of<Reducer> state,
                                            const Group& /*group*/) {
    return state;
  }
#endif
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
