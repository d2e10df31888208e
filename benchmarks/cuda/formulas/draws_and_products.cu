// Random draws, and the products that cuBLAS computes.
#include "formula.hpp"

namespace bench {
namespace {

void define_draws_and_products() {
  define<float>("normal", [](const auto& like) {
    return nd::Generator(1).normal<float>(like.shape(), like.place());
  });

  define<float>("uniform", [](const auto& like) {
    return nd::Generator(1).uniform<float>(like.shape(), like.place());
  });

  const auto matmul = [](const auto& x, const auto& y) { return nd::matmul(x, y); };
  define<float, float>("matmul", matmul);
  define<bfloat16, bfloat16>("matmul", matmul);
}

const OnLoad on_load(define_draws_and_products);

}  // namespace
}  // namespace bench
