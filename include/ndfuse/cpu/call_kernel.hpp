// The loop of a call. Its types differ in their number of lanes, so it is a step of its own, shared
// by all expressions, and the compiler is left to vectorise it.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include <ndfuse/cpu/code.hpp>
#include <ndfuse/cpu/copy.hpp>
#include <ndfuse/cpu/simd.hpp>
#include <ndfuse/math/convert.hpp>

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
        std::fill_n(splat_, block, *data_);
        data_ = splat_;
      }
    }

    // A block of elements can be read from there.
    [[nodiscard]] const T* at(index_t column) const { return data_ + (column & mask_); }

   private:
    T splat_[to_size(block)];
    const T* data_;
    index_t mask_;
  };

  template <std::size_t... Index>
  static void run_rows(const MapCall& call, std::index_sequence<Index...> /*inputs*/) {
    const auto function = read_parameters<Function>(call.parameters);
    for (index_t row = 0; row < call.rows; ++row) {
      run_row(function, reinterpret_cast<Output*>(call.out + row * call.out_row_stride),
              call.columns, Row<Inputs>(call.slots[call.inputs[Index]], row)...);
    }
  }

  static void run_row(Function function, Output* out, index_t columns, const Row<Inputs>&... rows) {
    index_t column = 0;
    for (; column + block <= columns; column += block) {
      run_block(function, out + column, rows.at(column)...);
    }
    for (; column < columns; ++column) {
      out[column] = function(*rows.at(column)...);
    }
  }

  // A constant length and a local copy are what it takes for this to vectorise at -O2.
  static void run_block([[maybe_unused]] Function function, Output* out, const Inputs*... inputs) {
    if constexpr (std::derived_from<Function, math::Convert<Output>> &&
                  requires { convert_in_hardware(out, inputs..., block); }) {
      convert_in_hardware(out, inputs..., block);
    } else {
      Output results[to_size(block)];
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
      // GCC fears that inputs of one byte point into the results, and would not vectorise.
#pragma GCC ivdep
#endif
      for (index_t lane = 0; lane < block; ++lane) {
        results[lane] = function(inputs[lane]...);
      }
      std::memcpy(out, results, sizeof results);
    }
  }
};

template <class Function, class... Inputs>
inline constexpr Code call_code{.copy = Copier<size_of<typename Function::Output>>::copy,
                                .map = CallKernel<Function, Inputs...>::run};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
