// Carries complex numbers to the place under test and back, as tensors whose last axis holds the
// two parts of each.
#pragma once

#include <complex>
#include <vector>

#include <ndfuse/fft.hpp>

#include "support/arrays.hpp"

namespace test {

using Spectrum = Array<std::complex<float>>;

inline Spectrum spectrum(const Tensor& parts) {
  const auto host =
      nd::empty<std::complex<float>>(Shape(parts.shape.begin(), parts.shape.end() - 1));
  for (std::size_t index = 0; 2 * index < parts.values.size(); ++index) {
    host.data()[index] = {static_cast<float>(parts.values[2 * index]),
                          static_cast<float>(parts.values[2 * index + 1])};
  }
  return host.to(Place{});
}

inline Tensor parts_of(const Spectrum& array) {
  const auto host = array.to(nd::Cpu{});
  Shape shape = nd::vectorize(host.shape());
  shape.push_back(2);
  std::vector<double> parts;
  for (const std::complex<float> value : host) {
    parts.push_back(value.real());
    parts.push_back(value.imag());
  }
  return {shape, parts};
}

}  // namespace test
