// A convolution, with types and ranks erased.
#pragma once

#include <ndfuse/functors/nn/windows.hpp>
#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Each group of channels in each image is one matrix product:
//
//   result[filter, window] = sum over step of weights[filter, step] * unfolded[step, window]
//
// A step is one tap of one input channel, and unfolded[step, window] is the element that this tap
// of the window reads, or 0. A library never holds more than a tile of that matrix.
//
// The weights and the result are contiguous, and no array is empty.
struct ConvolutionPlan {
  math::Images<void> input;
  const void* weights;
  void* result;
  Cuda places[3];  // In the order above.
  math::Windows windows;
  index_t groups;
  index_t filters;  // In each group.

  // In each group.
  [[nodiscard]] NDFUSE_FN index_t channels() const { return input.channels / groups; }
  [[nodiscard]] NDFUSE_FN index_t depth() const { return channels() * windows.taps(); }

  [[nodiscard]] NDFUSE_FN index_t problems() const { return input.count * groups; }

  // The offset of a problem's first channel.
  [[nodiscard]] NDFUSE_FN index_t input_start(index_t problem) const {
    return problem / groups * input.image_stride +
           problem % groups * channels() * input.channel_stride;
  }

  [[nodiscard]] const Cuda& place() const { return places[2]; }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
