// Convolutions on the host: products whose panels are packed straight from the image.
#pragma once

#include <ndfuse/backend/cpu/nn/channel_tiles.hpp>
#include <ndfuse/backend/cpu/nn/planar_tiles.hpp>
#include <ndfuse/backend/cpu/nn/window_folds.hpp>
#include <ndfuse/backend/cpu/products/gemm_kernel.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/plan/nn/convolution_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Packs a panel of one problem's unfolded matrix, as BlockedProduct asks for it.
template <std::floating_point T>
struct UnfoldPanel {
  using V = Batch<T>;

  static constexpr index_t lanes = lanes_of<T>;
  static constexpr index_t width = RegisterTile<T>::width;

  const ConvolutionPlan& plan;
  const WindowReader<T>& reader;
  index_t start;         // The offset of the problem's first channel.
  index_t first_window;  // Of the product's column 0.

  void operator()(T* panel, const PanelRange& range) const {
    for (index_t lane = 0; lane < range.columns; lane += lanes) {
      unfold_batch(panel + lane, first_window + range.column + lane,
                   smaller(lanes, range.columns - lane), range);
    }
  }

  // A tap reads the same places in each channel, so those are found once. A batch may hold windows
  // of several rows, which are read one row at a time and added together.
  void unfold_batch(T* panel, index_t window, index_t count, const PanelRange& range) const {
    const auto& [down, across] = plan.windows;
    const index_t taps = plan.windows.taps();
    const index_t first_row = window / across.outputs;
    const index_t first_column = window % across.outputs;
    const index_t panel_stride = taps * width;
    index_t channel = range.step / taps;
    index_t tap_row = range.step % taps / across.size;
    index_t tap = range.step % across.size;
    const index_t whole_channels = range.depth / taps;
    const index_t extra_taps = range.depth % taps;
    for (index_t step = 0; step < smaller(taps, range.depth); ++step) {
      T* const to = panel + step * width;
      const index_t channels = whole_channels + (step < extra_taps ? 1 : 0);
      for (index_t index = 0; index < channels; ++index) {
        V(T{0}).store_unaligned(to + index * panel_stride);
      }
      for (index_t row = first_row, lane = -first_column; lane < count;
           ++row, lane += across.outputs) {
        const index_t source = down.source(row, tap_row);
        if (down.contains(source)) {
          reader.read({start + channel * plan.input.channel_stride + source * plan.input.row_stride,
                       plan.input.channel_stride, channels},
                      -lane, tap, {larger<index_t>(lane, 0), smaller(lane + across.outputs, count)},
                      [=](index_t index, const V& x) {
                        T* const at = to + index * panel_stride;
                        (V::load_unaligned(at) + x).store_unaligned(at);
                      });
        }
      }
      if (++tap == across.size) {
        tap = 0;
        if (++tap_row == down.size) {
          tap_row = 0;
          ++channel;
        }
      }
    }
  }
};

template <>
struct Library<ConvolutionPlan, Cpu> {
  template <class T>
  static void run(const ConvolutionPlan& plan) {
    const math::Images<void>& x = plan.input;
    const ChannelTiles<T> tiles({static_cast<const T*>(x.data), x.count, x.channels, x.image_stride,
                                 x.channel_stride, x.row_stride, x.column_stride},
                                {plan.windows.rows, false, true},
                                {plan.windows.columns, false, true}, plan.windows.taps());
    const index_t plane_stride = plan.windows.count();
    if (plan.filters == 1 && plan.channels() == 1 && tiles.takes()) {
      tiles.run(static_cast<T*>(plan.result),
                [&](const auto& tile) { fold_channels<T>(plan, tile); });
    } else if (const PlanarTiles<T> planar(plan); planar.takes()) {
      planar.run(threads_for_product(loops_of(plan, plane_stride), plan.problems()),
                 [&](const ConvolutionPlan& tile) { run_along_rows<T>(tile, plane_stride); });
    } else {
      run_along_rows<T>(plan, plane_stride);
    }
  }

 private:
  // Neighbouring windows take the lanes. The planes of the result lie `plane_stride` apart.
  template <class T>
  static void run_along_rows(const ConvolutionPlan& plan, index_t plane_stride) {
    const WindowReader<T> reader(plan.input, plan.windows, T{0});
    // With few filters, a product would fill few rows of its tiles. Folding adds its terms in turn,
    // so they must be few as well.
    if (plan.filters <= 2 && plan.depth() <= 512) {
      fold_windows<T>(plan, reader, plane_stride);
    } else {
      multiply_unfolded<T>(plan, reader, plane_stride);
    }
  }

  static MatrixLoops loops_of(const ConvolutionPlan& plan, index_t plane_stride) {
    return {{plan.filters, {plan.depth(), 0, plane_stride}},
            {plan.windows.count(), {0, 0, 1}},
            {plan.depth(), {1, 0, 0}}};
  }

