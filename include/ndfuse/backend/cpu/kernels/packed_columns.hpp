// Reduces down fewer columns than a batch has lanes, without leaving any lane idle.
//
// The rows have no gaps between them, so several neighbours can be read as one wide row. The wide
// rows are reduced down their columns, and the states are then folded in half until one narrow row
// is left. With columns a and b, and four rows to a wide one:
//
//   a0 b0 a1 b1 a2 b2 a3 b3
//   a4 b4 a5 b5 a6 b6 a7 b7
//   -----------------------
//   a  b  a  b  a  b  a  b    ->    a b a b    ->    a b
//
// This takes the rows out of order, so it is only for reducers with one state, such as a sum.
#pragma once

#include <bit>
#include <cstring>

#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The tile must have at least two batches of elements.
NDFUSE_NOINLINE inline void reduce_packed_columns(const ReduceCall& call, index_t item_size,
                                                  void (*reduce_columns)(const ReduceCall&),
                                                  void (*merge)(const MergeCall&)) {
  constexpr index_t widest = 32 * batch_bytes;
  const index_t row_bytes = call.columns * item_size;
  const auto group =
      static_cast<index_t>(std::bit_floor(to_size(smaller(call.rows, widest / row_bytes))));
  const index_t spare_rows = call.rows & (group - 1);
  // A merge reads whole batches, and so may read one batch past the states.
  alignas(batch_bytes) std::byte states[widest + batch_bytes];
  std::memset(states + round_up(group * row_bytes, batch_bytes), 0, batch_bytes);

  index_t count = call.rows / group;
  const Slot wide{call.input->data + spare_rows * row_bytes, group * row_bytes, all_columns};
  reduce_columns({&wide, call.parameters, {states, 0}, count, group * call.columns, false, false});
  for (index_t half = group / 2; half > 0; half /= 2, count *= 2) {
    const bool finish = call.finish && half == 1 && spare_rows == 0;
    merge({call.parameters,
           {states, 0},
           {states + half * row_bytes, 0},
           count,
           count,
           half * row_bytes,
           finish});
  }
  // The spare rows are the first ones, so a whole batch can be read from the start of each.
  if (spare_rows > 0) {
    const StatePlanes spare{states + batch_bytes, 0};
    reduce_columns(
        {call.input, call.parameters, spare, spare_rows, batch_bytes / item_size, false, false});
    merge({call.parameters, {states, 0}, spare, count, spare_rows, row_bytes, call.finish});
  }
  std::memcpy(call.out.data, states, batch_bytes);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
