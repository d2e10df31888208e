// Pooling on the host, with a window in each lane.
#pragma once

#include <ndfuse/backend/cpu/nn/window_folds.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/nn/pooling.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Returns false, having done nothing, for windows that are better taken one at a time: those that
// are uneven, too few for a batch, or so large that a sum in T would drift.
template <std::floating_point T, bool Averages>
bool pool_in_lanes(const math::PoolWindow<T, Averages>& task) {
  using V = Batch<T>;
  using Reducer = math::PoolReducer<T, Averages>;
  const math::Pooling& pooling = task.pooling;
  const math::Windows& windows = pooling.windows;
  if (pooling.is_adaptive || windows.columns.outputs < 4 || windows.taps() > 256) {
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
