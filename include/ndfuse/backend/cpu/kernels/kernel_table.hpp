// The boundary between the small typed kernels and the untyped engine that calls them.
//
// The engine works on tiles of rows by columns. Columns lie along SIMD lanes, and there is always
// at least a batch of them. Every stride here is in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Says where a kernel finds one operand's part of the tile. Column c of a row is at byte (c * item
// size) & mask. An operand that is constant along the row has a mask of 0, so every column reads
// one batch, which holds the value in every lane.
struct Slot {
  const std::byte* data;
  index_t row_stride;
  index_t mask;
};

inline constexpr index_t all_columns = ~index_t{0};  // The usual mask.

// Where an array has its next tile. The address is an integer, since it may lie outside the array.
struct NextTile {
  std::uintptr_t address;
  index_t row_stride;
};

// The arguments of a map's kernel, for one tile.
struct MapCall {
  const Slot* slot_table;
  const int* inputs;  // Indices into slot_table.
  const std::byte* parameters;
  std::byte* out;  // Null, with a stride of 0, if a reduction takes the rows unstored.
  index_t out_row_stride;
  index_t rows;
  index_t columns;
  const NextTile* upcoming;  // Null, or two tiles for the loop to prefetch, which may be the same.
  bool stream;               // Use non-temporal stores. No input overlaps `out`.
};

// A reducer's states or results, stored as a structure of arrays. Each field, such as the mean or
// the sum of squares, is one plane, with an element for each row or column that is reduced. The
// planes are `stride` bytes apart.
struct StatePlanes {
  std::byte* data;
  index_t stride;
};

// The arguments of a reducer's kernel, for one tile.
struct ReduceCall {
  const Slot* input;
  const std::byte* parameters;
  StatePlanes out;
  index_t rows;
  // These may be fewer than a batch. Along the rows, the rest is then padding. Down the columns,
  // the rows are then packed, with no gaps between them.
  index_t columns;

  bool finish;  // The tile holds all that is reduced, so store results rather than states.
  bool splat;   // Along the rows, give each row a whole batch, as a map reads it.
};

// A reducer with one state, such as a sum, is cheap to merge. So it reduces the columns of a tile a
// band of rows at a time, which reads memory in order. The bands are merged in sequence and not
// pairwise, so their number is limited to keep the rounding error small.
struct RowBands {
  static constexpr index_t rows = 8;
  static constexpr index_t most_rows = 32 * rows;
};

// Merges `later` into `earlier`.
struct MergeCall {
  const std::byte* parameters;
  StatePlanes earlier;
  StatePlanes later;
  index_t earlier_count;
  index_t later_count;
  index_t bytes;  // Used in each plane.
  bool finish;
};

// Copies a reducer or a function object out of the parameter bytes of a kernel call.
template <class T>
T read_parameters([[maybe_unused]] const std::byte* parameters) {
  T value{};
  if constexpr (!std::is_empty_v<T>) {
    std::memcpy(&value, parameters, sizeof value);
  }
  return value;
}

// The first element of a matrix, and its strides.
struct Strided {
  std::byte* data;
  index_t row_stride;
  index_t column_stride;
};

// The kernels of one value of the graph. Those that its kind of node does not need are null.
struct KernelTable {
  void (*copy)(const Strided& to, const Strided& from, index_t rows, index_t columns) = nullptr;
  void (*map)(const MapCall&) = nullptr;
  void (*reduce_rows)(const ReduceCall&) = nullptr;
  void (*reduce_columns)(const ReduceCall&) = nullptr;
  void (*map_and_reduce_rows)(const MapCall&, const ReduceCall&) = nullptr;
  void (*merge)(const MergeCall&) = nullptr;
  // Whether the first `count` states are final, whatever elements follow, as a true `any` is.
  bool (*is_settled)(const std::byte* states, index_t count) = nullptr;
  int planes = 0;
  // If this is not 0, map_and_reduce_rows can do without storing the map's rows, provided that they
  // have so many columns, and that no input of the map is constant along them.
  index_t least_unstored = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
