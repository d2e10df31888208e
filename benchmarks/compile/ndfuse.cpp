// What scripts/bench-compile times: a program that prints the layer norm of a sum.
#include <iostream>

#include <ndfuse/ndfuse.hpp>
namespace nd = ndfuse;
int main() {  // NOLINT(bugprone-exception-escape)
  const nd::NDArray<float> x = {{1, 2, 4}, {8, 5, 7}};
  const nd::NDArray<float> w = {1, 2, 3};
  std::cout << nd::layer_norm(x + x, w, w) << '\n';
}
