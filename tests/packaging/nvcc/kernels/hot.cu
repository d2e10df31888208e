// The expressions whose kernels scripts/check/cuda inspects.
#include <ndfuse/cuda.hpp>

namespace nd = ndfuse;
using Array = nd::NDArray<float, nd::DDim, nd::Cuda>;

void evaluate(Array out, Array x, Array r, Array weight, Array bias, Array mask, float scale) {
  out.assign(x + r);
  out.assign(nd::normalize(x));
  out.assign(nd::layer_norm(x + r, weight, bias));
  out.assign(nd::softmax(x * scale + mask));

  const auto centred = x - nd::mean(x, -1, nd::keepdims);
  out.assign(centred / nd::sqrt(nd::mean(centred * centred, -1, nd::keepdims) + 1e-5f));
}
