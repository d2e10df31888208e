// The discrete Fourier transforms. They run at once, and give a new array.
#pragma once

#include <complex>

#include <ndfuse/ops/common/heavy.hpp>
#include <ndfuse/ops/fft/options.hpp>
#include <ndfuse/plan/fft/transform_plan.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Runs a transform one axis at a time. The first step reads the input, and the later ones work in
// place. A step touches only the lines that hold more than padding. From 2 x 3 to 4 x 5 points:
//
//   x x x          y y y y y          z z z z z
//   x x x    ->    y y y y y    ->    z z z z z
//                  . . . . .          z z z z z
//                  . . . . .          z z z z z
template <class Real, class P>
class TransformSteps {
 public:
  // The result is not empty.
  NDFUSE_NOINLINE static void run(TransformKind kind, bool is_inverse, const TransformAxes& axes,
                                  const ArrayRef& input, const ArrayRef& result) {
    TransformSteps steps(is_inverse, axes, input);
    if (kind == TransformKind::complex_to_real) {
      steps.run_to_real(axes, result);
    } else if (axes.count() == 0) {
      // Beyond its rank, an array has axes of extent 1, along which a transform is a copy.
      steps.run_plan(kind, 1, max_rank, result);
    } else {
      steps.run_axis(kind, axes.last(), result);
      steps.run_other_axes(axes, result);
    }
  }

 private:
  TransformSteps(bool is_inverse, const TransformAxes& axes, const ArrayRef& input)
      : is_inverse_(is_inverse), scale_(axes.scale()), from_(input) {
    for (int axis = 0; axis < input.rank(); ++axis) {
      NDFUSE_KEEP_BRANCH;
      from_shape_[axis] = to_shape_[axis] = input.shape[to_size(axis)];
    }
    for (int which = 0; which < axes.count(); ++which) {
      cut(axes[which].index, axes[which].length);
    }
    from_.shape = {from_shape_, input.shape.size()};
  }

  void cut(int axis, index_t extent) {
    from_shape_[axis] = to_shape_[axis] = smaller(from_shape_[axis], extent);
  }

  // The real axis comes last here, so the others need a complex array to work in.
  void run_to_real(const TransformAxes& axes, const ArrayRef& result) {
    const TransformAxes::Axis& last = axes.last();
    cut(last.index, last.length / 2 + 1);
    if (axes.count() == 1) {
      run_axis(TransformKind::complex_to_real, last, result);
      return;
    }
    DDim shape = make_ddim(result.shape);
    shape[last.index] = from_shape_[last.index];
    const auto spectrum =
        allocate_array<std::complex<Real>>("irfftn", shape, restored_place<P>(result.place));
    const double scale = std::exchange(scale_, 1);
    run_other_axes(axes, borrow(spectrum));
    scale_ = scale;
    run_axis(TransformKind::complex_to_real, last, result);
  }

  void run_other_axes(const TransformAxes& axes, const ArrayRef& whole) {
    for (int which = axes.count() - 2; which >= 0; --which) {
      run_axis(TransformKind::complex_to_complex, axes[which], whole);
    }
  }

  // Writes the leading corner of `whole`, which becomes the input of the next step.
  void run_axis(TransformKind kind, const TransformAxes::Axis& axis, const ArrayRef& whole) {
    to_shape_[axis.index] = whole.shape[to_size(axis.index)];
    run_plan(kind, axis.length, whole.rank() - 1 - axis.index,
             {whole.data, {to_shape_, whole.shape.size()}, whole.strides, whole.place});
    from_shape_[axis.index] = to_shape_[axis.index];
    from_ = {whole.data, from_.shape, whole.strides, whole.place};
  }

  // One step applies the scale of them all.
  void run_plan(TransformKind kind, index_t length, int back, const ArrayRef& to) {
    TransformPlan plan(kind, is_inverse_, length, std::exchange(scale_, 1), back, from_, to);
    Library<TransformPlan, P>::template run<Real>(plan);
  }

  bool is_inverse_;
  double scale_;
  ArrayRef from_;
  index_t from_shape_[max_rank];
  index_t to_shape_[max_rank];
};