  // Computes a tile of a depthwise convolution. Several windows share each load of the weights.
  template <class T>
  static void fold_channels(const ConvolutionPlan& plan, const ChannelTile<T> tile) {
    using V = Batch<T>;
    constexpr index_t group = 8;
    const auto [down, across] = plan.windows;
    const index_t taps = plan.windows.taps();
    std::fill_n(tile.spare, taps, V(T{0}));
    copy_items<size_of<T>>(
        strided_items(reinterpret_cast<T*>(tile.spare), lanes_of<T>, 1),
        strided_items(static_cast<const T*>(plan.weights) + tile.first_channel * taps, 1, taps),
        taps, tile.channels);
    const index_t width = tile.columns.outputs;
    const index_t count = tile.rows.outputs * width;
    const index_t next_window = across.stride * tile.column_stride;
    const index_t next_row = down.stride * tile.row_stride - width * next_window;
    index_t start = 0;
    index_t column = 0;
    for (index_t first = 0; first < count; first += group) {
      const T* windows[group];
      V sums[group];
      NDFUSE_UNROLL
      for (index_t index = 0; index < group; ++index) {
        // The first window fills the last group.
        windows[index] = tile.pixels + (first + index < count ? start : 0);
        sums[index] = V(T{0});
        start += next_window;
        if (++column == width) {
          column = 0;
          start += next_row;
        }
      }
      const V* weight = tile.spare;
      for (index_t tap_row = 0; tap_row < down.size; ++tap_row) {
        for (index_t tap = 0; tap < across.size; ++tap, ++weight) {
          const index_t offset = tap_row * down.dilation * tile.row_stride +
                                 tap * across.dilation * tile.column_stride;
          NDFUSE_UNROLL
          for (index_t index = 0; index < group; ++index) {
            sums[index] = apply_to_lanes(math::MultiplyAdd<T>{}, *weight,
                                         tile.load(windows[index] + offset), sums[index]);
          }
        }
      }
      NDFUSE_UNROLL
      for (index_t index = 0; index < group; ++index) {
        if (first + index < count) {
          tile.store(first + index, sums[index]);
        }
      }
    }
  }

  template <class T>
  static void fold_windows(const ConvolutionPlan& plan, const WindowReader<T>& reader,
                           index_t plane_stride) {
    using V = Batch<T>;
    const index_t tiles = WindowTile<T>::count(plan.windows);
    const index_t cost = plan.depth() * divide_up(plan.windows.count(), tiles);
    run_items(plan.problems() * plan.filters * tiles, cost, [&](index_t item) {
      const index_t plane = item / tiles;
      const T* weights =
          static_cast<const T*>(plan.weights) + plane % (plan.groups * plan.filters) * plan.depth();
      WindowTile<T> tile(plan.windows, item % tiles, T{0});
      const index_t start = plan.input_start(plane / plan.filters);
      for (index_t channel = 0; channel < plan.channels(); ++channel) {
        tile.fold(reader, start + channel * plan.input.channel_stride, plan.input.row_stride,
                  [weights](index_t tap) {
                    return [weight = V(weights[tap])](const V& sum, const V& x) {
                      return apply_to_lanes(math::MultiplyAdd<T>{}, weight, x, sum);
                    };
                  });
        weights += plan.windows.taps();
      }
      tile.store(static_cast<T*>(plan.result) + plane * plane_stride);
    });
  }

  // An item of work is one panel of windows. If those are few, threads share the filters instead.
  template <class T>
  static void multiply_unfolded(const ConvolutionPlan& plan, const WindowReader<T>& reader,
                                index_t plane_stride) {
    using Blocked = BlockedProduct<T>;
    const index_t windows = plan.windows.count();
    const index_t depth = plan.depth();
    const MatrixLoops loops = loops_of(plan, plane_stride);
    const Blocked blocked(loops);
    const int threads = threads_for_product(loops, plan.problems());
    const index_t panels = divide_up(windows, Blocked::tile_columns);
    const index_t parts = plan.problems() * panels >= index_t{6} * threads ? 1 : threads;
    const auto work = [&](index_t begin, index_t end) {
      const Buffer scratch = allocate_host(blocked.scratch_bytes());
      for (index_t item = begin; item < end;) {
        const index_t count = smaller(end - item, panels - item % panels);
        const index_t problem = item / panels % plan.problems();
        const index_t first = item % panels * Blocked::tile_columns;
        MatrixLoops part = loops;
        part.columns.extent = smaller(count * Blocked::tile_columns, windows - first);
        const ProductSteps start =
            ProductGrid::cut(part.rows, item / panels / plan.problems(), parts, Blocked::tile_rows);
        if (part.rows.extent > 0) {
          const ProductData<T> data{
              static_cast<const T*>(plan.weights) + problem % plan.groups * plan.filters * depth,
              nullptr,
              static_cast<T*>(plan.result) + problem * plan.filters * plane_stride + first};
          blocked.with_scratch(scratch.data)
              .multiply_packed(part, data + start,
                               UnfoldPanel<T>{plan, reader, plan.input_start(problem), first});
        }
        item += count;
      }
    };
    parallel_for(parts * plan.problems() * panels, threads, work);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
