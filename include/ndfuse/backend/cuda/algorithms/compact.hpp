// Stream compaction, which makes a dense list with an element for each true flag.
//
// One launch counts the flags of each tile, and a scan turns the counts into where each tile's list
// ends. The host reads the last, and allocates the result. CUB's DeviceSelect would need a result
// with room for every element.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cuda/algorithms/scan_rows.hpp>
#include <ndfuse/backend/cuda/kernels/packs.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

struct FlagTiles {
  static constexpr int per_thread = 16;
  static constexpr int tile = block_threads * per_thread;

  const std::uint8_t* flags;
  index_t size;
  index_t* ends;

  // Returns this thread's flags as bits, with the first flag in the lowest bit.
  __device__ unsigned own_flags(index_t block) const {
    const index_t first = block * tile + index_t{thread_number()} * per_thread;
    unsigned bits = 0;
    if (first + per_thread <= size && reinterpret_cast<std::uintptr_t>(flags) % per_thread == 0) {
      struct Words {
        unsigned word[per_thread / 4];
      };
      const auto words = cuda_engine::load_pack<Words>(flags + first);
      NDFUSE_DEVICE_UNROLL
      for (int index = 0; index < per_thread / 4; ++index) {
        // The product has the lowest bits of the four bytes side by side, from bit 24 up.
        bits |= ((words.word[index] & 0x0101'0101U) * 0x0102'0408U >> 24U) << (4 * index);
      }
    } else {
      for (int index = 0; index < per_thread && first + index < size; ++index) {
        bits |= (flags[first + index] & 1U) << index;
      }
    }
    return bits;
  }
};

template <class Tiles>
struct CountFlags {
  using Shared = int[block_warps];

  Tiles tiles;

  __device__ void operator()(index_t block, Shared& shared) const {
    const int count = block_sum(__popc(tiles.own_flags(block)), shared).total;
    if (thread_number() == 0) {
      tiles.ends[block] = count;
    }
  }
};

// The positions are listed in shared memory first, so that whole warps write the result in order.
template <class Source, class T>
struct ListFlagged {
  struct Shared {
    std::uint16_t positions[FlagTiles::tile];
    int counts[block_warps];
  };

  FlagTiles tiles;
  Source source;
  T* list;

  __device__ void operator()(index_t block, Shared& shared) const {
    const index_t end = tiles.ends[block];
    unsigned bits = tiles.own_flags(block);
    auto [slot, count] = block_sum(__popc(bits), shared.counts);
    for (; bits != 0; bits &= bits - 1) {
      const int position =
          thread_number() * FlagTiles::per_thread + __ffs(static_cast<int>(bits)) - 1;
      shared.positions[slot++] = static_cast<std::uint16_t>(position);
    }
    __syncthreads();
    constexpr int steps = 4;
    for (int first = thread_number(); first < count; first += steps * block_threads) {
      T held[steps] = {};
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < steps; ++step) {
        if (const int index = first + step * block_threads; index < count) {
          held[step] = source(block * FlagTiles::tile + shared.positions[index]);
        }
      }
      NDFUSE_DEVICE_UNROLL
      for (int step = 0; step < steps; ++step) {
        if (const int index = first + step * block_threads; index < count) {
          list[end - count + index] = held[step];
        }
      }
    }
  }
};

template <class Source, class Allocate>
void compact(const std::uint8_t* flags, index_t size, const Source& source, Allocate allocate,
             const Cuda& place) {
  const index_t blocks = divide_up(size, FlagTiles::tile);
  const Scratch<index_t> ends(blocks, place);
  const FlagTiles tiles{flags, size, ends.data()};
  launch_blocks(blocks, CountFlags<FlagTiles>{tiles}, place);
  if (blocks > 1) {
    scan_rows<math::Add<index_t>>(ScanTask<index_t, index_t>{tiles.ends, tiles.ends, 1, blocks, 1},
                                  place);
  }
  const index_t count = read_back(tiles.ends + (blocks - 1), place);
  auto* const list = allocate(count);
  if (count != 0) {
    launch_blocks(blocks, ListFlagged<Source, decltype(source(0))>{tiles, source, list}, place);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
