#include "built_in.hpp"

void bench::built_in_matmul(const ndfuse::NDArray<float>& a, const ndfuse::NDArray<float>& b,
                            const ndfuse::NDArray<float>& out) {
  ndfuse::matmul(a, b, out);
}
