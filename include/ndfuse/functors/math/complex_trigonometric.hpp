// The circular and hyperbolic functions of complex numbers and their inverses, with the guarantees
// of complex_functions.hpp. Each circular function is a hyperbolic one turned by a right angle.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include <ndfuse/functors/math/complex_functions.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::on_complex {

// For an odd function f, f(iz) / i is swapped(f(swapped(z))), with every sign of zero kept.
template <class T>
NDFUSE_FN Complex<T> swapped(Complex<T> z) {
  return {z.im, z.re};
}

// For |z| above this, z^2 + 1 rounds to z^2, so an inverse function equals the first term of its
// asymptotic expansion.
template <class T>
inline constexpr T asymptotic_threshold = 1 / std::numeric_limits<T>::epsilon();

// For x above this, exp(-x) is negligible beside exp(x), so sinh(x) and cosh(x) are both half of
// exp(x).
template <class T>
inline constexpr T one_exponential_threshold = 20;

template <class T>
inline constexpr T right_angle = std::numbers::pi_v<T> / 2;

// a sinh(x) + i b cosh(x), for z = a + ib on the unit circle.
template <class T>
NDFUSE_FN Complex<T> times_sinh_cosh(Complex<T> z, T x) {
  if (abs(x) > one_exponential_threshold<T>) {
    return times_exponential(Complex<T>(x < 0 ? -z.re : z.re, z.im), T{0.5}, abs(x));
  }
  return {z.re * std::sinh(x), z.im * std::cosh(x)};
}

template <class T>
NDFUSE_FN Complex<T> sinh(Complex<T> z) {
  if (!is_finite(z.im) && (z.re == 0 || is_infinite(z.re))) {
    return {z.re == 0 ? z.re : infinity<T>, not_a_number<T>};
  }
  const Complex<T> result = times_sinh_cosh(on_unit_circle(z.im), z.re);
  return {result.re, z.im == 0 ? z.im : result.im};
}

template <class T>
NDFUSE_FN Complex<T> cosh(Complex<T> z) {
  if (!is_finite(z.im) && (z.re == 0 || is_infinite(z.re))) {
    return z.re == 0 ? Complex<T>(not_a_number<T>, 0) : Complex<T>(infinity<T>, not_a_number<T>);
  }
  const Complex<T> result = swapped(times_sinh_cosh(swapped(on_unit_circle(z.im)), z.re));
  return {result.re, z.im == 0 ? copysign(T{1}, z.re) * z.im : result.im};
}

// tanh(x + iy) = (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y).
// The usual divisor, cosh 2x + cos 2y, would cancel near the poles.
template <class T>
NDFUSE_FN Complex<T> tanh(Complex<T> z) {
  if (z.im == 0) {
    return {std::tanh(z.re), z.im};
  }
  if (!is_finite(z.im) && is_infinite(z.re)) {
    return {copysign(T{1}, z.re), copysign(T{0}, z.im)};
  }
  if (!is_finite(z.im)) {
    return {z.re == 0 ? z.re : not_a_number<T>, not_a_number<T>};
  }
  const auto [cosine, sine] = on_unit_circle(z.im);
  if (abs(z.re) > one_exponential_threshold<T>) {
    const T decay = std::exp(-abs(z.re));
    return {copysign(T{1}, z.re), 4 * sine * cosine * decay * decay};
  }
  const T growth = std::sinh(z.re);
  const T divisor = growth * growth + cosine * cosine;
  return {growth * (std::cosh(z.re) / divisor), sine * (cosine / divisor)};
}

template <class T>
NDFUSE_FN Complex<T> sin(Complex<T> z) {
  return swapped(on_complex::sinh(swapped(z)));
}

template <class T>
NDFUSE_FN Complex<T> cos(Complex<T> z) {
  return on_complex::cosh(Complex<T>(-z.im, z.re));
}

template <class T>
NDFUSE_FN Complex<T> tan(Complex<T> z) {
  return swapped(on_complex::tanh(swapped(z)));
}

// asin(z), or acos(z) = pi/2 - asin(z), for z on or above the real axis. These are the formulas of
// Kahan's "Branch cuts for complex elementary functions", in which every sum has terms of one sign.
template <bool Cosine, class T>
NDFUSE_FN Complex<T> upper_asin_or_acos(T x, T y) {
  if (abs(x) > asymptotic_threshold<T> || y > asymptotic_threshold<T>) {
    return {Cosine ? std::atan2(y, x) : std::atan2(x, y),
            log_modulus(Complex<T>(x, y)) + std::numbers::ln2_v<T>};
  }
  if (x == 0 && is_nan(y)) {
    return {Cosine ? right_angle<T> : x, y};
  }
  // `below` is the conjugate of sqrt(1 - z).
  const Complex<T> below = on_complex::sqrt(Complex<T>(1 - x, y));
  const Complex<T> above = on_complex::sqrt(Complex<T>(1 + x, y));
  const T angle = Cosine ? 2 * std::atan2(below.re, above.re)
                         : std::atan2(x, below.re * above.re + below.im * above.im);
  return {angle, std::asinh(below.re * above.im + below.im * above.re)};
}

template <class T>
NDFUSE_FN Complex<T> asin(Complex<T> z) {
  const Complex<T> upper = upper_asin_or_acos<false>(z.re, abs(z.im));
  return {upper.re, copysign(upper.im, z.im)};
}

template <class T>
NDFUSE_FN Complex<T> acos(Complex<T> z) {
  const Complex<T> upper = upper_asin_or_acos<true>(z.re, abs(z.im));
  return {upper.re, -copysign(upper.im, z.im)};
}

template <class T>
NDFUSE_FN Complex<T> asinh(Complex<T> z) {
  return swapped(on_complex::asin(swapped(z)));
}

template <class T>
NDFUSE_FN Complex<T> acosh(Complex<T> z) {
  const Complex<T> upper = upper_asin_or_acos<true>(z.re, abs(z.im));
  return {upper.im, is_nan(z.im) ? upper.re : copysign(upper.re, z.im)};
}

// atanh(z) = log((1 + z) / (1 - z)) / 2. It is computed in the first quadrant, and then given the
// signs of z.
template <class T>
NDFUSE_FN Complex<T> atanh(Complex<T> z) {
  const T x = abs(z.re);
  const T y = abs(z.im);
  Complex<T> result;
  if (x > asymptotic_threshold<T> || y > asymptotic_threshold<T>) {
    // The real part is that of 1 / z.
    const T half_size = std::hypot(x / 2, y / 2);
    result.re = is_infinite(half_size) ? 0 : x / 4 / half_size / half_size;
    result.im = is_nan(y) || (is_nan(x) && !is_infinite(y)) ? not_a_number<T> : right_angle<T>;
  } else {
    if (x == 1 && y < 1 / asymptotic_threshold<T>) {
      result.re = (std::numbers::ln2_v<T> - std::log(y)) / 2;  // y^2 might underflow.
    } else {
      result.re = x == 0 ? 0 : std::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    }
    // `0 - a` is never -0, unlike `-a`. A -0 would change the angle at z = 1 by pi.
    result.im = std::atan2(2 * y, 0 - squares_plus(x, y, T{-1})) / 2;
  }
  return {copysign(result.re, z.re), copysign(result.im, z.im)};
}

template <class T>
NDFUSE_FN Complex<T> atan(Complex<T> z) {
  return swapped(on_complex::atanh(swapped(z)));
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::on_complex
