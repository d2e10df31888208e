// A result has the same bits for any number of threads, and wherever its row or element sits.
#include <string>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"
#include "unit/backend/cpu/thread_count.hpp"

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace {

namespace reference = test::reference;
using test::Equals;
using test::read;
using test::ThreadCount;

// Every addition of these rounds, so any change of order shows.
constexpr test::Grid inexact{.step = 1e-7};

auto rows_of(const nd::NDArray<float>& x, int axis) {
  return nd::normalize(nd::softmax(x, axis) - nd::mean(x, axis, nd::keepdims), {.axis = axis});
}

#if defined(_OPENMP)

template <nd::Expression E>
void check_thread_counts(const E& expression) {
  const ThreadCount one(1);
  const test::Tensor expected = read(expression);
  for (const int count : {2, 3, 7}) {
    const ThreadCount several(count);
    CAPTURE(count);
    CHECK_THAT(nd::explain(expression),
               Catch::Matchers::ContainsSubstring("threads: " + std::to_string(count)));
    CHECK_THAT(read(expression), Equals(expected));
  }
}

#endif

}  // namespace

#if defined(_OPENMP)

TEST_CASE("results do not depend on the number of threads") {
  test::Random random(71);
  const auto values = test::array(random.values({2 * 3 * 5 * 7 * 11 * 13 * 32}, inexact));
  for (const test::Index columns : {3, 715, 240240}) {
    const auto x = values.reshape(nd::DDim{-1, columns});
    for (const int axis : {0, 1}) {
      CAPTURE(x.shape(), axis);
      check_thread_counts(rows_of(x, axis));
      check_thread_counts(nd::var(x, nd::DDim{axis}));
    }
    check_thread_counts(nd::exp(x.transpose()));
  }
  check_thread_counts(nd::mean(values, nd::keepdims));
}

TEST_CASE("the caller's own threads may share operands") {
  test::Random random(72);
  const auto x = test::array(random.values({4, 300, 400}, inexact));
  const auto y = nd::zeros_like(x);
#pragma omp parallel for num_threads(4)
  for (int index = 0; index < 4; ++index) {
    y.slice(index).assign(rows_of(x.slice(index), -1));
  }
  CHECK_THAT(read(y), Equals(read(rows_of(x, -1))));
}

#endif

TEST_CASE("an element's result does not depend on its position") {
  test::Random random(73);
  const auto values = random.values({200}, inexact);
  const auto x = test::array(values);
  const auto whole = read(nd::exp(x));
  for (test::Index start = 0; start < 70; ++start) {
    for (const test::Index step : {1, 2}) {
      const test::Layout part{{1 + start % 37}, {step}, start};
      CAPTURE(part);
      REQUIRE_THAT(read(nd::exp(test::view(x, part))), Equals(test::gather(whole, part)));
    }
  }
}

TEST_CASE("equal rows give equal results, in any position and at any alignment") {
  test::Random random(74);
  for (const test::Index length : {2, 3, 15, 16, 17, 65, 768, 1031}) {
    for (const int axis : {0, 1}) {
      const test::Shape row = axis == 1 ? test::Shape{1, length} : test::Shape{length, 1};
      const test::Shape shape = axis == 1 ? test::Shape{131, length} : test::Shape{length, 131};
      const auto x = test::array(reference::broadcast_to(random.values(row, inexact), shape));
      const auto y = read(rows_of(x, axis));
      const auto first = test::gather(y, {row, test::row_major(shape).strides});
      CAPTURE(length, axis);
      CHECK_THAT(y, Equals(reference::broadcast_to(first, shape)));
    }
  }
}

TEST_CASE("a row's result does not depend on how many rows come with it") {
  test::Random random(75);
  for (const test::Index length : {3, 15, 16, 17, 768, 20001}) {
    const auto x = test::array(random.values({19, length}, inexact));
    const auto together = nd::eval(rows_of(x, -1));
    for (const int row : {0, 7, 18}) {
      CAPTURE(length, row);
      CHECK_THAT(read(rows_of(x.slice(row), -1)), Equals(read(together.slice(row))));
    }
  }
}

TEST_CASE("random numbers and running sums do not depend on the number of threads") {
#if defined(_OPENMP)
  const auto walk = [](int threads) {
    const ThreadCount count(threads);
    return read(nd::cumulative_sum(nd::Generator(1).normal<float>({500'001})));
  };
  CHECK_THAT(walk(3), Equals(walk(1)));
#else
  SKIP("this build has no OpenMP");
#endif
}

TEST_CASE("the built-in matmul does not depend on the number of threads") {
#if defined(_OPENMP)
  test::Random random(77);
  const auto a = test::array(random.values({2, 101, 400}, inexact));
  const auto b = test::array(random.values({2, 400, 131}, inexact));
  const auto tall = test::array(random.values({2001, 400}, inexact));
  const auto check_product = [](const auto& left, const auto& right) {
    const ThreadCount one(1);
    const test::Tensor expected = read(nd::matmul(left, right));
    for (const int count : {2, 3, 8}) {
      const ThreadCount several(count);
      CHECK_THAT(read(nd::matmul(left, right)), Equals(expected));
    }
  };
  check_product(a, b);
  check_product(tall, a.slice(0, 0));
  check_product(a.slice(0, 0), tall.reshape(nd::DDim(400, 2001)));
#else
  SKIP("this build has no OpenMP");
#endif
}