// The precision of a transform: double for integers and bools, and float for 16-bit floats.
template <class X>
using precision_t = compute_t<real_t<part_t<value_of<X>>>>;

template <TransformFunction::Half Halved, class X, class Options>
auto fourier_transform(const char* name, bool is_inverse, const X& x, const Options& options,
                       int default_axes = max_rank) {
  using Real = precision_t<X>;
  using P = place_of<X>;
  constexpr bool is_to_real = Halved == TransformFunction::Half::input;
  constexpr bool is_from_real = !is_to_real && !ComplexNumber<value_of<X>>;
  static_assert(is_from_real || Halved != TransformFunction::Half::result,
                "ndfuse: this transform takes real numbers; use nd::fft::fft, or nd::real first");
  using From = std::conditional_t<is_from_real, Real, std::complex<Real>>;
  using To = std::conditional_t<is_to_real, Real, std::complex<Real>>;
  constexpr TransformKind from_complex =
      is_to_real ? TransformKind::complex_to_real : TransformKind::complex_to_complex;

  if constexpr (Array<X>) {
    require_elements(name, x);
  }
  const TransformFunction function{name, is_inverse, Halved, default_axes};
  const TransformAxes axes(function, x.shape(), options);
  dim_of<X> shape = x.shape();
  axes.resize(shape.data());
  auto result = allocate_array<To>(name, shape, x.place());
  const auto& stored = stored_as<From>(x);
  const ArrayRef input = borrow(stored);
  const ArrayRef output = borrow(result);
  if (!input.is_empty()) {
    TransformSteps<Real, P>::run(is_from_real ? TransformKind::real_to_complex : from_complex,
                                 is_inverse, axes, input, output);
  } else if (!output.is_empty()) {
    const To zero{};
    fill_array<bits_t<To>, P>(output, &zero);
  }
  return result;
}

}  // namespace detail::inline NDFUSE_BUILD

namespace fft::inline NDFUSE_BUILD {

// Each function takes an array or a formula of any type of number, and keeps its rank.
#define NDFUSE_TRANSFORM(name, Settings, halved, is_inverse, default_axes)     \
  template <detail::OfNumbers X>                                               \
  [[nodiscard]] auto name(const X& x, const Settings& options = {}) {          \
    return detail::fourier_transform<detail::TransformFunction::Half::halved>( \
        #name, is_inverse, x, options, default_axes);                          \
  }

/// The transform along one axis, and its inverse.
NDFUSE_TRANSFORM(fft, Options, neither, false, 1)
NDFUSE_TRANSFORM(ifft, Options, neither, true, 1)

/// From n real numbers to bins 0 to n / 2 of their spectrum, and back. The inverse takes n to be
/// even unless it is told.
NDFUSE_TRANSFORM(rfft, Options, result, false, 1)
NDFUSE_TRANSFORM(irfft, Options, input, true, 1)

/// From the first half of a signal with Hermitian symmetry to its real spectrum, and back.
NDFUSE_TRANSFORM(hfft, Options, input, false, 1)
NDFUSE_TRANSFORM(ihfft, Options, result, true, 1)

/// The same along several axes, by default all. The real forms halve the last that is listed.
NDFUSE_TRANSFORM(fftn, AxesOptions, neither, false, max_rank)
NDFUSE_TRANSFORM(ifftn, AxesOptions, neither, true, max_rank)
NDFUSE_TRANSFORM(rfftn, AxesOptions, result, false, max_rank)
NDFUSE_TRANSFORM(irfftn, AxesOptions, input, true, max_rank)

/// Those four, by default along the last two axes.
NDFUSE_TRANSFORM(fft2, AxesOptions, neither, false, 2)
NDFUSE_TRANSFORM(ifft2, AxesOptions, neither, true, 2)
NDFUSE_TRANSFORM(rfft2, AxesOptions, result, false, 2)
NDFUSE_TRANSFORM(irfft2, AxesOptions, input, true, 2)

#undef NDFUSE_TRANSFORM

}  // namespace fft::inline NDFUSE_BUILD
}  // namespace ndfuse
