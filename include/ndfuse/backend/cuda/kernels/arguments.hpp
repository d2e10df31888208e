// The arguments that the host passes to a kernel. Their types are the same for every expression,
// except for the number of entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <ndfuse/backend/cuda/kernels/divider.hpp>
#include <ndfuse/backend/cuda/kernels/grid.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

inline constexpr int most_threads = 512;

// The most loops that one row may span.
inline constexpr int most_column_loops = 3;

// A tree holds a copy of a reduction for each use, so its code grows exponentially with its depth.
// Past this many, every reduction gets a pass of its own, whose kernel the copies share.
inline constexpr int most_fused_reductions = 8;

// An entry describes one node of the tree to the device: an array, a constant or a reduction. The
// entries are in the order of a depth-first walk from the root.
//
// An array's offsets come from a flat position, with no coordinates. Where an inner loop ends, the
// offset jumps by the outer stride less the inner loop's reach. So the first 3 columns of a matrix
// of 5 have stride 1 and jump 2, and position p lies at p * 1 + (p / 3) * 2. A dense array has no
// jumps, so most walks need no division for it.
//
// Flags are 32-bit words, here and in Geometry, since a device takes two more instructions to read
// a single byte.
struct Entry {
  enum class Role : std::uint32_t {
    in_memory,  // An array, or a reduction that an earlier pass stored.
    fused,      // A reduction along the kernel's rows.
    repeated,   // A reduction that an earlier entry computes.
    nested,     // A reduction along an axis of its own, or an array below it.
  };

  // How the elements lie along a row. A pack is a run of neighbouring elements of the row.
  enum class Layout : std::uint32_t {
    strided,
    even,  // There are no jumps, and the distance between a thread's elements fits in an int.
    dense_packs,     // One aligned pack after another, with no jumps.
    packs,           // Each pack is aligned and contiguous.
    constant_packs,  // The elements of a pack are all the same one.
    transposed,      // Contiguous along the second loop of a tile.
  };

  std::byte* data;
  index_t stride;  // Along the row. This and all other distances are in elements.
  // The stride along the second loop of a tile, or along the axis of a nested reduction. For a
  // stored reduction, it is the distance from one of its results to the next.
  index_t cross_stride;
  std::int32_t jumps[most_column_loops - 1];
  index_t row_steps[max_rank];          // The stride from row to row, and then the jumps.
  alignas(8) std::byte parameters[16];  // A constant, or a reducer.
  Role role;
  Layout layout;
  int has_jumps;
  // Two arrays with the same number have the same elements. For a reduction, this is the place
  // where a thread keeps its result for the entries that repeat it.
  int identity;

  // A user's function may be larger than the parameters of one entry, and go on in the next ones.
  template <class T>
  static constexpr int count_for =
      static_cast<int>(divide_up(size_of<T>, size_of<decltype(parameters)>));

  template <class T>
  [[nodiscard]] __device__ T parameter() const {
    T value{};
    if constexpr (!std::is_empty_v<T>) {
      NDFUSE_DEVICE_UNROLL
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
// plain map calls its innermost loops a row.
//
// A row is cut into chunks. A group of threads holds one chunk in its registers, and a block has
// one or more groups, which take the same chunk of neighbouring rows.
struct Geometry {
  // How a kernel gets the statistics of a row that has several chunks.
  enum class Sharing : std::uint32_t {
    none,     // It does not. Each group knows only its own chunk.
    cluster,  // The blocks that hold the chunks form a cluster, and exchange their states.
    turns,    // One block takes all the chunks in turn, and so reads most of them twice.
  };

  index_t rows;
  index_t columns;
  index_t chunks;
  int chunk_size;
  int last_chunk_size;
  int row_loops;

  // Every position and offset fits in 32 bits, and there are at most two row loops.
  int is_narrow;

  // Consecutive blocks take neighbouring memory. That is the next chunk of the same rows or, in a
  // kernel that goes across, the same chunk of the next rows. This many blocks do so before the
  // other coordinate advances.
  index_t fast_blocks;
  Divider fast_block_divider;
  Divider32 narrow_block_divider;
  // The number of this launch's first block, when a grid is too large for one launch.
  index_t first_block;

  // `lane_bits` bits of a thread's number give its lane in its group, and the other `row_bits`
  // choose its row. The lane has the low bits, unless the kernel goes across, where it is
  // neighbouring rows that are contiguous in memory.
  int lane_shift;
  int lane_bits;
  int row_shift;
  int row_bits;
  int group_size;
  int across;
  int spans_warps;  // A group has threads in several warps.
  Sharing sharing;

  index_t depth;  // The extent that goes with the entries' cross_stride.

  // Each of these divides by the extent of one loop, starting with the innermost.
  Divider32 column_dividers[most_column_loops - 1];
  Divider32 narrow_row_divider;
  Divider row_dividers[max_rank - 1];

  template <class Index>
  [[nodiscard]] __device__ int columns_in(Index chunk) const {
    return chunk + 1 == static_cast<Index>(chunks) ? last_chunk_size : chunk_size;
  }

  [[nodiscard]] __device__ index_t row_offset(const Entry& entry, index_t row) const {
    index_t offset = row * entry.row_steps[0];
    NDFUSE_NO_UNROLL
    for (int loop = 1; loop < row_loops; ++loop) {
      row = row_dividers[loop - 1].divide(row);
      offset += row * entry.row_steps[loop];
    }
    return offset;
  }

  // The sum of the jumps on the way to a column. The host has checked that it fits.
  [[nodiscard]] __device__ int jumps_before(const Entry& entry, std::uint32_t column) const {
    std::uint32_t sum = 0;
    NDFUSE_DEVICE_UNROLL
    for (int loop = 0; loop < most_column_loops - 1; ++loop) {
      column = column_dividers[loop].divide(column);
      sum += column * static_cast<std::uint32_t>(entry.jumps[loop]);
    }
    return static_cast<int>(sum);
  }
};

// Where a reduction stores its partial states when several groups contribute to each result.
// Reduced loops that do not fit in a row become the outermost loops over the rows, so a result may
// have several rows as well as several chunks.
struct Partials {
  std::byte* states;  // By row, and then by chunk. Null if one group has all of a result.
  index_t results;
  index_t rows_per_result;
  // The function that follows the reduction is applied before a result is stored.
  bool converts;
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

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
