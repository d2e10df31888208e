// How the tiles of one launch of a scan learn the total of the tiles before them.
//
// CUB's tiles add up whichever totals happen to be ready, so its rounding differs from run to run.
// Here each tile publishes one total, and reads a fixed set of others. Tiles come in groups of 32,
// and those in groups of 32 again. With groups of 3, tile 16 would read the marked totals:
//
//   tile        0  1  2    3  4  5    6  7  8  |  9  10  11    12  13  14    15  16  17
//   publishes   0  1 0-2   3  4 3-5   6  7 0-8 |  9  10 9-11   12  13 12-14  15  16 0-17
//   read                                    ^             ^              ^    ^
//
// A tile waits only for earlier ones, and blocks take their tiles in the order in which they start.
// So none waits for a block that is not running.
#pragma once

#include <cstring>

#include <ndfuse/backend/cuda/algorithms/block.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// A tile's total, in global memory. Every 4 bytes of it share a 64-bit word with a flag that says
// they are ready. A word is written as a whole, so no memory fence is needed.
template <class Total>
struct Published {
  static constexpr std::size_t count = sizeof(Total) / 4;

  unsigned long long words[count];

  __device__ void publish(const Total& total) {
    unsigned parts[count];
    memcpy(parts, &total, sizeof total);
    NDFUSE_DEVICE_UNROLL
    for (std::size_t index = 0; index < count; ++index) {
      static_cast<volatile unsigned long long&>(words[index]) = 1ULL << 32U | parts[index];
    }
  }

  __device__ Total await() const {
    unsigned parts[count];
    for (bool is_ready = false; !is_ready;) {
      is_ready = true;
      NDFUSE_DEVICE_UNROLL
      for (std::size_t index = 0; index < count; ++index) {
        const unsigned long long word =
            static_cast<const volatile unsigned long long&>(words[index]);
        parts[index] = static_cast<unsigned>(word);
        is_ready = is_ready && word >> 32U != 0;
      }
    }
    Total total;
    memcpy(static_cast<void*>(&total), parts, sizeof total);
    return total;
  }
};

inline constexpr int look_back_levels = 3;

// Publishes the total of this tile, and fetches three others into `earlier`: that of the earlier
// tiles in its group of 32, that of the earlier groups among its 1,024 tiles, and that of
// everything before those. `tiles` must start as zeros, and the whole block must call it.
template <class Total>
__device__ void look_back(Published<Total>* tiles, index_t tile, const Total& own,
                          Total (&earlier)[look_back_levels]) {
  constexpr int last = warp_size - 1;
  const auto in_group = static_cast<int>(tile & last);
  const auto group = static_cast<int>(tile >> 5 & last);
  const int level = warp_number();
  if (level < look_back_levels) {
    const bool publishes = thread_number() == 0;
    if (publishes && in_group != last) {
      tiles[tile].publish(own);
    }
    const index_t start = tile >> 10 << 10;
    index_t source = tile - in_group + lane_number();
    int sources = in_group;
    if (level == 1) {
      source = start + (lane_number() * warp_size + last);
      sources = group;
    } else if (level == 2) {
      source = start - 1;
      sources = start > 0 ? 1 : 0;
    }
    Total fetched = Total::none();
    if (lane_number() < sources) {
      fetched = tiles[source].await();
    }
    Total sum = shuffle(fetched, 0);
    NDFUSE_DEVICE_UNROLL
    for (int lane = 1; lane < last; ++lane) {
      sum = sum + shuffle(fetched, lane);
    }
    sum = sum.settled();
    if (publishes && in_group == last && group != last) {
      tiles[tile].publish((sum + own).settled());
    }
    if (lane_number() == 0) {
      earlier[level] = sum;
    }
  }
  __syncthreads();
  if (thread_number() == 0 && in_group == last && group == last) {
    tiles[tile].publish((earlier[2] + (earlier[1] + (earlier[0] + own))).settled());
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
