// Folds the taps of each window directly, with no product: for pooling, and for a convolution that
// has a filter or two in each group.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/nn/window_reader.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The results for a tile of windows, which is one batch wide.
template <std::floating_point T>
class WindowTile {
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t most_rows = 32;

 public:
  // How many tiles a plane of results has.
  static index_t count(const math::Windows& windows) {
    return divide_up(windows.rows.outputs, most_rows) * divide_up(windows.columns.outputs, lanes);
  }

  WindowTile(const math::Windows& windows, index_t tile, T initial) : windows_(windows) {
    const index_t across = divide_up(windows.columns.outputs, lanes);
    row_ = tile / across * most_rows;
    column_ = tile % across * lanes;
    rows_ = smaller(most_rows, windows.rows.outputs - row_);
    columns_ = smaller(lanes, windows.columns.outputs - column_);
    std::fill_n(results_, rows_, V(initial));
  }

  // Folds in the plane that starts at an offset. step_for(tap) gives the function that takes a
  // result and a batch of that tap's elements, and returns the next result.
  template <class StepFor>
  void fold(const WindowReader<T>& reader, index_t plane, index_t row_stride,
            const StepFor& step_for) {
    const math::WindowAxis& down = windows_.rows;
    for (index_t tap_row = 0; tap_row < down.size; ++tap_row) {
      const auto [first, end] =
          math::within({0, rows_}, down.source(row_, tap_row), down.stride, down.inputs);
      for (index_t tap = 0; first < end && tap < windows_.columns.size; ++tap) {
        V* const results = results_ + first;
        const auto step = step_for(tap_row * windows_.columns.size + tap);
        reader.read({plane + down.source(row_ + first, tap_row) * row_stride,
                     down.stride * row_stride, end - first},
                    column_, tap, {0, columns_},
                    [=](index_t row, const V& x) { results[row] = step(results[row], x); });
      }
    }
  }

  // Divides each result by the product of a number for its row and one for its column.
  template <class OfRow, class OfColumn>
  void divide(const OfRow& of_row, const OfColumn& of_column) {
    T factors[to_size(lanes)];
    for (index_t lane = 0; lane < lanes; ++lane) {
      factors[lane] = static_cast<T>(lane < columns_ ? of_column(column_ + lane) : 1);
    }
    for (index_t row = 0; row < rows_; ++row) {
      results_[row] =
          results_[row] / (V::load_unaligned(factors) * V(static_cast<T>(of_row(row_ + row))));
    }
  }

  // The plane is contiguous.
  void store(T* plane) const {
    for (index_t row = 0; row < rows_; ++row) {
      T* const to = plane + (row_ + row) * windows_.columns.outputs + column_;
      if (columns_ == lanes) {
        results_[row].store_unaligned(to);
      } else {
        std::memcpy(to, &results_[row], to_size(columns_) * sizeof(T));
      }
    }
  }

 private:
  V results_[to_size(most_rows)];
  const math::Windows& windows_;
  index_t row_;
  index_t column_;
  index_t rows_;
  index_t columns_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
