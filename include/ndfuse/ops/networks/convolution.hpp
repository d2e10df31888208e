// The convolutions of a network, which are cross-correlations. They run at once.
#pragma once

#include <ndfuse/backend/cpu/nn/convolution.hpp>
#include <ndfuse/ops/networks/results.hpp>
#include <ndfuse/ops/networks/windows.hpp>

namespace ndfuse {

/// Each size is one number, or `{height, width}`.
struct ConvOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisSizes stride = 1;
  detail::ConvPadding padding = 0;  ///< Zeros at each end, or "same" or "valid".
  detail::AxisSizes dilation = 1;
  detail::Extent groups = 1;
};

namespace detail::inline NDFUSE_BUILD {

inline math::WindowAxis convolution_axis(const Spatial& input, const ArrayRef& weight,
                                         const ConvOptions& options, int which) {
  math::WindowAxis axis;
  if (!input.has(which)) {
    return axis;
  }
  axis.inputs = input.extent(which);
  axis.size = input.option<index_t>("the kernel's size", weight.extent(1 - which), which, 1);
  axis.stride = input.option<index_t>("stride", options.stride, which, 1);
  axis.dilation = input.option<index_t>("dilation", options.dilation, which, 1);
  index_t all_padding = 2 * input.option<index_t>("padding", options.padding, which, 0);
  if (options.padding.is_same) {
    if (axis.stride != 1) {
      fail<ValueError>(input.operation(), ": 'same' padding needs a stride of 1, not ",
                       axis.stride);
    }
    all_padding = axis.dilation * (axis.size - 1);
  }
  axis.padding = all_padding / 2;  // An odd one goes to the end.
  input.count_windows(axis, all_padding, false);
  return axis;
}

inline math::Windows convolution_windows(const Spatial& input, const ArrayRef& weight,
                                         const ConvOptions& options) {
  const index_t groups = input.option<index_t>("groups", options.groups.value, 1, 1);
  if (weight.rank() != input.axes() + 2 || weight.shape[0] % groups != 0 ||
      weight.shape[1] * groups != input.channels()) {
    fail<ShapeError>(input.operation(), ": for shape ", input.shape(), " in ", groups,
                     " group(s), a weight of shape ", weight.shape,
                     " must be (filters, channels / groups, ",
                     input.axes() == 1 ? "length" : "height, width",
                     "), and the groups must divide the filters");
  }
  return {convolution_axis(input, weight, options, 0), convolution_axis(input, weight, options, 1)};
}

template <class T, class P>
NDArray<T, DDim, P> convolve_images(const char* operation, int axes, const ConstArray<T, P>& x,
                                    ConstArray<T, P> weight, const ConvOptions& options) {
  const Spatial input(operation, axes, borrow(x));
  const math::Windows windows = convolution_windows(input, borrow(weight), options);
  const index_t filters = weight.shape()[0];
  auto result = allocate_array<T>(
      operation, input.result_shape(filters, windows.rows.outputs, windows.columns.outputs),
      common_place(operation, x.place(), weight.place()));
  if (result.size() == 0 || x.size() == 0) {
    result.fill(0);
    return result;
  }
  if (!weight.is_contiguous()) {
    weight = copy_as<T>(weight);
  }
  const ConvolutionPlan plan{
      .input = input.images<void>(),
      .weights = weight.data(),
      .result = result.data(),
      .places = {borrow(x).place, borrow(weight).place, borrow(result).place},
      .windows = windows,
      .groups = options.groups.value,
      .filters = filters / options.groups.value};
  Library<ConvolutionPlan, P>::template run<T>(plan);
  return result;
}

// A view of the bias that broadcasts along the channels of a result.
template <class Bias>
auto bias_of_filters(const char* operation, int axes, const Bias& bias, const DDim& weight_shape) {
  if (bias.rank() != 1 || weight_shape.rank() == 0 ||
      extent_from_end(bias.shape(), 0) != weight_shape[0]) {
    fail<ShapeError>(operation, ": a bias of shape ", bias.shape(),
                     " does not have one value for each filter of shape ", weight_shape);
  }
  const auto stored = evaluate_for_reading(bias);
  Layout layout = layout_of(stored);
  for (int axis = 0; axis < axes; ++axis) {
    layout.push_back(1, 0);
  }
  return view_of<DDim>(stored, layout);
}

template <class X, class Weight, class... Bias>
auto convolution_of(const char* operation, int axes, const ConvOptions& options, const X& x,
                    const Weight& weight, const Bias&... bias) {
  using T = layer_result_t<X, Weight, Bias...>;
  using Wide = compute_t<T>;
  const auto sums = convolve_images<Wide, place_of<X>>(
      operation, axes, shared_or_converted<Wide>(x), shared_or_converted<Wide>(weight), options);
  return array_for<X, T>(
      finished<T>(sums, bias_of_filters(operation, axes, bias, DDim(weight.shape()))...));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Slides filters of shape (filters, channels / groups, length) along signals of shape (batch,
/// channels, length). The batch axis may be left out.
template <Expression X, Expression Weight>
[[nodiscard]] auto conv1d(const X& x, const Weight& weight, const ConvOptions& options = {}) {
  return detail::convolution_of("conv1d", 1, options, x, weight);
}

template <Expression X, Expression Weight, Expression Bias>
[[nodiscard]] auto conv1d(const X& x, const Weight& weight, const Bias& bias,
                          const ConvOptions& options = {}) {
  return detail::convolution_of("conv1d", 1, options, x, weight, bias);
}

/// Slides filters of shape (filters, channels / groups, height, width) over images of shape (batch,
/// channels, height, width). The batch axis may be left out.
template <Expression X, Expression Weight>
[[nodiscard]] auto conv2d(const X& x, const Weight& weight, const ConvOptions& options = {}) {
  return detail::convolution_of("conv2d", 2, options, x, weight);
}

template <Expression X, Expression Weight, Expression Bias>
[[nodiscard]] auto conv2d(const X& x, const Weight& weight, const Bias& bias,
                          const ConvOptions& options = {}) {
  return detail::convolution_of("conv2d", 2, options, x, weight, bias);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
