// Reductions whose plain formula leaves the range of its type, or rounds away its result.
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"

namespace reduction_range {

using test::array;
using test::Equals;
using test::filled;
using test::infinity;
using test::not_a_number;
using test::read;

// `count` copies of each factor, in turns or one run after the other.
test::Tensor factors(double first, double second, test::Index count, bool in_turns) {
  test::Tensor tensor = filled({2 * count}, first);
  for (test::Index index = 0; index < count; ++index) {
    tensor.values[static_cast<std::size_t>(in_turns ? 2 * index + 1 : count + index)] = second;
  }
  return tensor;
}

TEMPLATE_TEST_CASE("a product leaves the range only if its value does", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const double huge = std::ldexp(1, Limits::max_exponent - 2);
  CHECK(nd::prod(array<TestType>(factors(0, huge, 40, false))) == 0);
  CHECK(std::abs(nd::prod(array<TestType>(factors(1000, 0.001, 500, true))) - 1) <
        1000 * Limits::epsilon());
  for (const test::Index count : {1, 3, 40, 3001, 70'001}) {
    for (const bool in_turns : {false, true}) {
      CAPTURE(count, in_turns);
      const auto x = array<TestType>(factors(-huge, 1 / huge, count, in_turns));
      CHECK(nd::prod(x) == (count % 2 == 0 ? 1 : -1));
      const auto columns = x.unsqueeze(1).broadcast_to({2 * count, count < 99 ? 19 : 2}).clone();
      CHECK(nd::all(nd::prod(test::Array<TestType>(columns), 0) == nd::prod(x)));
    }
  }
  // The square of `faint` is subnormal, and has lost most of its digits.
  const double faint = std::ldexp(double{1.1F}, (Limits::min_exponent - Limits::digits) / 2 + 2);
  const double bright = std::ldexp(1, -std::ilogb(faint));
  const auto rows = array<TestType>(
      {5, 4}, {faint, faint, bright,   bright, huge, huge, -1,       1,        1 / huge, 1 / huge,
               1,     1,     infinity, 0,      1,    1,    infinity, 1 / huge, 1 / huge, 1});
  CHECK_THAT(read(nd::prod(rows, 1)),
             Equals({5}, {1.1F * double{1.1F}, -infinity, 0, not_a_number, infinity},
                    {.relative = Limits::epsilon()}));
}

TEST_CASE("a complex product leaves the range only if its value does") {
  using Complex = std::complex<float>;
  const auto z = nd::eval(array(factors(0x1p100, 0x1p-100, 41, false)) * Complex(0, 1));
  CHECK(nd::prod(z) == Complex(-1, 0));
  CHECK(nd::cumulative_prod(z).slice(-1).item() == Complex(-1, 0));
}

TEST_CASE("running products come back from overflow and underflow") {
  const auto x = array({6}, {0x1p100, 0x1p100, 0x1p-120, 0x1p-120, 0x1p-120, 0x1p100});
  const auto totals = Equals({6}, {0x1p100, infinity, 0x1p80, 0x1p-40, 0, 0x1p-60});
  CHECK_THAT(read(nd::cumulative_prod(x)), totals);
  const auto columns = nd::ones<float>({6, 300}, test::Place{});
  columns.slice(nd::all, 290).assign(x);
  CHECK_THAT(read(nd::cumulative_prod(columns, 0).slice(nd::all, 290)), totals);
  CHECK_THAT(read(nd::cumulative_prod(array({3}, {0x1p100, 0x1p100, 0}))),
             Equals({3}, {0x1p100, infinity, 0}));
}

TEST_CASE("a cosine similarity is never outside [-1, 1]") {
  test::Random random(11);
  for (const auto& x : {array({1, 2}, {2, 3}), array(random.values({200, 37}))}) {
    CHECK(nd::max(nd::cosine_similarity(x, x)) <= 1);
    CHECK(nd::min(nd::cosine_similarity(x, nd::eval(-x))) >= -1);
  }
}

TEST_CASE("log_softmax and logsumexp keep the digits of a result near 0") {
  for (const test::Index length : {2, 37, 1000, 200'003}) {
    CAPTURE(length);
    test::Tensor scores = filled({length}, -30);
    scores.values[static_cast<std::size_t>(length / 2)] = 0;
    const double expected = std::log1p(static_cast<double>(length - 1) * std::exp(-30));
    const auto x = array(scores);
    const auto logs = nd::eval(nd::log_softmax(x));
    CHECK(std::abs(nd::logsumexp(x) / expected - 1) < 1e-6);
    CHECK(std::abs(logs.slice(length / 2).item() / expected + 1) < 1e-6);
  }
  CHECK_THAT(read(nd::log_softmax(array({2, 2}, {20, 5, 0, 5}), 0)),
             Equals({2, 2}, {-2.0611536e-9, -std::log(2), -20, -std::log(2)}, {.relative = 3e-7}));
}

}  // namespace reduction_range
