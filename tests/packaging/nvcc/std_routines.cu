// The standard library's constexpr code that nvcc would drop from a kernel. The values are checked
// by complex_test.cpp and exact_values_test.cpp in tests/unit/ops.
#include <algorithm>
#include <bit>
#include <complex>
#include <numeric>
#include <string_view>

#include <ndfuse/backend/cuda/std_routines.hpp>

// The built-in functions must still serve in constants.
static_assert(__builtin_strlen("four") == 4 && __builtin_ctz(8) == 3 && std::gcd(12L, 18L) == 6);

template <class T>
__global__ void algorithms(T* x, const char* text) {
  std::sort(x, x + x[0]);
  std::copy(x, x + 3, x + 4);
  x[0] = std::gcd(x[1], x[2]) + std::equal(x, x + 3, x + 4);
  x[1] = std::popcount(x[0]) + std::countl_zero(x[1]) + std::countr_zero(x[2]);
  x[2] = std::string_view(text).find('a');
}

template __global__ void algorithms(unsigned*, const char*);
template __global__ void algorithms(unsigned long*, const char*);
template __global__ void algorithms(unsigned long long*, const char*);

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
