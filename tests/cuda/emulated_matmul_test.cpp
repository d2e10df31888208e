// Which products go to cuBLAS, and how.
#include <cstddef>

#include <cuda_emulator.hpp>

#include "stream.hpp"
#include "support/products.hpp"

namespace {

// Checks one product of dense arrays, or of views of them, and returns what it cost.
cuda_emulator::Counters cost_of_product(const test::Layout& a_layout,
                                        const test::Layout& b_layout) {
  test::Random random(51);
  const auto a = test::sample(random.values(a_layout.shape), a_layout);
  const auto b = test::sample(random.values(b_layout.shape), b_layout);
  const test::Tensor expected = test::matrix_product(a.values, b.values);
  const auto out = nd::empty<float>(expected.shape, nd::Cuda{});
  cuda_emulator::reset_counters();
  nd::matmul(a.array, b.array, out);
  const cuda_emulator::Counters cost = cuda_emulator::counters();
  CHECK_THAT(test::read(out), test::Equals(expected));
  return cost;
}

}  // namespace

TEST_CASE("a stack of transposed or repeated matrices is one call of cuBLAS, with no copy") {
  const test::Layout plain = test::row_major({3, 6, 6});
  const test::Layout turned{{3, 6, 6}, {36, 1, 6}};
  const test::Layout single{{1, 6, 6}, {0, 1, 8}};
  for (const auto& a : {plain, turned, single}) {
    for (const auto& b : {plain, turned, single}) {
      CAPTURE(a, b);
      const auto cost = cost_of_product(a, b);
      CHECK(cost.cublas_products == 1);
      CHECK(cost.launches == 1);
      CHECK(cost.allocations == 0);
      CHECK(cost.synchronizations == 0);
    }
  }
}

TEST_CASE("cuBLAS gets a copy of a matrix with gaps, and no product of tiny ones") {
  const auto gaps = cost_of_product({{6, 6}, {12, 2}}, test::row_major({6, 6}));
  CHECK(gaps.cublas_products == 1);
  CHECK(gaps.allocations == 1);
  const auto tiny = cost_of_product(test::row_major({9, 3, 3}), test::row_major({9, 3, 3}));
  CHECK(tiny.cublas_products == 0);
  CHECK(tiny.launches == 1);
}

TEST_CASE("a product runs in order with its operands' streams, and on their device") {
  const test::Tensor values = test::Random(52).values({6, 6});
  const test::Equals is_square(test::matrix_product(values, values));
  const test::Stream first;
  const test::Stream second;
  const auto x = test::array(values);
  CHECK_THAT(test::read(nd::matmul(x.to(first.place()), x.to(second.place()))), is_square);
  const auto far = x.to(nd::Cuda{1});
  CHECK_THAT(test::read(nd::matmul(far, far)), is_square);
  CHECK_ERROR(nd::matmul(x, far), nd::Error, "matmul", "device");
}

TEST_CASE("a call that fails during a product is an error that names it") {
  const auto x = test::array(test::filled({6, 6}, 1));
  const auto out = nd::matmul(x, x);
  cuda_emulator::reset_counters();
  nd::matmul(x, x, out);
  const std::size_t calls = cuda_emulator::counters().calls;
  for (std::size_t nth = 1; nth < calls; ++nth) {
    cuda_emulator::fail_call(nth);
    CHECK_THROWS_AS(nd::matmul(x, x, out), nd::CudaError);
  }
  cuda_emulator::fail_call(calls);
  CHECK_ERROR(nd::matmul(x, x, out), nd::CudaError, "cuda", "cublasGemm", "EXECUTION_FAILED");
  CHECK(cudaGetLastError() == cudaSuccess);
}
