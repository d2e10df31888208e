// The boundary between the small typed kernels and the untyped engine that calls them.
//
// The engine works on tiles of rows by columns. Columns lie along SIMD lanes, and there is always
// at least a batch of them. Every stride here is in bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Where one value's part of the tile is. Column c of a row is at byte (c * item size) & mask, so
// with a mask of 0 the row is one batch that holds one value in every lane.
struct Slot {
  const std::byte* data;
  index_t row_stride;
  index_t mask;
};

inline constexpr index_t all_columns = ~index_t{0};  // The usual mask.

struct MapCall {
  const Slot* slot_table;
  const int* inputs;  // Indices into slot_table.
  const std::byte* parameters;
  std::byte* out;
  index_t out_row_stride;
  index_t rows;
  index_t columns;
  // Two arrays whose next rows to prefetch meanwhile, or null.
  const Slot* upcoming[2];
  bool stream;  // Store around the cache. Every row of `out` is aligned to a batch.
};

// States and results are stored as planes, one for each of their values. A plane has an element for
// each row or column that is reduced.
struct Planes {
  std::byte* data;
  index_t stride;
};

struct ReduceCall {
  const Slot* input;
  const std::byte* parameters;
  Planes out;
  index_t rows;
  index_t columns;  // Along the rows this may be less than a batch, and the rest is padding.

  bool finish;  // The tile holds all that is reduced, so store results rather than states.
  bool splat;   // Along the rows, give each row a whole batch, as a map reads it.
};

// A reducer with one state merges in one step, so it goes across a tile a band of rows at a time,
// and reads memory in order. The bands are merged one after another, which limits their number.
struct Bands {
  static constexpr index_t rows = 8;
  static constexpr index_t most_rows = 32 * rows;
};

// Merges `later` into `earlier`.
struct MergeCall {
  const std::byte* parameters;
  Planes earlier;
  Planes later;
  index_t earlier_count;
  index_t later_count;
  index_t bytes;  // Used in each plane.
  bool finish;
};

// The reducer or the function that a call's parameters hold.
template <class T>
T read_parameters([[maybe_unused]] const std::byte* parameters) {
  T value{};
  if constexpr (!std::is_empty_v<T>) {
    std::memcpy(&value, parameters, sizeof value);
  }
  return value;
}

struct Strided {
  std::byte* data;
  index_t row_stride;
  index_t column_stride;
};

// The routines of one value. Those that its type does not need are null.
struct KernelTable {
  void (*copy)(Strided to, Strided from, index_t rows, index_t columns) = nullptr;
  void (*map)(const MapCall&) = nullptr;
  void (*reduce_rows)(const ReduceCall&) = nullptr;
  void (*reduce_columns)(const ReduceCall&) = nullptr;
  void (*map_and_reduce_rows)(const MapCall&, const ReduceCall&) = nullptr;
  void (*merge)(const MergeCall&) = nullptr;
  int planes = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
