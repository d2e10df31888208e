// Resizing of signals and images. It runs at once.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cpu/nn/resizing.hpp>
#include <ndfuse/ops/networks/results.hpp>
#include <ndfuse/ops/networks/windows.hpp>

namespace ndfuse {

enum class Interpolation : std::uint8_t {
  nearest,        ///< The input under the start of each output, as OpenCV picks it.
  nearest_exact,  ///< The input under its centre, as Pillow does.
  linear,         ///< Of signals.
  bilinear,       ///< Of images.
};

/// One of `size` and `scale_factor` is needed. Each is one number, or `{height, width}`.
struct InterpolateOptions {
  detail::NamedFieldsOnly guard = {};
  detail::AxisSizes size = {};
  detail::PerAxis<double> scale_factor = {};
  Interpolation mode = Interpolation::nearest;
  bool align_corners = false;  ///< Whether the corner pixels' centres line up, not their edges.
};

namespace detail::inline NDFUSE_BUILD {

inline bool is_linear(Interpolation mode) {
  return mode == Interpolation::linear || mode == Interpolation::bilinear;
}

// Checks the options, and returns the number of spatial axes.
inline int resized_axes(const DDim& shape, const InterpolateOptions& options, bool is_floating) {
  const int axes = shape.rank() - 2;
  if ((axes != 1 && axes != 2) || (options.mode == Interpolation::linear && axes != 1) ||
      (options.mode == Interpolation::bilinear && axes != 2)) {
    fail<ShapeError>("interpolate: shape ", shape, " must be (batch, channels, length), for ",
                     "nearest or linear, or (batch, channels, height, width), for nearest or ",
                     "bilinear");
  }
  if ((options.size.count == 0) == (options.scale_factor.count == 0)) {
    fail<ValueError>("interpolate: give one of size and scale_factor");
  }
  if (options.align_corners && !is_linear(options.mode)) {
    fail<ValueError>("interpolate: align_corners is only for the linear and bilinear modes");
  }
  if (is_linear(options.mode) && !is_floating) {
    fail<TypeError>("interpolate: the linear and bilinear modes take floating elements; ",
                    "use nd::cast<float>");
  }
  return axes;
}

template <class Real>
math::ResizedAxis<Real> resized_axis(const Spatial& input, const InterpolateOptions& options,
                                     int which, index_t stride) {
  math::ResizedAxis<Real> axis{.inputs = input.extent(which), .stride = stride};
  if (!input.has(which)) {
    return axis;
  }
  AxisSizes size = options.size;
  const double factor = input.option("scale_factor", options.scale_factor, which, 0.0);
  if (size.count == 0) {
    size = static_cast<index_t>(smaller(static_cast<double>(axis.inputs) * factor, 1e18));
  }
  axis.outputs = input.option<index_t>("the output's size", size, which, 1);
  const auto inputs = static_cast<double>(axis.inputs);
  const auto outputs = static_cast<double>(axis.outputs);
  if (options.align_corners) {
    axis.scale = (inputs - 1) / larger(outputs - 1, 1.0);
  } else {
    const bool follows_factor = options.size.count == 0 && axis.outputs != axis.inputs;
    axis.scale = follows_factor ? 1 / factor : inputs / outputs;
    axis.shift = options.mode == Interpolation::nearest ? 0 : 0.5;
  }
  return axis;
}

template <class Real, class T, class P>
void resize_into(const NDArray<T, DDim, P>& result, const Spatial& input,
                 const math::ResizedAxis<Real>& rows, const math::ResizedAxis<Real>& columns,
                 bool blends) {
  using Neighbours = math::Neighbours<Real>;
  const P place = result.place();
  const index_t entries = rows.outputs + columns.outputs;
  const Buffer memory = Backend<P>::allocate(entries * size_of<Neighbours>, place);
  auto* const table = reinterpret_cast<Neighbours*>(memory.data);
  if constexpr (std::same_as<P, Cpu> && (std::floating_point<T> || StoresAs<float, T>)) {
    if (resize_in_lanes<T, Real>(input.images<T>(), {rows, columns, blends, table},
                                 result.data())) {
      return;
    }
  }
  Backend<P>::for_each(entries, 8, math::FindNeighbours<Real>{rows, columns, blends, table}, place);
  // Neighbouring threads of a device take neighbouring outputs.
  const index_t run = std::same_as<P, Cpu> ? smaller<index_t>(columns.outputs, 4096) : 1;
  Backend<P>::for_each(result.size() / columns.outputs * divide_up(columns.outputs, run), 8 * run,
                       math::ResizeRun<T, Real>{input.images<T>(), table, result.data(),
                                                rows.outputs, columns.outputs, run, blends},
                       place);
}

template <class T, class P>
NDArray<T, DDim, P> resize_images(const ConstArray<T, P>& x, const InterpolateOptions& options) {
  using Real = std::conditional_t<std::same_as<T, double>, double, float>;
  const int axes = resized_axes(x.shape(), options, std::floating_point<compute_t<T>>);
  const Spatial input("interpolate", axes, borrow(x));
  const math::Images<T> images = input.images<T>();
  const auto rows = resized_axis<Real>(input, options, 0, images.row_stride);
  const auto columns = resized_axis<Real>(input, options, 1, images.column_stride);
  auto result = allocate_array<T>(
      "interpolate", input.result_shape(input.channels(), rows.outputs, columns.outputs),
      x.place());
  if (result.size() != 0) {
    resize_into(result, input, rows, columns, is_linear(options.mode));
  }
  return result;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Resizes signals of shape (batch, channels, length), or images of shape (batch, channels, height,
/// width).
template <Expression X>
[[nodiscard]] auto interpolate(const X& x, const InterpolateOptions& options) {
  static_assert(detail::Scalar<detail::value_of<X>> && !detail::ComplexNumber<detail::value_of<X>>,
                "ndfuse: interpolate takes real numbers");
  return detail::array_for<X>(
      detail::resize_images<detail::value_of<X>>(detail::evaluate_for_reading(x), options));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
