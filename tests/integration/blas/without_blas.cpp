#include "without_blas.hpp"

ndfuse::NDArray<float> test::square_without_blas(const ndfuse::NDArray<float>& x) {
  return ndfuse::matmul(x, x);
}
