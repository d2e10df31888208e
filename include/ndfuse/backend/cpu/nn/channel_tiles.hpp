// Computes images with a channel in each lane, for pooling, resizing and depthwise convolutions.
// The batches are then full whatever the images' size and layout, and the windows' stride.
#pragma once

#include <algorithm>
#include <utility>

#include <ndfuse/backend/cpu/kernels/copy.hpp>
#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/simd/narrow_storage.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/nn/windows.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A rectangle of outputs in a batch of channels, and the pixels that they read. The channels of a
// pixel follow each other, and so do those of a result.
template <class T>
struct ChannelTile {
  using V = Batch<compute_t<T>>;

  static constexpr index_t lanes = lanes_of<compute_t<T>>;

  // The tile along one axis.
  struct Side {
    index_t first_output;
    index_t outputs;
    index_t first_input;  // It is negative in the padding.
    index_t inputs;
  };

  index_t first_channel;
  index_t channels;
  Side rows;
  Side columns;
  T* results;
  V* spare;  // Room for a batch for each tap.
  const T* pixels = nullptr;
  index_t row_stride = 0;
  index_t column_stride = 0;

  // The row and the column count from the start of the image.
  [[nodiscard]] const T* pixel(index_t row, index_t column) const {
    return pixels +
           ((row - rows.first_input) * row_stride + (column - columns.first_input) * column_stride);
  }

  static V load(const T* from) {
    return Storage<compute_t<T>, T>::load(reinterpret_cast<const std::byte*>(from));
  }

  void store(index_t result, const V& batch) const {
    Storage<compute_t<T>, T>::store(reinterpret_cast<std::byte*>(results + result * lanes), batch);
  }
};

// An axis of windows, as ChannelTiles takes it. Adaptive windows start at even fractions of the
// axis, and may be one longer than their size.
struct TiledWindows : math::WindowAxis {
  bool is_adaptive;
  bool reads_padding;

  [[nodiscard]] index_t first_input(index_t output) const {
    return is_adaptive ? output * inputs / outputs : source(output, 0);
  }

  [[nodiscard]] index_t most_inputs(index_t windows) const {
    return span(windows) + (is_adaptive ? 1 : 0);
  }

  // Whether the windows read most of the inputs that they lie over.
  [[nodiscard]] bool is_dense() const { return stride <= 2 * size; }
};

// Cuts images into tiles. Pixels whose channels follow each other may be read where they lie.
// Others are copied to a patch, with zeros for the padding. The results are transposed back.
template <class T, class Axis = TiledWindows>
class ChannelTiles {
  using Tile = ChannelTile<T>;
  using Side = typename Tile::Side;

  static constexpr index_t lanes = Tile::lanes;
  static constexpr index_t most_pixels = 2048;  // Of a patch, which stays in the L2 cache.

 public:
  // An output reads `taps` pixels.
  ChannelTiles(const math::Images<T>& input, const Axis& rows, const Axis& columns, index_t taps)
      : input_(input), rows_(rows), columns_(columns), taps_(taps) {}

  // The channels must fill over half a batch, and a patch that is copied must be worth it.
  [[nodiscard]] bool takes() const {
    const auto fits = [&](const Axis& axis) {
      return (axis.is_dense() || (has_dense_batches() && !axis.reads_padding)) &&
             axis.most_inputs(1) <= most_pixels;
    };
    return 2 * input_.channels > lanes && fits(rows_) && fits(columns_) &&
           pixels(1, 1) <= most_pixels / 4;
  }

  // fold(tile) fills the tile's results. The whole result is contiguous.
  template <class Fold>
  void run(T* result, const Fold& fold) const {
    const auto shape = tile_shape();
    const index_t height = shape.first;
    const index_t width = shape.second;
    const index_t down = divide_up(rows_.outputs, height);
    const index_t across = divide_up(columns_.outputs, width);
    const index_t batches = divide_up(input_.channels, lanes);
    const index_t channels = smaller(lanes, input_.channels);
    const auto work = [&](index_t begin, index_t end) {
      const Buffer scratch =
          allocate_host((taps_ + height * width + pixels(height, width)) * batch_bytes);
      auto* const spare = reinterpret_cast<typename Tile::V*>(scratch.data);
      T* const results = reinterpret_cast<T*>(spare + taps_);
      for (index_t item = begin; item < end; ++item) {
        const index_t first_plane = item / (across * down * batches) * input_.channels;
        const index_t channel = item / (across * down) % batches * lanes;
        // The last batch overlaps the one before.
        Tile tile{smaller(channel, input_.channels - channels),
                  channels,
                  side(rows_, item / across % down * height, height),
                  side(columns_, item % across * width, width),
                  results,
                  spare};
        find_pixels(tile, input_.plane(first_plane + tile.first_channel),
                    results + height * width * lanes);
        fold(tile);
        store(result + (first_plane + channel) * rows_.outputs * columns_.outputs, tile,
              channel - tile.first_channel);
      }
    };
    run_item_ranges(input_.count * batches * down * across, height * width * taps_ * lanes, work);
  }

