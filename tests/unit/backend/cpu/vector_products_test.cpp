// Products of a matrix and a vector, on both sides of each extent at which the kernel changes its
// batches or cuts its sums.
#include <cmath>
#include <utility>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/vectors.hpp"
#include "unit/backend/cpu/thread_count.hpp"

namespace vector_products {

using test::generate;
using test::Index;
using test::upload;

TEMPLATE_TEST_CASE("a matrix times a vector is exact where no sum rounds", "", float, double) {
  test::Random random(351);
  const auto draw = [&](Index) { return random.between(-8, 8); };
  std::vector<std::pair<Index, Index>> shapes = {{2, 4097}, {19, 13'000}, {2049, 9}, {2050, 4100}};
  for (const Index rows : {2, 3, 4, 7, 16, 17, 70}) {
    for (const Index depth : {5, 8, 15, 16, 17, 33}) {
      shapes.emplace_back(rows, depth);
    }
  }
  for (const auto& shape : shapes) {
    const Index rows = shape.first;
    const Index depth = shape.second;
    CAPTURE(rows, depth);
    // Each row starts one element after the last, which keeps the largest matrix small.
    const auto a = generate<TestType>(rows + depth, draw);
    const auto x = generate<TestType>(depth, draw);
    const auto expected = generate<TestType>(rows, [&](Index row) {
      double sum = 0;
      for (Index step = 0; step < depth; ++step) {
        sum += a.data()[row + step] * x.data()[step];
      }
      return sum;
    });
    const auto matrix = nd::wrap(a.data(), {rows, depth}, {1, 1});
    CHECK_BITS(nd::matmul(matrix, upload(x)), expected);
    // With a strided vector, the kernel goes down the columns.
    CHECK_BITS(nd::matmul(matrix, nd::flip(upload(std::vector(x.rbegin(), x.rend())))), expected);
  }
}

TEST_CASE("an infinity among the last terms of a row is counted once") {
  const auto matrix = nd::ones<float>({2, 19});
  matrix(1, 10) = HUGE_VALF;
  CHECK_BITS(nd::matmul(matrix, nd::ones<float>({19})), (std::vector<float>{19, HUGE_VALF}));
}

TEST_CASE("long sums with a vector do not drift, or depend on the threads") {
  const auto matrix = nd::full<float>({300'000, 3}, 0.1);
  const auto ones = nd::ones<float>({300'000});
  const test::ThreadCount one(1);
  const auto sums = test::download(nd::matmul(ones, matrix));
  CHECK(std::abs(sums[2] - 30'000) < 0.3);
  const test::ThreadCount three(3);
  CHECK_BITS(nd::matmul(ones, matrix), sums);
}

}  // namespace vector_products
