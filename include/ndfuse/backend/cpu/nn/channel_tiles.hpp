// Folds windows with a channel in each lane, for pooling and depthwise convolutions. The batches
// are then full whatever the images' size and layout, and the windows' stride.
#pragma once

#include <algorithm>
#include <utility>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/nn/windows.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A tile is a rectangle of windows in a batch of channels. The pixels that it reads are copied to a
// patch, with one batch for each pixel and zeros for the padding. Its results are transposed back.
template <std::floating_point T>
class ChannelTiles {
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t most_pixels = 2048;  // Of a patch, which stays in the L2 cache.

 public:
  // A tile along one axis.
  struct Side {
    index_t first_output;
    index_t outputs;
    index_t first_input;  // It is negative in the padding.
    index_t inputs;
  };

  struct Tile {
    index_t first_channel;
    index_t channels;
    Side rows;
    Side columns;
    const V* patch;
    V* results;
    V* spare;  // Room for a batch for each tap.
  };

  // Adaptive windows start at even fractions of an axis, and may be one longer than their size.
  ChannelTiles(const math::Windows& windows, bool is_adaptive)
      : windows_(windows), is_adaptive_(is_adaptive) {}

  // The channels must fill over half a batch, and the windows must read most of their patch.
  [[nodiscard]] bool takes(index_t channels) const {
    const auto fits = [&](const math::WindowAxis& axis) {
      return axis.stride <= 2 * axis.size && span(axis, 1) <= most_pixels;
    };
    return 2 * channels > lanes && fits(windows_.rows) && fits(windows_.columns) &&
           pixels(1, 1) <= most_pixels / 4;
  }

  // fold(tile) fills the tile's results. The whole result is contiguous.
  template <class Fold>
  void run(const math::Images<T>& input, T* result, const Fold& fold) const {
    const auto shape = tile_shape();
    const index_t height = shape.first;
    const index_t width = shape.second;
    const index_t down = divide_up(windows_.rows.outputs, height);
    const index_t across = divide_up(windows_.columns.outputs, width);
    const index_t batches = divide_up(input.channels, lanes);
    const index_t patch_size = pixels(height, width);
    const auto work = [&](index_t begin, index_t end) {
      const Buffer scratch =
          allocate_host((patch_size + height * width + windows_.taps()) * batch_bytes);
      V* const patch = reinterpret_cast<V*>(scratch.data);
      for (index_t item = begin; item < end; ++item) {
        const index_t image = item / (across * down * batches);
        const index_t channel = item / (across * down) % batches * lanes;
        const Tile tile{channel,
                        smaller(lanes, input.channels - channel),
                        side(windows_.rows, item / across % down * height, height),
                        side(windows_.columns, item % across * width, width),
                        patch,
                        patch + patch_size,
                        patch + patch_size + height * width};
        const index_t plane = image * input.channels + channel;
        load(patch, tile, input.plane(plane), input);
        fold(tile);
        store(result + plane * windows_.count(), tile);
      }
    };
    run_item_ranges(input.count * batches * down * across, height * width * windows_.taps() * lanes,
                    work);
  }

 private:
  // How many inputs some consecutive windows may reach over.
  [[nodiscard]] index_t span(const math::WindowAxis& axis, index_t outputs) const {
    return (outputs - 1) * axis.stride + (axis.size - 1) * axis.dilation + (is_adaptive_ ? 2 : 1);
  }

  [[nodiscard]] index_t pixels(index_t height, index_t width) const {
    return span(windows_.rows, height) * span(windows_.columns, width);
  }

  // Tiles that are near square copy the fewest pixels twice, and wide ones copy faster.
  [[nodiscard]] std::pair<index_t, index_t> tile_shape() const {
    index_t height = smaller(windows_.rows.outputs, most_pixels);
    index_t width = smaller(windows_.columns.outputs, most_pixels);
    while (pixels(height, width) > most_pixels) {
      index_t& halved = height > 1 && 8 * height > width ? height : width;
      halved = divide_up(halved, index_t{2});
    }
    return {height, width};
  }

  [[nodiscard]] Side side(const math::WindowAxis& axis, index_t first, index_t most) const {
    const index_t outputs = smaller(most, axis.outputs - first);
    return {first, outputs,
            is_adaptive_ ? first * axis.inputs / axis.outputs : axis.source(first, 0),
            span(axis, outputs)};
  }

  static Strided as_pixels(const V* batches) {
    return strided_items(reinterpret_cast<const T*>(batches), lanes, 1);
  }

  void load(V* patch, const Tile& tile, const T* plane, const math::Images<T>& input) const {
    const auto inside = [](const Side& along, const math::WindowAxis& axis) {
      const math::Interval pixels_of_patch{0, along.inputs};
      return math::within(pixels_of_patch, along.first_input, 1, axis.inputs);
    };
    const math::Interval rows = inside(tile.rows, windows_.rows);
    const math::Interval columns = inside(tile.columns, windows_.columns);
    std::fill_n(patch, tile.rows.inputs * tile.columns.inputs, V(T{0}));
    for (index_t row = rows.begin; row < rows.end && columns.begin < columns.end; ++row) {
      const T* const from = plane + (tile.rows.first_input + row) * input.row_stride +
                            (tile.columns.first_input + columns.begin) * input.column_stride;
      copy_items<size_of<T>>(as_pixels(patch + row * tile.columns.inputs + columns.begin),
                             strided_items(from, input.column_stride, input.channel_stride),
                             columns.end - columns.begin, tile.channels);
    }
  }

  // Whole rows of results follow each other, and so take one copy.
  void store(T* plane, const Tile& tile) const {
    const index_t row_size = windows_.columns.outputs;
    const index_t rows = tile.columns.outputs == row_size ? tile.rows.outputs : 1;
    for (index_t row = 0; row < tile.rows.outputs; row += rows) {
      T* const to = plane + (tile.rows.first_output + row) * row_size + tile.columns.first_output;
      copy_items<size_of<T>>(strided_items(to, 1, windows_.count()),
                             as_pixels(tile.results + row * tile.columns.outputs),
                             rows * tile.columns.outputs, tile.channels);
    }
  }

  math::Windows windows_;
  bool is_adaptive_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
