// The square root, exponentials and logarithms of complex numbers, for the host and for a device.
//
// They use only real functions. Nothing overflows before the result does, and the sign of a zero
// picks the side of a branch cut. Infinities and NaNs follow Annex G of the C standard.
#pragma once

#include <cmath>
#include <numbers>

#include <ndfuse/functors/complex.hpp>
#include <ndfuse/functors/double_word.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::on_complex {

// The largest whole x whose exponential is finite.
template <class T>
inline constexpr T largest_exp_argument = sizeof(T) == sizeof(float) ? 88 : 709;

// z * factor * exp(x), which may be finite even where exp(x) overflows. So exp(x) is applied in up
// to three finite steps, which are enough to take even the smallest subnormal to infinity.
template <class T>
NDFUSE_FN Complex<T> times_exponential(Complex<T> z, T factor, T x) {
  NDFUSE_NO_UNROLL
  for (int step = 0; step < 2 && x > largest_exp_argument<T>; ++step) {
    z = scaled(z, factor * std::exp(largest_exp_argument<T>));
    x -= largest_exp_argument<T>;
    factor = 1;
  }
  return scaled(z, factor * std::exp(x));
}

// cos(angle) + i sin(angle).
template <class T>
NDFUSE_FN Complex<T> on_unit_circle(T angle) {
  return {std::cos(angle), std::sin(angle)};
}

// log |z|. Near the unit circle it comes from |z|^2 - 1, which keeps the digits that |z| would
// lose.
template <class T>
NDFUSE_FN T log_modulus(Complex<T> z) {
  const T larger = larger_part(z);
  if (larger >= T{0.5} && larger <= 2) {
    return std::log1p(squares_plus(z.re, z.im, T{-1})) / 2;
  }
  const T factor = safe_scale_factor(z);
  const T logarithm = std::log(std::hypot(z.re * factor, z.im * factor));
  return factor == 1 ? logarithm : logarithm - std::log(factor);
}

// The larger part of the root is sqrt((|z| + |re|) / 2), in which nothing cancels. The smaller part
// is |im| divided by twice that.
template <class T>
NDFUSE_FN Complex<T> sqrt(Complex<T> z) {
  if (is_infinite(z.im)) {
    return {infinity<T>, z.im};
  }
  if (z.re == 0 && z.im == 0) {
    return {0, z.im};
  }
  const T factor = safe_scale_factor(z);
  const Complex<T> moderate = scaled(z, factor);
  const T mean = (std::hypot(moderate.re, moderate.im) + abs(moderate.re)) / 2;
  const T larger = factor == 1 ? std::sqrt(mean) : std::sqrt(mean) / std::sqrt(factor);
  const T smaller = abs(z.im) / (2 * larger);
  if (z.re < 0) {
    return {smaller, copysign(larger, z.im)};
  }
  return {larger, copysign(smaller, z.im)};
}

template <class T>
NDFUSE_FN Complex<T> exp(Complex<T> z) {
  if (z.im == 0) {
    return {std::exp(z.re), z.im};
  }
  if (is_infinite(z.re) && !is_finite(z.im)) {
    return z.re < 0 ? Complex<T>(0, copysign(T{0}, z.im)) : Complex<T>(z.re, not_a_number<T>);
  }
  return times_exponential(on_unit_circle(z.im), T{1}, z.re);
}

template <class T>
NDFUSE_FN Complex<T> expm1(Complex<T> z) {
  const Complex<T> power = on_complex::exp(z);
  if (abs(z.re) < 1) {
    // cos(y) - 1 = -2 sin(y / 2)^2.
    const T half_sine = std::sin(z.im / 2);
    return {std::expm1(z.re) * std::cos(z.im) - 2 * half_sine * half_sine, power.im};
  }
  return {power.re - 1, power.im};
}

template <class T>
NDFUSE_FN Complex<T> log(Complex<T> z) {
  return {log_modulus(z), std::atan2(z.im, z.re)};
}

template <class T>
NDFUSE_FN Complex<T> log2(Complex<T> z) {
  return scaled(on_complex::log(z), std::numbers::log2e_v<T>);
}

template <class T>
NDFUSE_FN Complex<T> log10(Complex<T> z) {
  return scaled(on_complex::log(z), std::numbers::log10e_v<T>);
}

template <class T>
NDFUSE_FN Complex<T> log1p(Complex<T> z) {
  const Complex<T> sum(1 + z.re, z.im);
  // |1 + z|^2 - 1 = re^2 + im^2 + 2 re, which avoids rounding 1 + re. For re <= -0.5, that rounding
  // loses nothing that matters.
  const bool rounding_matters = z.re > T{-0.5} && z.re < 2 && abs(z.im) < 2;
  return {rounding_matters ? std::log1p(squares_plus(z.re, z.im, 2 * z.re)) / 2 : log_modulus(sum),
          std::atan2(sum.im, sum.re)};
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::on_complex
