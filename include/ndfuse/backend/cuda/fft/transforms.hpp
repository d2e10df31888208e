// The device's library for Fourier transforms: one call of cuFFT for all the lines, with a kernel
// before it and one after it where the lines need further steps or lie in another way.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cuda/fft/cufft.hpp>
#include <ndfuse/backend/cuda/runtime/stream_order.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_engine {

// The lines as cuFFT gets them, with no gaps. They are the rows of a matrix, or else its columns if
// they are columns in the result too. Either way, neighbouring threads copy neighbouring elements.
struct DenseLines {
  index_t count;
  index_t extent;
  bool are_columns;

  struct Element {
    index_t line;
    index_t position;
  };

  [[nodiscard]] NDFUSE_FN LineBatch::Spacing spacing() const {
    return are_columns ? LineBatch::Spacing{count, 1} : LineBatch::Spacing{1, extent};
  }

  [[nodiscard]] NDFUSE_FN Element element(index_t item) const {
    return are_columns ? Element{item % count, item / count}
                       : Element{item / extent, item % extent};
  }

  // Whether one of the plan's arrays lies in this way already.
  [[nodiscard]] bool describes(const TransformPlan& plan, int which, index_t alignment) const {
    const auto& lines = which == TransformPlan::in ? plan.input : plan.result;
    const bool is_evenly_spaced =
        plan.stack.rank == 0 ||
        (plan.stack.rank == 1 && plan.stack.loops[0].steps.of[which] == spacing().distance);
    return is_evenly_spaced && lines.extent == extent && lines.stride == spacing().stride &&
           reinterpret_cast<std::uintptr_t>(lines.data) % to_size(alignment) == 0;
  }
};

// Writes one element of what cuFFT reads.
template <class Real>
struct StepsBeforeTransform {
  TransformPlan plan;
  DenseLines lines;
  Real* dense;

  __device__ void operator()(index_t item) const {
    const auto [line, position] = lines.element(item);
    const index_t parts = plan.is_from_real() ? 1 : 2;
    const bool is_padding = position >= plan.input.extent;
    const index_t offset = plan.stack.start_of(line).of[TransformPlan::in] +
                           (is_padding ? 0 : position * plan.input.stride);
    const Real* const from = static_cast<const Real*>(plan.input.data) + offset * parts;
    dense[item * parts] = is_padding ? 0 : from[0];
    if (parts == 2) {
      const bool is_real_bin = plan.is_to_real() && (position == 0 || 2 * position == plan.length);
      const Real imaginary = is_padding || is_real_bin ? 0 : from[1];
      dense[item * parts + 1] = plan.conjugates_input() ? -imaginary : imaginary;
    }
  }
};

// Writes one element of the result, from what cuFFT wrote. That may be the same element.
template <class Real>
struct StepsAfterTransform {
  TransformPlan plan;
  DenseLines lines;
  const Real* dense;

  __device__ void operator()(index_t item) const {
    const DenseLines whole{lines.count, plan.result.extent, lines.are_columns};
    const auto [line, position] = whole.element(item);
    const index_t parts = plan.is_to_real() ? 1 : 2;
    const bool is_other_half = position >= lines.extent;
    const index_t bin = is_other_half ? plan.length - position : position;
    const Real* const from =
        dense + (line * lines.spacing().distance + bin * lines.spacing().stride) * parts;
    const index_t offset =
        plan.stack.start_of(line).of[TransformPlan::out] + position * plan.result.stride;
    Real* const to = static_cast<Real*>(plan.result.data) + offset * parts;
    const auto scale = static_cast<Real>(plan.scale);
    to[0] = from[0] * scale;
    if (parts == 2) {
      to[1] = from[1] * (is_other_half != plan.conjugates_result() ? -scale : scale);
    }
  }
};

template <class Real>
void transform_by_cufft(const TransformPlan& plan) {
  constexpr index_t pair_bytes = 2 * size_of<Real>;
  const Cuda& place = plan.result.place;
  const index_t count = plan.stack.count;
  // With other strides than 1, cuFFT may overwrite the input of a real transform.
  const bool are_columns =
      plan.kind == TransformKind::complex_to_complex && plan.result.stride != 1 && count > 1;
  const DenseLines taken{count, plan.taken(), are_columns};
  const DenseLines given{count, plan.given(), are_columns};

  Buffer dense_input;
  void* from = plan.input.data;
  if (plan.has_steps_before() || !taken.describes(plan, TransformPlan::in, pair_bytes)) {
    const index_t item_size = plan.is_from_real() ? size_of<Real> : pair_bytes;
    dense_input = cuda_runtime::allocate_device(count * taken.extent * item_size, place);
    from = dense_input.data;
    launch_for_each(count * taken.extent,
                    StepsBeforeTransform<Real>{plan, taken, static_cast<Real*>(from)}, place);
  }

  Buffer dense_result;
  void* to = plan.result.data;
  const bool writes_result = given.describes(plan, TransformPlan::out, pair_bytes);
  if (!writes_result) {
    const index_t item_size = plan.is_to_real() ? size_of<Real> : pair_bytes;
    dense_result = cuda_runtime::allocate_device(count * given.extent * item_size, place);
    to = dense_result.data;
  }
  CufftPlans<Real>::run(plan.batch(count, taken.spacing(), given.spacing()), from, to, place);
  if (!writes_result || plan.has_steps_after()) {
    launch_for_each(count * plan.result.extent,
                    StepsAfterTransform<Real>{plan, given, static_cast<const Real*>(to)}, place);
  }
}

}  // namespace cuda_engine

template <>
struct Library<TransformPlan, Cuda> {
  template <class Real>
  static void run(TransformPlan& plan) {
    const Cuda others[] = {plan.input.place};
    cuda_engine::run_in_order(plan.result.place, others,
                              [&] { cuda_engine::transform_by_cufft<Real>(plan); });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
