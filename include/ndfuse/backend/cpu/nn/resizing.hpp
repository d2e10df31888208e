// Resizing on the host, with a channel in each lane.
#pragma once

#include <cstring>

#include <ndfuse/backend/cpu/nn/channel_tiles.hpp>
#include <ndfuse/functors/nn/resizing.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// An axis that is resized, as ChannelTiles takes it.
template <class Real>
struct TiledResizing : math::ResizedAxis<Real> {
  const math::Neighbours<Real>* table;
  index_t taps;

  static constexpr bool reads_padding = false;

  [[nodiscard]] index_t first_input(index_t output) const { return table[output].first; }

  // The rounding of the positions may add two inputs to the two that the last output reads.
  [[nodiscard]] index_t most_inputs(index_t count) const {
    const double distance = static_cast<double>(count - 1) * this->scale;
    return smaller(static_cast<index_t>(distance) + 4, this->inputs);
  }

  [[nodiscard]] bool is_dense() const { return this->inputs <= taps * this->outputs; }
};

template <class T, class Real>
void resize_channels(const math::FindNeighbours<Real> find, const ChannelTile<T> tile) {
  const auto* const columns = find.table + find.rows.outputs + tile.columns.first_output;
  index_t result = 0;
  for (index_t row = 0; row < tile.rows.outputs; ++row) {
    const math::Neighbours<Real> down = find.table[tile.rows.first_output + row];
    for (index_t column = 0; column < tile.columns.outputs; ++column, ++result) {
      const math::Neighbours<Real> across = columns[column];
      const auto along = [&](index_t y) {
        return apply_to_lanes(math::Blend<Real>{across.weight},
                              tile.load(tile.pixel(y, across.first)),
                              tile.load(tile.pixel(y, across.second)));
      };
      if (find.is_linear) {
        tile.store(result, apply_to_lanes(math::Blend<Real>{down.weight}, along(down.first),
                                          along(down.second)));
      } else {
        std::memcpy(tile.results + result * tile.lanes, tile.pixel(down.first, across.first),
                    sizeof(T) * to_size(tile.lanes));
      }
    }
  }
}

// Returns false, having done nothing, if the channels cannot take the lanes.
template <class T, class Real>
bool resize_in_lanes(const math::Images<T>& input, math::FindNeighbours<Real> find, T* result) {
  find.rows.stride = find.columns.stride = 1;  // A tile has strides of its own.
  const index_t taps = find.is_linear ? 2 : 1;
  const ChannelTiles<T, TiledResizing<Real>> tiles(
      input, {find.rows, find.table, taps}, {find.columns, find.table + find.rows.outputs, taps},
      taps * taps);
  if (!tiles.takes()) {
    return false;
  }
  run_items(find.rows.outputs + find.columns.outputs, 8, find);
  tiles.run(result, [&](const ChannelTile<T>& tile) { resize_channels(find, tile); });
  return true;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
