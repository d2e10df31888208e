// Nearest and linear resizing of images, on any place.
#pragma once

#include <ndfuse/functors/multiply_add.hpp>
#include <ndfuse/functors/nn/windows.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The two elements between which an output lies along one axis, as offsets, and the share of the
// second.
template <class Real>
struct Neighbours {
  index_t first;
  index_t second;
  Real weight;
};

// Where the outputs of one axis lie among its inputs.
template <class Real>
struct ResizedAxis {
  index_t inputs = 1;
  index_t outputs = 1;
  index_t stride = 0;
  double scale = 1;  // Inputs for each output.
  double shift = 0;  // A half, if pixels are placed by their centres.

  // PyTorch finds positions in float, except to blend doubles, and its rounding decides which pixel
  // is nearest. This does the same, unless the axis is too long for a float to tell pixels apart.
  [[nodiscard]] NDFUSE_FN Neighbours<Real> neighbours(index_t output, bool is_linear) const {
    const bool is_long = larger(inputs, outputs) > (1 << 22);
    return is_long || (is_linear && std::same_as<Real, double>) ? find<double>(output, is_linear)
                                                                : find<float>(output, is_linear);
  }

  template <class T>
  [[nodiscard]] NDFUSE_FN Neighbours<Real> find(index_t output, bool is_linear) const {
    const auto half = static_cast<T>(shift);
    T position = Multiply<T>{}(static_cast<T>(output) + half, static_cast<T>(scale));
    position = is_linear ? larger(Subtract<T>{}(position, half), T{0}) : position;
    const index_t first = smaller(static_cast<index_t>(position), inputs - 1);
    const bool is_last = first + 1 == inputs;
    return {first * stride, (is_last ? first : first + 1) * stride,
            static_cast<Real>(is_last ? T{0} : position - static_cast<T>(first))};
  }
};

// Fills a table with the neighbours of each row, and then of each column.
template <class Real>
struct FindNeighbours {
  ResizedAxis<Real> rows;
  ResizedAxis<Real> columns;
  bool is_linear;
  Neighbours<Real>* table;

  NDFUSE_FN void operator()(index_t item) const {
    table[item] = item < rows.outputs ? rows.neighbours(item, is_linear)
                                      : columns.neighbours(item - rows.outputs, is_linear);
  }
};

// An element with no share is left out, so that an infinity does not turn into NaN.
template <class Real>
struct Blend {
  Real weight;  // The share of the second.

  template <class V>
  NDFUSE_FN V operator()(V first, V second) const {
    return weight == 0 ? first : MultiplyAdd<Real>{}(second, V(weight), first * V(1 - weight));
  }
};

// Computes up to `run` outputs of a row. The result is contiguous.
template <class T, class Real>
struct ResizeRun {
  Images<T> input;
  const Neighbours<Real>* table;
  T* result;
  index_t height;
  index_t width;
  index_t run;
  bool is_linear;

  NDFUSE_FN void operator()(index_t item) const {
    const index_t runs = divide_up(width, run);
    const index_t row = item / runs;
    const index_t begin = item % runs * run;
    const index_t end = smaller(begin + run, width);
    const Neighbours<Real> rows = table[row % height];
    const Neighbours<Real>* const columns = table + height;
    const T* const plane = input.plane(row / height);
    const T* const upper = plane + rows.first;
    T* const to = result + row * width;
    if constexpr (std::floating_point<compute_t<T>>) {
      if (is_linear) {
        for (index_t column = begin; column < end; ++column) {
          const Neighbours<Real> at = columns[column];
          const auto along = [&](const T* from) {
            return Blend<Real>{at.weight}(Real{from[at.first]}, Real{from[at.second]});
          };
          to[column] =
              static_cast<T>(Blend<Real>{rows.weight}(along(upper), along(plane + rows.second)));
        }
        return;
      }
    }
    for (index_t column = begin; column < end; ++column) {
      to[column] = upper[columns[column].first];
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
