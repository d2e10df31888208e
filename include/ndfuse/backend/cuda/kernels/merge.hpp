// Merges a reducer's states for the chunks of a row, over a warp or a block. The order is fixed and
// no atomics are used, so a result is the same on every run.
#pragma once

#include <ndfuse/backend/cuda/kernels/group.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Reducer>
using state_of = math::Values<lane_t<typename Reducer::Input>, Reducer::states>;

// The state of a run of `count` elements. An empty run may be merged only after the runs that have
// elements.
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

// Merges the runs of `lanes` neighbouring lanes of a warp, and gives each of those lanes the
// result. `lanes` must be a power of two.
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

// Merges the runs of any number of lanes. Every thread of the block must call it. If there are more
// lanes than a warp has, they must be the whole block.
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

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
