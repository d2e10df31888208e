// The program of ndfuse.cpp, in xtensor.
#include <iostream>

#include <xtensor/containers/xarray.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/io/xio.hpp>
int main() {  // NOLINT(bugprone-exception-escape)
  const xt::xarray<float> x = {{1, 2, 4}, {8, 5, 7}};
  const xt::xarray<float> w = {1, 2, 3};
  const xt::xarray<float> sum = x + x;
  const xt::xarray<float> centred = sum - xt::mean<float>(sum, {1}, xt::keep_dims);
  const xt::xarray<float> variance = xt::mean<float>(centred * centred, {1}, xt::keep_dims);
  const xt::xarray<float> result = centred / xt::sqrt(variance + 1e-5F) * w + w;
  std::cout << result << '\n';
}
