// One result of a pooling, on any place.
#pragma once

#include <ndfuse/functors/nn/windows.hpp>
#include <ndfuse/functors/reducers/reducers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

struct Pooling {
  // Adaptive windows use only the numbers of inputs and outputs.
  Windows windows;
  bool is_adaptive = false;
  // An average divides by this, or if it is 0, by the number of taps that count.
  index_t divisor = 0;
  bool counts_padding = false;

  // The inputs that a window reads, which lie the axis's dilation apart.
  [[nodiscard]] NDFUSE_FN Interval inputs_of(const WindowAxis& axis, index_t output) const {
    if (is_adaptive) {
      return {output * axis.inputs / axis.outputs,
              divide_up((output + 1) * axis.inputs, axis.outputs)};
    }
    const Interval taps =
        within({0, axis.size}, axis.source(output, 0), axis.dilation, axis.inputs);
    return {axis.source(output, taps.begin), axis.source(output, taps.end)};
  }

  // A tap past the padding, as the last window has in ceil mode, never counts.
  [[nodiscard]] NDFUSE_FN index_t counted_taps(const WindowAxis& axis, index_t output) const {
    if (counts_padding) {
      return smaller(axis.size, axis.inputs + axis.padding - axis.source(output, 0));
    }
    const Interval inputs = inputs_of(axis, output);
    return inputs.end - inputs.begin;
  }

  [[nodiscard]] NDFUSE_FN index_t divisor_of(index_t row, index_t column) const {
    return divisor != 0 ? divisor
                        : counted_taps(windows.rows, row) * counted_taps(windows.columns, column);
  }
};

// The identity of this reducer stands for the padding, so padding never wins a maximum.
template <class T, bool Averages>
using PoolReducer = std::conditional_t<Averages, Sum<T>, Largest<T>>;

// Each item computes one element of the result, which is contiguous.
template <class T, bool Averages>
struct PoolWindow {
  // A window may be a whole image, whose sum would drift in float.
  using Total = std::conditional_t<Averages, double, T>;

  Images<T> input;
  Pooling pooling;
  T* result;

  NDFUSE_FN void operator()(index_t item) const {
    const WindowAxis& down = pooling.windows.rows;
    const WindowAxis& across = pooling.windows.columns;
    const index_t output_row = item / across.outputs % down.outputs;
    const index_t output_column = item % across.outputs;
    const Interval rows = pooling.inputs_of(down, output_row);
    const Interval columns = pooling.inputs_of(across, output_column);
    const T* const plane = input.plane(item / pooling.windows.count());
    const typename PoolReducer<Total, Averages>::Combine combine{};
    const auto initial = static_cast<Total>(PoolReducer<Total, Averages>::identity());
    Total total = initial;
    for (index_t row = rows.begin; row < rows.end; row += down.dilation) {
      Total part = initial;
      for (index_t column = columns.begin; column < columns.end; column += across.dilation) {
        part = combine(part, Total{plane[row * input.row_stride + column * input.column_stride]});
      }
      total = combine(total, part);
    }
    if constexpr (Averages) {
      total /= static_cast<Total>(pooling.divisor_of(output_row, output_column));
    }
    result[item] = static_cast<T>(total);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
