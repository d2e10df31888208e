// Pooling on the host, with a window or a channel in each lane.
#pragma once

#include <ndfuse/backend/cpu/nn/channel_tiles.hpp>
#include <ndfuse/backend/cpu/nn/window_folds.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/nn/pooling.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Computes a tile with a channel in each lane. Each row of a window is combined on its own, so
// that a sum drifts little.
template <std::floating_point T, bool Averages>
void pool_channels(const math::Pooling pooling, const ChannelTile<T> tile) {
  using V = Batch<T>;
  using Reducer = math::PoolReducer<T, Averages>;
  constexpr typename Reducer::Combine combine{};
  const auto [down, across] = pooling.windows;
  const V initial(Reducer::identity());
  index_t result = 0;
  for (index_t row = tile.rows.first_output; row < tile.rows.first_output + tile.rows.outputs;
       ++row) {
    const math::Interval rows = pooling.inputs_of(down, row);
    for (index_t index = 0; index < tile.columns.outputs; ++index) {
      const index_t column = tile.columns.first_output + index;
      const math::Interval columns = pooling.inputs_of(across, column);
      V total = initial;
      for (index_t y = rows.begin; y < rows.end; y += down.dilation) {
        V part = initial;
        for (index_t x = columns.begin; x < columns.end; x += across.dilation) {
          part = apply_to_lanes(combine, part, tile.load(tile.pixel(y, x)));
        }
        total = apply_to_lanes(combine, total, part);
      }
      if constexpr (Averages) {
        total = total / V(static_cast<T>(pooling.divisor_of(row, column)));
      }
      tile.store(result++, total);
    }
  }
}

// The channels of all the images as those of one, if they are evenly spaced.
template <class T>
math::Images<T> merged_images(math::Images<T> images) {
  if (images.image_stride == images.channels * images.channel_stride) {
    images.channels *= std::exchange(images.count, 1);
  }
  return images;
}

// Windows take a lane each if they are even, enough for a batch, and too small for a sum in T to
// drift. Channels take the lanes instead if the windows cannot, or would be gathered one by one.
// Returns false, having done nothing, if neither can.
template <std::floating_point T, bool Averages>
bool pool_in_lanes(const math::PoolWindow<T, Averages>& task) {
  using V = Batch<T>;
  using Reducer = math::PoolReducer<T, Averages>;
  const math::Pooling& pooling = task.pooling;
  const math::Windows& windows = pooling.windows;
  const bool takes_windows =
      !pooling.is_adaptive && windows.columns.outputs >= 4 && windows.taps() <= 256;
  const index_t step = windows.columns.stride * task.input.column_stride;
  const ChannelTiles<T> channel_tiles(
      merged_images(task.input), {windows.rows, pooling.is_adaptive, false},
      {windows.columns, pooling.is_adaptive, false}, windows.taps());
  if (!(takes_windows && WindowReader<T>::loads_batches(step)) && channel_tiles.takes() &&
      larger(windows.rows.size, windows.columns.size) <= 256) {
    channel_tiles.run(task.result,
                      [&](const auto& tile) { pool_channels<T, Averages>(pooling, tile); });
    return true;
  }
  if (!takes_windows) {
    return false;
  }
  const T initial = Reducer::identity();
  const WindowReader<T> reader(task.input, windows, initial);
  const index_t tiles = WindowTile<T>::count(windows);
  const index_t cost = windows.taps() * divide_up(windows.count(), tiles);
  run_items(task.input.count * task.input.channels * tiles, cost, [&](index_t item) {
    WindowTile<T> tile(windows, item % tiles, initial);
    tile.fold(reader, task.input.plane(item / tiles) - task.input.data, task.input.row_stride,
              [](index_t /*tap*/) {
                return [](const V& total, const V& x) {
                  return apply_to_lanes(typename Reducer::Combine{}, total, x);
                };
              });
    if constexpr (Averages) {
      const bool is_given = pooling.divisor != 0;
      tile.divide(
          [&](index_t row) {
            return is_given ? pooling.divisor : pooling.counted_taps(windows.rows, row);
          },
          [&](index_t column) {
            return is_given ? 1 : pooling.counted_taps(windows.columns, column);
          });
    }
    tile.store(task.result + item / tiles * windows.count());
  });
  return true;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