 private:
  [[nodiscard]] bool has_dense_batches() const {
    return input_.channel_stride == 1 && input_.channels >= lanes;
  }

  [[nodiscard]] index_t pixels(index_t height, index_t width) const {
    return rows_.most_inputs(height) * columns_.most_inputs(width);
  }

  // Tiles that are near square copy the fewest pixels twice, and wide ones copy faster.
  [[nodiscard]] std::pair<index_t, index_t> tile_shape() const {
    index_t height = smaller(rows_.outputs, most_pixels);
    index_t width = smaller(columns_.outputs, most_pixels);
    while (larger(height * width, pixels(height, width)) > most_pixels) {
      index_t& halved = height > 1 && 8 * height > width ? height : width;
      halved = divide_up(halved, index_t{2});
    }
    return {height, width};
  }

  static Side side(const Axis& axis, index_t first, index_t most) {
    const index_t outputs = smaller(most, axis.outputs - first);
    const Side whole{first, outputs, axis.first_input(first), axis.most_inputs(outputs)};
    const math::Interval kept = inside(whole, axis);
    return axis.reads_padding
               ? whole
               : Side{first, outputs, whole.first_input + kept.begin, kept.end - kept.begin};
  }

  // Those of a side's inputs that are not padding, counted from its first.
  static math::Interval inside(const Side& along, const Axis& axis) {
    const math::Interval all{0, along.inputs};
    return math::within(all, along.first_input, 1, axis.inputs);
  }

  void find_pixels(Tile& tile, const T* plane, T* patch) const {
    const math::Interval rows = inside(tile.rows, rows_);
    const math::Interval columns = inside(tile.columns, columns_);
    const index_t width = columns.end - columns.begin;
    const bool has_padding =
        rows.end - rows.begin < tile.rows.inputs || width < tile.columns.inputs;
    const auto start_of = [&](index_t row) {
      return plane + ((tile.rows.first_input + row) * input_.row_stride +
                      (tile.columns.first_input + columns.begin) * input_.column_stride);
    };
    // Pixels that lie far apart compete for the cache's sets, so a copy is quicker to read again.
    const bool is_read_often = tile.rows.outputs * tile.columns.outputs * taps_ >
                               3 * tile.rows.inputs * tile.columns.inputs;
    if (has_dense_batches() && !has_padding && !is_read_often) {
      tile.pixels = start_of(0);
      tile.row_stride = input_.row_stride;
      tile.column_stride = input_.column_stride;
      return;
    }
    tile.pixels = patch;
    tile.row_stride = tile.columns.inputs * lanes;
    tile.column_stride = lanes;
    if (has_padding || tile.channels < lanes) {
      std::fill_n(patch, tile.rows.inputs * tile.row_stride, T{});
    }
    for (index_t row = rows.begin; row < rows.end && width > 0; ++row) {
      copy_items<size_of<T>>(
          strided_items(patch + row * tile.row_stride + columns.begin * lanes, lanes, 1),
          strided_items(start_of(row), input_.column_stride, input_.channel_stride), width,
          tile.channels);
    }
  }

  // Stores the channels from `first_lane` on. Whole rows of results follow each other, and so take
  // one copy.
  void store(T* plane, const Tile& tile, index_t first_lane) const {
    const index_t row_size = columns_.outputs;
    const index_t rows = tile.columns.outputs == row_size ? tile.rows.outputs : 1;
    for (index_t row = 0; row < tile.rows.outputs; row += rows) {
      T* const to = plane + (tile.rows.first_output + row) * row_size + tile.columns.first_output;
      copy_items<size_of<T>>(
          strided_items(to, 1, rows_.outputs * row_size),
          strided_items(tile.results + row * tile.columns.outputs * lanes + first_lane, lanes, 1),
          rows * tile.columns.outputs, tile.channels - first_lane);
    }
  }

  math::Images<T> input_;
  Axis rows_;
  Axis columns_;
  index_t taps_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
