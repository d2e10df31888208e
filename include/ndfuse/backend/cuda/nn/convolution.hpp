// Convolutions on a device: a tile of windows is unfolded, and multiplied by the weights.
#pragma once

#include <ndfuse/backend/cuda/gemm.hpp>
#include <ndfuse/plan/nn/convolution_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_engine {

// The element that one tap of one window reads in the channel at an offset.
template <class T>
__device__ T read_tap(const ConvolutionPlan& plan, index_t channel, index_t row, index_t column) {
  if (!plan.windows.rows.contains(row) || !plan.windows.columns.contains(column)) {
    return T{0};
  }
  return static_cast<const T*>(
      plan.input.data)[channel + row * plan.input.row_stride + column * plan.input.column_stride];
}

// Writes a tile of shape (problems, depth, windows). A thread takes one window in one channel.
template <class T>
struct UnfoldWindow {
  ConvolutionPlan plan;
  T* tile;
  index_t first_problem;
  index_t first_window;
  index_t windows;

  __device__ void operator()(index_t item) const {
    const math::WindowAxis& down = plan.windows.rows;
    const math::WindowAxis& across = plan.windows.columns;
    const index_t plane = item / windows;
    const index_t window = first_window + item % windows;
    const index_t row = window / across.outputs;
    const index_t column = window % across.outputs;
    const index_t channel = plan.input_start(first_problem + plane / plan.channels()) +
                            plane % plan.channels() * plan.input.channel_stride;
    index_t to = plane * plan.windows.taps() * windows + item % windows;
    for (index_t tap_row = 0; tap_row < down.size; ++tap_row) {
      for (index_t tap = 0; tap < across.size; ++tap, to += windows) {
        tile[to] =
            read_tap<T>(plan, channel, down.source(row, tap_row), across.source(column, tap));
      }
    }
  }
};

// One element of the result, with no product.
template <class T>
struct ConvolveWindow {
  ConvolutionPlan plan;

  __device__ void operator()(index_t item) const {
    const math::WindowAxis& down = plan.windows.rows;
    const math::WindowAxis& across = plan.windows.columns;
    const index_t plane = item / plan.windows.count();
    const index_t row = item / across.outputs % down.outputs;
    const index_t column = item % across.outputs;
    const T* weight =
        static_cast<const T*>(plan.weights) + plane % (plan.groups * plan.filters) * plan.depth();
    index_t channel = plan.input_start(plane / plan.filters);
    T sum{0};
    for (index_t left = plan.channels(); left > 0; --left, channel += plan.input.channel_stride) {
      for (index_t tap_row = 0; tap_row < down.size; ++tap_row) {
        for (index_t tap = 0; tap < across.size; ++tap, ++weight) {
          const T x =
              read_tap<T>(plan, channel, down.source(row, tap_row), across.source(column, tap));
          sum = math::MultiplyAdd<T>{}(*weight, x, sum);
        }
      }
    }
    static_cast<T*>(plan.result)[item] = sum;
  }
};

}  // namespace cuda_engine

template <>
struct Library<ConvolutionPlan, Cuda> {
  static constexpr index_t tile_elements = index_t{1} << 24;

  template <class T>
  static void run(const ConvolutionPlan& plan, index_t most_elements = tile_elements) {
    cuda_engine::run_in_order(plan.place(), plan.places, [&] {
      // With few filters, an unfolded element would be used too seldom to repay writing it.
      if (plan.filters <= 4 && plan.depth() <= 512) {
        Backend<Cuda>::for_each(plan.problems() * plan.filters * plan.windows.count(), plan.depth(),
                                cuda_engine::ConvolveWindow<T>{plan}, plan.place());
      } else {
        multiply_unfolded<T>(plan, most_elements);
      }
    });
  }

 private:
  // A tile holds whole images, or some of the windows of one.
  template <class T>
  static void multiply_unfolded(const ConvolutionPlan& plan, index_t most_elements) {
    const index_t all_windows = plan.windows.count();
    const index_t depth = plan.depth();
    const index_t room = larger<index_t>(most_elements / (plan.groups * depth), 1);
    const index_t most_windows = smaller(room, all_windows);
    const index_t most_images = smaller(room / most_windows, plan.input.count);
    const Buffer tile = Backend<Cuda>::allocate(
        most_images * plan.groups * depth * most_windows * size_of<T>, plan.place());
    const Dim<3> weight_shape(plan.groups, plan.filters, depth);
    const Dim<3> weight_strides = contiguous_strides(weight_shape);
    const Dim<4> result_strides =
        contiguous_strides(Dim<4>(plan.input.count, plan.groups, plan.filters, all_windows));
    for (index_t image = 0; image < plan.input.count; image += most_images) {
      for (index_t window = 0; window < all_windows; window += most_windows) {
        const index_t images = smaller(most_images, plan.input.count - image);
        const index_t windows = smaller(most_windows, all_windows - window);
        Backend<Cuda>::for_each(images * plan.input.channels * windows, plan.windows.taps(),
                                cuda_engine::UnfoldWindow<T>{plan, reinterpret_cast<T*>(tile.data),
                                                             image * plan.groups, window, windows},
                                plan.place());
        const Dim<4> tile_shape(images, plan.groups, depth, windows);
        const Dim<4> tile_strides = contiguous_strides(tile_shape);
        const Dim<4> result_shape(images, plan.groups, plan.filters, windows);
        ProductPlan product(
            {const_cast<void*>(plan.weights), weight_shape, weight_strides.data(), plan.place()},
            {tile.data, tile_shape, tile_strides.data(), plan.place()},
            {static_cast<T*>(plan.result) + image * result_strides[0] + window, result_shape,
             result_strides.data(), plan.place()},
            nullptr);
        Library<ProductPlan, Cuda>::run<T>(product);
      }
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
