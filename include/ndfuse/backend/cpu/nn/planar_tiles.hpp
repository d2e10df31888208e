// Cuts a convolution into tiles whose inputs are copied to planes with dense rows. Where the
// channels are last in memory, each tap would otherwise gather its elements one by one.
#pragma once

#include <algorithm>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/nn/window_reader.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/plan/nn/convolution_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A tile is some whole rows of windows or a part of one row, in all the channels of one image. So
// its results follow each other in each plane.
template <std::floating_point T>
class PlanarTiles {
  static constexpr index_t most_elements = (index_t{512} << 10) / size_of<T>;
  static constexpr index_t line = cache_line / size_of<T>;

 public:
  explicit PlanarTiles(const ConvolutionPlan& plan)
      : plan_(plan), height_(plan.windows.rows.outputs), width_(plan.windows.columns.outputs) {
    while (!fits() && (height_ > 1 || width_ > 4 * lanes_of<T>)) {
      index_t& halved = height_ > 1 ? height_ : width_;
      halved = divide_up(halved, index_t{2});
    }
  }

  // The copy must spare a gather, and the taps must read as many elements as it moves.
  [[nodiscard]] bool takes() const {
    const auto& [down, across] = plan_.windows;
    return !WindowReader<T>::loads_batches(across.stride * plan_.input.column_stride) &&
           WindowReader<T>::loads_batches(across.stride) && fits() &&
           down.reach(height_) * across.reach(width_) <= height_ * width_ * plan_.windows.taps();
  }

  // Calls convolve(tile) with a plan for each tile. Its planes of results lie as far apart as those
  // of the whole. If the tiles are few, they are taken in turn, and threads may share each one.
  template <class Convolve>
  void run(int threads, const Convolve& convolve) const {
    const math::Windows& windows = plan_.windows;
    const index_t down = divide_up(windows.rows.outputs, height_);
    const index_t across = divide_up(windows.columns.outputs, width_);
    const index_t tiles = plan_.input.count * down * across;
    const auto work = [&](index_t begin, index_t end) {
      const Buffer scratch = allocate_host(plan_.input.channels * plane_stride() * size_of<T>);
      for (index_t item = begin; item < end; ++item) {
        convolve(load(reinterpret_cast<T*>(scratch.data), item / (down * across),
                      item / across % down * height_, item % across * width_));
      }
    };
    parallel_for(tiles, tiles % threads == 0 || tiles >= index_t{4} * threads ? threads : 1, work);
  }

 private:
  // An odd number of cache lines, so that the planes do not compete for the cache's sets.
  [[nodiscard]] index_t plane_stride() const {
    const index_t pixels = plan_.windows.rows.reach(height_) * plan_.windows.columns.reach(width_);
    return (divide_up(pixels, line) | 1) * line;
  }

  [[nodiscard]] bool fits() const { return plane_stride() <= most_elements / plan_.input.channels; }

  // Narrows an axis to some of its windows and the inputs under them, and returns the first input.
  static index_t cut(math::WindowAxis& axis, index_t first, index_t most) {
    axis.outputs = smaller(most, axis.outputs - first);
    const index_t start = axis.source(first, 0);
    const index_t begin = std::clamp<index_t>(start, 0, axis.inputs - 1);
    axis.inputs = std::clamp(start + axis.span(axis.outputs), begin + 1, axis.inputs) - begin;
    axis.padding = begin - start;
    return begin;
  }

  // Copies the inputs of the tile that starts at a window, and returns its plan.
  ConvolutionPlan load(T* planes, index_t image, index_t row, index_t column) const {
    const math::Images<void>& x = plan_.input;
    ConvolutionPlan tile = plan_;
    const T* const from = static_cast<const T*>(x.data) + image * x.image_stride +
                          cut(tile.windows.rows, row, height_) * x.row_stride +
                          cut(tile.windows.columns, column, width_) * x.column_stride;
    const index_t height = tile.windows.rows.inputs;
    const index_t width = tile.windows.columns.inputs;
    // Rows that follow each other take one copy.
    const index_t rows = x.row_stride == width * x.column_stride ? height : 1;
    for (index_t first = 0; first < height; first += rows) {
      copy_items<size_of<T>>(
          strided_items(planes + first * width, plane_stride(), 1),
          strided_items(from + first * x.row_stride, x.channel_stride, x.column_stride), x.channels,
          rows * width);
    }
    tile.input = {planes, 1, x.channels, 0, plane_stride(), width, 1};
    tile.result = static_cast<T*>(plan_.result) +
                  image * plan_.groups * plan_.filters * plan_.windows.count() +
                  row * plan_.windows.columns.outputs + column;
    return tile;
  }

  const ConvolutionPlan& plan_;
  index_t height_;
  index_t width_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
