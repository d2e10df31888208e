// A complex number as kernels hold it. libstdc++'s std::complex is built on a type that device code
// cannot use.
#pragma once

#include <complex>

#include <ndfuse/math/primitives.hpp>

#if defined(__CUDACC__)
#include <cuda/std/complex>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Where the elementary functions come from.
#if defined(__CUDA_ARCH__)
namespace complex_library = ::cuda::std;
#else
namespace complex_library = ::std;
#endif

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

  // Smith's method, which does not square the divisor.
  friend NDFUSE_FN Complex operator/(Complex a, Complex b) {
    if (abs(b.re) < abs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const T ratio = b.re == 0 && b.im == 0 ? 0 : b.im / b.re;
    const T divisor = b.re == 0 ? abs(b.im) : b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
  }

  friend NDFUSE_FN bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }

  // For the lane numbers of a batch. Users' complex numbers have no order.
  friend NDFUSE_FN bool operator<(Complex a, Complex b) { return a.re < b.re; }
  friend NDFUSE_FN bool operator>(Complex a, Complex b) { return a.re > b.re; }

  friend NDFUSE_FN Complex select(bool condition, Complex a, Complex b) {
    return condition ? a : b;
  }

  // z / |z|, or 0.
  friend NDFUSE_FN Complex direction(Complex z) {
    const T size = std::hypot(z.re, z.im);
    return size == 0 ? Complex(0) : Complex(z.re / size, z.im / size);
  }
};

template <class T>
NDFUSE_FN complex_library::complex<T> to_library(Complex<T> z) {
  return {z.re, z.im};
}

template <class T>
NDFUSE_FN Complex<T> from_library(complex_library::complex<T> z) {
  return {z.real(), z.imag()};
}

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

// Functions between complex numbers and their parts, which are of type T.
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
