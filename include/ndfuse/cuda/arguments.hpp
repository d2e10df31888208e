// What the host passes to a kernel. None of it depends on the expression but the count of entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cuda_runtime.h>

#include <ndfuse/cuda/divider.hpp>
#include <ndfuse/cuda/grid.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

inline constexpr int most_threads = 512;

// One node of the tree that has something to tell the device, in the order of a walk from the root.
struct Entry {
  enum class Role : std::uint8_t {
    in_memory,   // An array, or a reduction that an earlier pass stored.
    transposed,  // An array that the tiled kernel brings in through shared memory.
    fused,       // A reduction to compute.
    repeated,    // A reduction that an earlier entry computes.
  };

  std::byte* data;
  index_t plane;              // The elements from one result of a stored reduction to the next.
  index_t strides[max_rank];  // By loop, in elements.
  alignas(8) std::byte parameters[16];  // A constant, or a reducer.
  int id;                               // In the graph.
  int span;                             // How many entries this node and those below it have.
  int memo;  // Where a thread keeps this reduction's result for the entries that repeat it.
  Role role;
  bool maps_row;  // A row node, which uses its child even when its reduction is stored.

  // A user's function may be larger than the parameters of one entry, and go on in the next ones.
  template <class T>
  static constexpr int count_for =
      static_cast<int>(divide_up(size_of<T>, size_of<decltype(parameters)>));

  template <class T>
  [[nodiscard]] __device__ T parameter() const {
    T value{};
    if constexpr (!std::is_empty_v<T>) {
      NDFUSE_UNROLL
      for (int part = 0; part < count_for<T>; ++part) {
        const std::size_t done = to_size(part) * sizeof parameters;
        memcpy(reinterpret_cast<std::byte*>(&value) + done, this[part].parameters,
               smaller(sizeof(T) - done, sizeof parameters));
      }
    }
    return value;
  }
};

// The loop nest as rows by columns, and how threads cover it. A row is what reductions reduce; a
// plain map calls its innermost loop a row.
//
// A group of threads shares one chunk of one row, and a block holds one or more groups.
struct Geometry {
  int rank;
  int column_loops;
  index_t extents[max_rank];
  Divider dividers[max_rank];

  index_t rows;
  index_t columns;
  index_t chunk_size;
  index_t chunks;
  Divider chunk_divider;
  index_t first_block;  // Of this launch, when a grid is too large for one.

  // A thread's lane in its group is these bits of its number, and the others choose its row. They
  // are the low bits, unless neighbouring rows are what is contiguous.
  int lane_shift;
  int lane_bits;
  int block_bits;
  bool in_packs;  // The strided walk gives each thread the elements that the packed walk would.

  [[nodiscard]] NDFUSE_FN int group_size() const { return 1 << lane_bits; }
  [[nodiscard]] NDFUSE_FN int rows_per_block() const { return 1 << (block_bits - lane_bits); }

  [[nodiscard]] NDFUSE_FN bool group_spans_warps() const {
    return lane_bits > 0 && (group_size() << lane_shift) > warp_size;
  }

  // The offset of a position among the loops from `begin` to `end`.
  [[nodiscard]] __device__ index_t offset(const Entry& entry, int begin, int end,
                                          index_t position) const {
    index_t elements = 0;
    NDFUSE_NO_UNROLL
    for (int loop = begin; loop < end - 1; ++loop) {
      const index_t outer = dividers[loop].divide(position);
      elements += (position - outer * extents[loop]) * entry.strides[loop];
      position = outer;
    }
    // With no loops, the only position is 0.
    return elements + position * entry.strides[larger(end - 1, 0)];
  }
};

// The states of the chunks of a reduction that takes more than one: [state][chunk][row].
struct Partials {
  std::byte* data;
  index_t chunks;
  index_t chunk_size;
};

struct Common {
  Geometry geometry;
  Entry destination;
  Partials partials;
};

template <int Entries>
struct KernelArguments : Common {
  Entry entries[to_size(Entries)];
};

struct MergeArguments : Common {
  Entry reduction;
  Partials merged;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
