// Every operator of std::complex, in device code. tests/ops/complex_test.cpp checks the values.
#include <complex>

#include <ndfuse/cuda/std_complex.hpp>

template <class T, class Other>
__global__ void every_operator(std::complex<T>* z, std::complex<Other> other, T x) {
  z[0] = (z[1] + z[2]) * (z[3] - z[4]) / -z[5];
  z[1] = (x + z[1] + x) * (x - z[2] - x) * (x * z[3] * x) * (x / z[4] / x);
  z[2] = std::conj(+z[2]) * std::norm(z[3]);
  z[3] += z[0];
  z[3] -= z[1];
  z[3] *= other;
  z[3] /= other;
  z[4] = other;
  z[5] = x;
  z[6] = std::complex<T>(other);
  z[7].real(z[0] == z[1] || z[2] != x ? z[3].imag() : z[3].real());
}

template __global__ void every_operator(std::complex<float>*, std::complex<double>, float);
template __global__ void every_operator(std::complex<double>*, std::complex<float>, double);
