// Max, average and adaptive pooling. They run at once.
#pragma once

#include <ndfuse/backend/cpu/nn/pooling.hpp>
#include <ndfuse/ops/networks/results.hpp>
#include <ndfuse/ops/networks/windows.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>

namespace ndfuse {

/// Each size is one number, or `{height, width}`.
struct MaxPoolOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisSizes stride = {};  ///< By default the kernel's size.
  detail::AxisSizes padding = 0;
  detail::AxisSizes dilation = 1;
  bool ceil_mode = false;  ///< Whether the last window may overhang.
};

struct AvgPoolOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisSizes stride = {};
  detail::AxisSizes padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
  detail::AxisOption divisor_override = {};
};

namespace detail::inline NDFUSE_BUILD {

inline math::WindowAxis pooling_axis(const Spatial& input, const AxisSizes& size,
                                     const MaxPoolOptions& options, int which) {
  math::WindowAxis axis;
  if (!input.has(which)) {
    return axis;
  }
  axis.inputs = input.extent(which);
  axis.size = input.option<index_t>("the kernel's size", size, which, 1);
  axis.stride = options.stride.count == 0
                    ? axis.size
                    : input.option<index_t>("stride", options.stride, which, 1);
  axis.dilation = input.option<index_t>("dilation", options.dilation, which, 1);
  axis.padding = input.option<index_t>("padding", options.padding, which, 0);
  if (axis.padding > axis.size / 2) {
    fail<ValueError>(input.operation(), ": padding is ", axis.padding,
                     ", and must be at most half of the kernel's size, ", axis.size);
  }
  input.count_windows(axis, 2 * axis.padding, options.ceil_mode);
  return axis;
}

inline math::Pooling plan_pooling(const Spatial& input, const AxisSizes& size,
                                  const MaxPoolOptions& options) {
  return {{pooling_axis(input, size, options, 0), pooling_axis(input, size, options, 1)}};
}

inline math::Pooling plan_pooling(const Spatial& input, const AxisSizes& size,
                                  const AvgPoolOptions& options) {
  if (options.divisor_override.value_or(1) == 0) {
    fail<ValueError>(input.operation(), ": divisor_override must not be 0");
  }
  math::Pooling pooling = plan_pooling(
      input, size,
      MaxPoolOptions{
          .stride = options.stride, .padding = options.padding, .ceil_mode = options.ceil_mode});
  pooling.divisor = options.divisor_override.value_or(0);
  pooling.counts_padding = options.count_include_pad;
  return pooling;
}

// Plans adaptive pooling, where `size` is that of the result.
inline math::Pooling plan_pooling(const Spatial& input, const AxisSizes& size) {
  const auto axis = [&](int which) {
    const index_t inputs = input.extent(which);
    const index_t outputs =
        input.has(which) ? input.option<index_t>("the output's size", size, which, 0) : 1;
    const index_t taps = divide_up(inputs, larger<index_t>(outputs, 1));
    return math::WindowAxis{.inputs = inputs, .outputs = outputs, .size = taps, .stride = taps};
  };
  const math::Windows windows{axis(0), axis(1)};
  const auto is_even = [](const math::WindowAxis& along) {
    return along.size * along.outputs == along.inputs;
  };
  return {.windows = windows, .is_adaptive = !is_even(windows.rows) || !is_even(windows.columns)};
}

template <bool Averages, class T, class P>
NDArray<T, DDim, P> pool_images(const Spatial& input, const math::Pooling& pooling,
                                const P& place) {
  const math::Windows& windows = pooling.windows;
  auto result = allocate_array<T>(
      input.operation(),
      input.result_shape(input.channels(), windows.rows.outputs, windows.columns.outputs), place);
  if (result.size() == 0) {
    return result;
  }
  const math::PoolWindow<T, Averages> task{input.images<T>(), pooling, result.data()};
  if constexpr (std::same_as<P, Cpu> && std::floating_point<T>) {
    if (pool_in_lanes(task)) {
      return result;
    }
  }
  Backend<P>::for_each(result.size(), 4 * windows.taps(), task, place);
  return result;
}

template <bool Averages, class X, class... Options>
auto pooling_of(const char* operation, int axes, const X& x, const AxisSizes& size,
                const Options&... options) {
  static_assert(Scalar<value_of<X>> && !ComplexNumber<value_of<X>>,
                "ndfuse: pooling takes real numbers");
  using T = std::conditional_t<Averages, real_t<value_of<X>>, value_of<X>>;
  const auto stored = shared_or_converted<compute_t<T>>(x);
  const Spatial input(operation, axes, borrow(stored));
  const math::Pooling pooling = plan_pooling(input, size, options...);
  if constexpr (Averages && sizeof...(Options) == 0) {
    // Many networks end with the mean of each plane, in which a reduction keeps all lanes busy.
    if (pooling.windows.count() == 1) {
      const DDim planes = axes == 1 ? DDim(-1) : DDim(-2, -1);
      return array_for<X, T>(finished<T>(ndfuse::eval(ndfuse::mean(stored, planes, keepdims))));
    }
  }
  return array_for<X, T>(
      finished<T>(pool_images<Averages, compute_t<T>>(input, pooling, stored.place())));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The largest element of each window along the last axis. Padding never wins, and a NaN always
/// does.
template <Expression X>
[[nodiscard]] auto max_pool1d(const X& x, detail::AxisSizes kernel_size,
                              const MaxPoolOptions& options = {}) {
  return detail::pooling_of<false>("max_pool1d", 1, x, kernel_size, options);
}

/// The same over the last two axes. The kernel's size is one number, or `{height, width}`.
template <Expression X>
[[nodiscard]] auto max_pool2d(const X& x, detail::AxisSizes kernel_size,
                              const MaxPoolOptions& options = {}) {
  return detail::pooling_of<false>("max_pool2d", 2, x, kernel_size, options);
}

/// The mean of each window. What overhangs the padding in ceil mode is not counted.
template <Expression X>
[[nodiscard]] auto avg_pool1d(const X& x, detail::AxisSizes kernel_size,
                              const AvgPoolOptions& options = {}) {
  return detail::pooling_of<true>("avg_pool1d", 1, x, kernel_size, options);
}

template <Expression X>
[[nodiscard]] auto avg_pool2d(const X& x, detail::AxisSizes kernel_size,
                              const AvgPoolOptions& options = {}) {
  return detail::pooling_of<true>("avg_pool2d", 2, x, kernel_size, options);
}

/// These choose windows that cover the input and give a result of the size wanted.
template <Expression X>
[[nodiscard]] auto adaptive_max_pool1d(const X& x, detail::AxisSizes output_size) {
  return detail::pooling_of<false>("adaptive_max_pool1d", 1, x, output_size);
}

template <Expression X>
[[nodiscard]] auto adaptive_max_pool2d(const X& x, detail::AxisSizes output_size) {
  return detail::pooling_of<false>("adaptive_max_pool2d", 2, x, output_size);
}

template <Expression X>
[[nodiscard]] auto adaptive_avg_pool1d(const X& x, detail::AxisSizes output_size) {
  return detail::pooling_of<true>("adaptive_avg_pool1d", 1, x, output_size);
}

template <Expression X>
[[nodiscard]] auto adaptive_avg_pool2d(const X& x, detail::AxisSizes output_size) {
  return detail::pooling_of<true>("adaptive_avg_pool2d", 2, x, output_size);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
