// A user's program: it loads a file, normalises a layer norm of a sum, and prints the result.
#include <exception>
#include <iostream>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

int main() try {
  nd::save_npy("x.npy", nd::NDArray<float>{{1, 3}, {4, 2}});
  const nd::NDArray<float> x = nd::load_npy<float>("x.npy");
  const nd::NDArray<float> w = {3, 4};
  const auto y = nd::eval(nd::normalize(nd::layer_norm(x + x, w, nd::zeros_like(w))));
  std::cout << y << '\n';
  return nd::allclose(y, nd::NDArray<float>{{-0.6, 0.8}, {0.6, -0.8}}) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
