// The loop of a call node, such as a cast or a comparison. Its input and output types may have
// different numbers of lanes, so it cannot join the batch loop of a segment. It is a scalar loop
// that all expressions share, and the compiler is left to vectorise it.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/kernels/kernel_table.hpp>
#include <ndfuse/backend/cpu/kernels/run_functions.hpp>
#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Function, class... Inputs>
class CallKernel {
 public:
  NDFUSE_FLATTEN static void run(const MapCall& call) {
    run_rows(call, std::index_sequence_for<Inputs...>{});
  }

 private:
  using Output = lane_t<typename Function::Output>;

  static constexpr index_t block = (std::max)({lanes_of<Output>, lanes_of<Inputs>...});

  template <class T>
  class Row {
   public:
    Row(const Slot& slot, index_t row)
        : data_(reinterpret_cast<const T*>(slot.data + row * slot.row_stride)), mask_(slot.mask) {
      if (mask_ == 0) {
        std::fill_n(splat_, block, math::load_lane(data_));
        data_ = splat_;
      }
    }

    // At least `block` elements can be read from the returned address.
    [[nodiscard]] const T* at(index_t column) const { return data_ + (column & mask_); }

    [[nodiscard]] bool is_splat() const { return mask_ == 0; }

   private:
    T splat_[to_size(block)];
    const T* data_;
    index_t mask_;
  };

  template <std::size_t... Index>
  static void run_rows(const MapCall& call, std::index_sequence<Index...> /*inputs*/) {
    const auto function = read_parameters<Function>(call.parameters);
    for (index_t row = 0; row < call.rows; ++row) {
      auto* const out = reinterpret_cast<Output*>(call.out + row * call.out_row_stride);
      if constexpr (takes_runs<Function, Inputs...>) {
        run_whole(function, out, call.columns,
                  Row<Inputs>(call.slot_table[call.inputs[Index]], row)...);
      } else {
        run_row(function, out, call.columns,
                Row<Inputs>(call.slot_table[call.inputs[Index]], row)...);
      }
    }
  }

  static void run_whole(Function function, Output* out, index_t columns,
                        const Row<Inputs>&... rows) {
    const index_t run = (rows.is_splat() || ...) ? block : columns;
    for (index_t column = 0; column < columns; column += run) {
      call_on_run(function, out + column, smaller(run, columns - column), rows.at(column)...);
    }
  }

  // A block of narrow elements is long, so the columns beyond the whole blocks may take one more,
  // which ends with the row. It is computed first and waits on the stack, because the output may be
  // one of the inputs.
  static void run_row(Function function, Output* out, index_t columns, const Row<Inputs>&... rows) {
    const index_t whole = columns & ~(block - 1);
    const index_t run = (rows.is_splat() || ...) ? block : whole;
    const index_t last = columns - block;
    const bool has_last_block = block > 16 && last > 0 && columns - whole > 8;
    Output last_block[to_size(block)];
    NDFUSE_ROLLED
    for (int turn = has_last_block ? 0 : 1; turn < 2; ++turn) {
      const index_t step = turn == 0 ? block : run;
      const index_t end = turn == 0 ? columns : whole;
      Output* to = turn == 0 ? last_block : out;
      for (index_t column = turn == 0 ? last : 0; column < end; column += step, to += step) {
        run_blocks(function, to, step, rows.at(column)...);
      }
    }
    if (has_last_block) {
      std::memcpy(static_cast<void*>(out + last), last_block, sizeof last_block);
      return;
    }
    for (index_t column = whole; column < columns; ++column) {
      math::store_lane(out + column, function(math::load_lane(rows.at(column))...));
    }
  }

  // At -O2, g++ vectorises a loop only if it can prove that there is no remainder. It loses that
  // proof if it moves the rounding into the caller's branches.
  static void run_blocks(Function function, Output* out, index_t length, const Inputs*... inputs) {
    NDFUSE_HIDE_ORIGIN(length);
    const index_t whole = length & ~(block - 1);
    NDFUSE_INDEPENDENT
    for (index_t column = 0; column < whole; ++column) {
      math::store_lane(out + column, function(math::load_lane(inputs + column)...));
    }
  }
};

template <class Function, class... Inputs>
inline constexpr KernelTable call_kernels{.copy = copy_items<size_of<typename Function::Output>>,
                                          .map = CallKernel<Function, Inputs...>::run};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
