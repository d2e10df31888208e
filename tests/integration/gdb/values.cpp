// Values for gdb to print. Each "gdb:" comment has an expression, and the text that it must give.
#include <complex>
#include <cstdint>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

void stop() {}

// clang-format off
int main() {
  const auto fixed = nd::make_dim(2, 3);
  const nd::DDim dynamic{4};
  // gdb: fixed => (2, 3)
  // gdb: dynamic => (4)

  float numbers[] = {1, 2, 3, 4, 5.5, 6};
  const auto matrix = nd::wrap(numbers, fixed);
  const auto& reference = matrix;
  const nd::NDArray<const float> view = nd::flip(matrix.transpose(), 0);
  const auto scalar = matrix.slice(1, 1);
  // gdb: matrix => NDArray<float> of shape (2, 3), strides (3, 1) = [[1, 2, 3], [4, 5.5, 6]]
  // gdb: reference => NDArray<float> of shape (2, 3), strides (3, 1) = [[1, 2, 3], [4, 5.5, 6]]
  // gdb: view => NDArray<const float> of shape (3, 2), strides (-1, 3) = [[3, 6], [2, 5.5], [1, 4]]
  // gdb: scalar => NDArray<float> of shape (), strides () = 5.5

  const nd::NDArray<float> nothing;
  const nd::NDArray<float, nd::Dim<0>> no_scalar;
  const auto huge = scalar.broadcast_to({1'000'000'000});
  const auto on_device = nd::wrap(numbers, {6}, nd::Cuda{1});
  const auto lazy = matrix + 1;
  // gdb: nothing => NDArray<float> of shape (0), strides (0) = []
  // gdb: no_scalar => NDArray<float> of shape (), strides () = []
  // gdb: huge => NDArray<const float> of shape (1000000000), strides (0) = [5.5, 5.5, 5.5, ..., 5.5, 5.5, 5.5]
  // gdb: on_device => NDArray<float> of shape (6), strides (1), on device 1 at 0x
  // gdb: lazy => lazy expression of shape (2, 3)

  const nd::NDArray<std::uint8_t> bytes = {65, 0};
  const nd::NDArray<nd::float16> halves = {0.5, -2};
  const auto vectors = nd::as_elements<nd::Vec<float, 3>>(matrix);
  const nd::Mat<int, 2, 2> turn{{0, -1}, {1, 0}};
  // gdb: bytes => NDArray<unsigned char> of shape (2), strides (1) = [65, 0]
  // gdb: halves => NDArray<float16> of shape (2), strides (1) = [0.5, -2]
  // gdb: vectors => NDArray<ndfuse::Vec<float, 3>> of shape (2), strides (1) = [[1, 2, 3], [4, 5.5, 6]]
  // gdb: turn => [[0, -1], [1, 0]]

  const nd::DArray brains = nd::NDArray<nd::bfloat16>{1.5, 256};
  const nd::DArray roots = nd::NDArray<std::complex<float>>{std::complex<float>(0, -1)};
  // gdb: brains => DArray<bfloat16> of shape (2), strides (1) = [1.5, 256]
  // gdb: roots => DArray<complex64> of shape (1), strides (1) = [0-1j]
  stop();
}
