// A program that uses the fft component, in both of FFTW's precisions.
#include <exception>
#include <iostream>

#include <ndfuse/fft.hpp>

namespace nd = ndfuse;

int main() try {
  const nd::NDArray<float> narrow = {1, 2, 3, 4};
  const nd::NDArray<double> wide = {1, 2, 3, 4};
  return nd::fft::rfft(narrow)(0).real() == 10 && nd::fft::rfft(wide)(1).imag() == 2 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
