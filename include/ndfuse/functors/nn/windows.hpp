// Where the windows of a convolution or a pooling lie in a stack of images.
#pragma once

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// An array of shape (images, channels, height, width). A signal has a height of 1.
template <class T>
struct Images {
  const T* data;
  index_t count;
  index_t channels;
  index_t image_stride;
  index_t channel_stride;
  index_t row_stride;
  index_t column_stride;

  // A plane is one channel of one image.
  [[nodiscard]] NDFUSE_FN const T* plane(index_t index) const {
    return data + index / channels * image_stride + index % channels * channel_stride;
  }
};

// The windows along one axis. The positions that a window reads are its taps. With a size of 3, a
// stride of 2, a dilation of 1 and a padding of 1:
//
//   input     -1  0  1  2  3  4
//   window 0   x  x  x
//   window 1         x  x  x
struct WindowAxis {
  index_t inputs = 1;
  index_t outputs = 1;
  index_t size = 1;
  index_t stride = 1;
  index_t dilation = 1;
  index_t padding = 0;  // Before the first input.

  // The input that a tap reads. It is out of range in the padding.
  [[nodiscard]] NDFUSE_FN index_t source(index_t output, index_t tap) const {
    return output * stride + tap * dilation - padding;
  }

  // How many positions some consecutive windows lie over.
  [[nodiscard]] NDFUSE_FN index_t span(index_t windows) const {
    return (windows - 1) * stride + (size - 1) * dilation + 1;
  }

  // At most how many of those are inputs, and not padding.
  [[nodiscard]] NDFUSE_FN index_t reach(index_t windows) const {
    return smaller(span(windows), inputs);
  }

  [[nodiscard]] NDFUSE_FN bool contains(index_t input) const {
    return input >= 0 && input < inputs;
  }
};

struct Windows {
  WindowAxis rows;
  WindowAxis columns;

  [[nodiscard]] NDFUSE_FN index_t count() const { return rows.outputs * columns.outputs; }
  [[nodiscard]] NDFUSE_FN index_t taps() const { return rows.size * columns.size; }
};

// Some consecutive numbers. There are none unless `begin` is less than `end`.
struct Interval {
  index_t begin;
  index_t end;
};

// The numbers i of an interval for which 0 <= start + i * step < limit.
NDFUSE_FN inline Interval within(Interval numbers, index_t start, index_t step, index_t limit) {
  if (start + numbers.begin * step < 0) {
    numbers.begin = divide_up(-start, step);
  }
  if (start + (numbers.end - 1) * step >= limit) {
    numbers.end = start < limit ? divide_up(limit - start, step) : 0;
  }
  return numbers;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
