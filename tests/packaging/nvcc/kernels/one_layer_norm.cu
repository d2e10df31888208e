// The file whose compile time scripts/check/cuda reports.
#include <ndfuse/cuda.hpp>

using Array = ndfuse::NDArray<float, ndfuse::DDim, ndfuse::Cuda>;

Array fused_layer_norm(const Array& x, const Array& r, const Array& weight, const Array& bias) {
  return ndfuse::layer_norm(x + r, weight, bias);
}
