// A complex number as kernels hold it, and its arithmetic. libstdc++'s std::complex is built on a
// type that device code cannot use.
#pragma once

#include <bit>
#include <cmath>
#include <complex>

#include <ndfuse/functors/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// NaN is built from its bits, for the same reason as `infinity` in core/dtype.hpp.
template <std::floating_point T>
inline constexpr T not_a_number = std::bit_cast<float>(0x7FC0'0000U);

template <std::floating_point T>
NDFUSE_FN bool is_infinite(T x) {
  return abs(x) == infinity<T>;
}

template <std::floating_point T>
NDFUSE_FN bool is_finite(T x) {
  return abs(x) < infinity<T>;
}

template <std::floating_point T>
NDFUSE_FN bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

// The larger of |re| and |im|.
template <class T>
NDFUSE_FN T larger_part(Complex<T> z) {
  return abs(z.re) < abs(z.im) ? abs(z.im) : abs(z.re);
}

template <class T>
NDFUSE_FN Complex<T> scaled(Complex<T> z, T factor) {
  return {z.re * factor, z.im * factor};
}

// A factor to scale z by, so that computing |z| neither overflows nor loses digits to subnormal
// numbers. It is usually 1, and always an even power of two, so its square root is exact.
template <class T>
NDFUSE_FN T safe_scale_factor(Complex<T> z) {
  if (larger_part(z) > range_step<T, 7>) {
    return range_step<T, -4>;
  }
  return larger_part(z) < range_step<T, -7> ? range_step<T, 4> : 1;
}

// The direction in which an infinite number lies: each infinite part becomes 1, and each other part
// 0, with its sign kept.
template <class T>
NDFUSE_FN Complex<T> direction_of_infinity(Complex<T> z) {
  return {copysign(is_infinite(z.re) ? T{1} : T{0}, z.re),
          copysign(is_infinite(z.im) ? T{1} : T{0}, z.im)};
}

// The number fraction * 2^exponent. With the exponent in an int, it cannot overflow or underflow.
template <class T>
struct ExtendedRange {
  T fraction;
  int exponent;

  NDFUSE_FN static ExtendedRange product(T a, T b) {
    int a_exponent = 0;
    int b_exponent = 0;
    const T product = std::frexp(a, &a_exponent) * std::frexp(b, &b_exponent);
    // Zero gets a very low exponent, so that a sum never scales its other term down to match it.
    return {product, product == 0 ? -100'000 : a_exponent + b_exponent};
  }

  friend NDFUSE_FN ExtendedRange operator+(ExtendedRange a, ExtendedRange b) {
    const int larger = a.exponent < b.exponent ? b.exponent : a.exponent;
    return {
        std::ldexp(a.fraction, a.exponent - larger) + std::ldexp(b.fraction, b.exponent - larger),
        larger};
  }

  friend NDFUSE_FN T operator/(ExtendedRange a, ExtendedRange b) {
    return std::ldexp(a.fraction / b.fraction, a.exponent - b.exponent);
  }
};

// a / b for operands of any size. Zeros and infinities follow Annex G of the C standard, where a
// number with one infinite part is infinite even if the other part is NaN.
template <class T>
NDFUSE_RARE NDFUSE_FN Complex<T> extreme_quotient(Complex<T> a, Complex<T> b) {
  const bool a_is_finite = is_finite(a.re) && is_finite(a.im);
  const bool b_is_finite = is_finite(b.re) && is_finite(b.im);
  if (b.re == 0 && b.im == 0) {
    return {a.re / abs(b.re), a.im / abs(b.re)};
  }
  if (a_is_finite && b_is_finite) {
    using U = ExtendedRange<T>;
    const U divisor = U::product(b.re, b.re) + U::product(b.im, b.im);
    return {(U::product(a.re, b.re) + U::product(a.im, b.im)) / divisor,
            (U::product(a.im, b.re) + U::product(-a.re, b.im)) / divisor};
  }
  const Complex<T> conjugate(b.re, -b.im);
  if (b_is_finite) {
    const Complex<T> toward = direction_of_infinity(a) * conjugate;
    return {toward.re * infinity<T>, toward.im * infinity<T>};
  }
  if (a_is_finite && (is_infinite(b.re) || is_infinite(b.im))) {
    const Complex<T> toward = a * direction_of_infinity(conjugate);
    return {copysign(T{0}, toward.re), copysign(T{0}, toward.im)};
  }
  return {not_a_number<T>, not_a_number<T>};
}

// a / b by Smith's method, which avoids squaring the divisor. Operands that are very large, very
// small or not finite take the slower path above.
template <class T>
NDFUSE_FN Complex<T> quotient(Complex<T> a, Complex<T> b) {
  const auto is_moderate = [](T size) {
    return size >= range_step<T, -4> && size <= range_step<T, 4>;
  };
  const T a_size = abs(a.re) + abs(a.im);
  if (!is_moderate(abs(b.re) + abs(b.im)) || !(is_moderate(a_size) || a_size == 0)) [[unlikely]] {
    return extreme_quotient(a, b);
  }
  if (abs(b.re) < abs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const T ratio = b.im / b.re;
  const T divisor = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
}

template <class T>
struct Complex {
  T re;
  T im;

  Complex() = default;
  NDFUSE_FN constexpr Complex(T real, T imaginary) : re(real), im(imaginary) {}

  template <Number S>
  NDFUSE_FN constexpr explicit Complex(S real) : re(static_cast<T>(real)), im(0) {}

  friend NDFUSE_FN Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend NDFUSE_FN Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend NDFUSE_FN Complex operator-(Complex z) { return {-z.re, -z.im}; }

  friend NDFUSE_FN Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  friend NDFUSE_FN Complex operator/(Complex a, Complex b) { return quotient(a, b); }

  friend NDFUSE_FN bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }

  // These exist only so that batch code can compare lane numbers. Users cannot order complex
  // numbers.
  friend NDFUSE_FN bool operator<(Complex a, Complex b) { return a.re < b.re; }
  friend NDFUSE_FN bool operator>(Complex a, Complex b) { return a.re > b.re; }

  friend NDFUSE_FN Complex select(bool condition, Complex a, Complex b) {
    return condition ? a : b;
  }

  // z / |z|, or 0 if z is 0.
  friend NDFUSE_FN Complex direction(Complex z) {
    if (is_infinite(z.re) != is_infinite(z.im)) {
      return direction_of_infinity(z);
    }
    z = scaled(z, safe_scale_factor(z));
    const T size = std::hypot(z.re, z.im);
    return size == 0 ? Complex(0) : Complex(z.re / size, z.im / size);
  }
};

template <class T>
struct Conjugate {
  using Input = T;

  template <class V>
  NDFUSE_FN V operator()(V z) const {
    if constexpr (ComplexNumber<T>) {
      z.im = -z.im;
    }
    return z;
  }
};

// Functors that take complex numbers apart and put them together. T is the type of the parts.
template <class T>
struct ImaginaryPart {
  using Output = T;
  NDFUSE_FN T operator()(Complex<T> z) const { return z.im; }
};

template <class T>
struct Modulus {
  using Output = T;
  NDFUSE_FN T operator()(Complex<T> z) const { return std::hypot(z.re, z.im); }
};

template <class T>
struct FromParts : OnFloats<T> {
  using Output = std::complex<T>;
  NDFUSE_FN Complex<T> operator()(T re, T im) const { return {re, im}; }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
