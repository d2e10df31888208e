#include <ndfuse/cuda.hpp>

#include "kernels.hpp"

namespace nd = ndfuse;

namespace kernels {

Floats layer_norm(const Input& x, const Input& weight, const Input& bias) {
  return nd::layer_norm(x, weight, bias);
}

Floats doubled(const Input& x) { return x + x; }

void add_one(const Floats& x) { x += 1; }

Floats noise_like(const Input& x) {
  static nd::Generator generator(1);
  return generator.normal<float>(x.shape(), x.place());
}

Floats too_large() { return nd::empty<float>(nd::DDim{1 << 20, 1 << 20}, nd::Cuda{}); }

Floats rows_of_product(const Input& x, const OnDevice<const nd::index_t>& rows) {
  const Input ones = nd::ones<float>(nd::DDim{x.shape(1), x.shape(1)}, nd::Cuda{});
  return nd::take(nd::matmul(x, doubled(ones)), rows, 0);
}

void synchronize() { nd::synchronize(nd::Cuda{}); }

void empty_cache() { nd::empty_cache(); }

}  // namespace kernels
