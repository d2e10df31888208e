// The shapes of the windows that taper a signal, such as Hann's.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include <ndfuse/functors/convert.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// exp(-x) I0(x) for x >= 0, where I0 is the modified Bessel function of order 0. It sums the power
// series for a small x, and the asymptotic series for a large one.
NDFUSE_FN inline double scaled_bessel_i0(double x) {
  const bool is_small = x < 30;
  double sum = 1;
  double term = 1;
  for (int index = 1; term > 1e-17 * sum; ++index) {
    const double k = index;
    term *= is_small ? x * x / (4 * k * k) : (2 * k - 1) * (2 * k - 1) / (8 * k * x);
    sum += term;
  }
  return is_small ? sum * std::exp(-x) : sum / std::sqrt(2 * std::numbers::pi * x);
}

enum class WindowKind : std::uint8_t { bartlett, hann, hamming, blackman, kaiser };

struct WindowShape {
  WindowKind kind;
  double beta = 0;  // Of a Kaiser window.
  double peak = 1;  // scaled_bessel_i0(beta)

  // The height at `t`, which is 0 at an end and 1 in the middle. The sums of cosines are written in
  // the square of a sine, so that nothing cancels near the ends.
  NDFUSE_FN double operator()(double t) const {
    if (t == 1 || kind == WindowKind::bartlett) {
      return t;
    }
    if (kind == WindowKind::kaiser) {
      const double x = beta * std::sqrt(t * (2 - t));
      return scaled_bessel_i0(x) / peak * std::exp(x - beta);
    }
    const double sine = std::sin(std::numbers::pi / 2 * t);
    const double hann = sine * sine;
    if (kind == WindowKind::blackman) {
      return hann * (0.36 + 0.64 * hann);
    }
    return kind == WindowKind::hamming ? 0.08 + 0.92 * hann : hann;
  }
};

// Each item computes one sample of the first half, and its mirror image if the window has it.
template <class T>
struct WindowSamples {
  WindowShape shape;
  T* samples;
  index_t count;
  index_t width;  // From end to end, in samples.

  NDFUSE_FN void operator()(index_t item) const {
    const double t = width == 0 ? 1 : static_cast<double>(2 * item) / static_cast<double>(width);
    const T height = convert<T>(shape(t));
    samples[item] = height;
    if (width - item < count) {
      samples[width - item] = height;
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
