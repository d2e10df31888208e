// The hard cases and the errors of the rest of statistics.hpp. tests/differential has the breadth.
#include <algorithm>
#include <cmath>
#include <vector>

#include <ndfuse/statistics.hpp>

#include "support/arrays.hpp"

using test::Equals;
using test::Index;
using test::Tensor;

namespace {

test::Array<float> float_vector(const std::vector<double>& values) {
  return test::array({std::ssize(values)}, values);
}

Tensor full_convolution(const Tensor& a, const Tensor& v) {
  Tensor sums = test::filled({a.shape[0] + v.shape[0] - 1}, 0);
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    for (std::size_t k = 0; k < v.values.size(); ++k) {
      sums.values[i + k] += a.values[i] * v.values[k];
    }
  }
  return sums;
}

}  // namespace

TEST_CASE("a histogram agrees with its edges, and its last bin is closed") {
  for (const Index bins : {1, 7, 49, 1000}) {
    CAPTURE(bins);
    const auto edges = nd::histogram(float_vector({-0.7, 1.9}), bins).edges;
    // Each edge, and the numbers on both sides of it.
    std::vector<double> values;
    for (const double edge : test::read(edges).values) {
      const auto exact = static_cast<float>(edge);
      values.insert(values.end(), {std::nextafter(exact, -9.f), edge, std::nextafter(exact, 9.f)});
    }
    values.push_back(test::not_a_number);
    Tensor expected = test::filled({bins}, 3);
    expected.values.back() = 4;
    const auto x = float_vector(values);
    CHECK_THAT(test::read(nd::histogram(x, bins, {.range = {-0.7f, 1.9f}}).counts),
               Equals(expected));
    CHECK_THAT(test::read(nd::histogram(x, edges).counts), Equals(expected));
  }
}

TEST_CASE("a histogram takes any finite range, and refuses the others") {
  const auto [counts, edges] = nd::histogram(float_vector({-3e38, 0, 3e38}), 2);
  CHECK_THAT(test::read(counts), Equals({2}, {1, 2}));
  CHECK_THAT(test::read(nd::histogram(float_vector({2, 2}), 2).edges), Equals({3}, {1.5, 2, 2.5}));
  CHECK_THAT(test::read(nd::histogram(float_vector({}), 2).edges), Equals({3}, {0, 0.5, 1}));

  const auto x = float_vector({0, 1, 4, 4});
  CHECK_THAT(test::read(nd::histogram(x, 2, {.density = true}).counts), Equals({2}, {0.25, 0.25}));
  CHECK_ERROR(nd::histogram(x, 0), nd::ValueError, "histogram", "0 bins");
  CHECK_ERROR(nd::histogram(x, {.range = {2, 1}}), nd::ValueError, "histogram", "2 to 1");
  CHECK_ERROR(nd::histogram(x, 99, {.range = {1e7, 1e7 + 2}}), nd::ValueError, "histogram",
              "narrow");
  CHECK_ERROR(nd::histogram(float_vector({1, test::not_a_number})), nd::ValueError, "histogram",
              ".range");
  CHECK_ERROR(nd::histogram(x, float_vector({0, 2, 1})), nd::ValueError, "histogram", "increasing");
}

TEST_CASE("a constant variable has no correlation") {
  constexpr double none = test::not_a_number;
  CHECK_THAT(test::read(nd::corrcoef(float_vector({0.1, 0.1, 0.1}), float_vector({0.7, 0.7, 0.7}))),
             Equals({2, 2}, {none, none, none, none}));
  CHECK_THAT(
      test::read(nd::corrcoef(test::array({2, 3}, {1e30, 2e30, 4e30, -1e-30, -2e-30, -4e-30}))),
      Equals({2, 2}, {1, -1, -1, 1}));
}

TEST_CASE("a covariance is centred before it is summed") {
  const auto x = test::array({2, 3}, {1e7, 1e7 + 1, 1e7 + 2, 6, 4, 2});
  CHECK_THAT(test::read(nd::cov(x)), Equals({2, 2}, {1, -2, -2, 4}));
  CHECK_THAT(test::read(nd::cov(x.slice(1))), Equals(Tensor(4)));
  CHECK_THAT(test::read(nd::cov(x, {.fweights = {1, 0, 3}})),
             Equals({2, 2}, {1, -2, -2, 4}, {1e-6}));
  CHECK_ERROR(nd::cov(x, {.fweights = {1, 0.5, 1}}), nd::ValueError, "cov", "0.5", "whole");
  CHECK_ERROR(nd::cov(x, {.aweights = {1, 1}}), nd::ShapeError, "cov", "3 observations");
}

TEST_CASE("timestamps beside floats keep their digits in a covariance") {
  const auto times = nd::cast<int>(float_vector({0, 10, 20})) + 1'700'000'001;
  const auto values = float_vector({6, 4, 2});
  CHECK_THAT(test::read(nd::cov(times, values)), Equals({2, 2}, {100, -20, -20, 4}));
  CHECK_THAT(test::read(nd::corrcoef(values, times)), Equals({2, 2}, {1, -1, -1, 1}));
}

TEST_CASE("a vector of weights lies along the reduced axis") {
  const auto x = test::array({2, 2}, {1, 2, 5, 10});
  CHECK_THAT(test::read(nd::average(x, float_vector({3, 1}), 0)), Equals({2}, {2, 4}));
  CHECK_ERROR(nd::average(x, float_vector({1, -1}), 0), nd::ValueError, "average", "zero");
  CHECK_ERROR(nd::average(x, float_vector({1, 2, 3}), 0), nd::ShapeError, "average", "(2, 2)");
}

TEST_CASE("interp is exact at its knots, and survives infinite and huge ones") {
  constexpr double infinity = test::infinity;
  const auto x = float_vector({-1, 0, 0.5, 1, 1.5, 2, 3, 4, test::not_a_number});
  CHECK_THAT(test::read(nd::interp(x, float_vector({0, 1, 2, 2, 4}),
                                   float_vector({1, 3, infinity, 5, 7}))),
             Equals({9}, {1, 1, 2, 3, infinity, 5, 6, 7, test::not_a_number}));
  CHECK(nd::interp(0, float_vector({-3e38, 3e38}), float_vector({3e38, -3e38})) == 0);
  CHECK(nd::interp(-5, float_vector({-infinity, 0}), float_vector({1, 2})) == 2);
  CHECK(nd::interp(-360, float_vector({90, -90}), float_vector({1, 3}), {.period = 360}) == 2);
  CHECK_ERROR(nd::interp(x, x, float_vector({1})), nd::ShapeError, "interp", "(9)", "(1)");
  CHECK_ERROR(nd::interp(x, x, x, {.period = 0}), nd::ValueError, "interp", "period");
}

TEST_CASE("gradient of the second order is exact for a parabola") {
  const auto squares = float_vector({0, 4, 16, 36});
  CHECK_THAT(test::read(nd::gradient(squares, 2)), Equals({4}, {2, 4, 8, 10}));
  CHECK_THAT(test::read(nd::gradient(squares, 2, {.edge_order = 2})), Equals({4}, {0, 4, 8, 12}));
  CHECK_ERROR(nd::gradient(float_vector({1})), nd::ShapeError, "gradient", "2 or more");
  CHECK_ERROR(nd::gradient(squares, {.edge_order = 3}), nd::ValueError, "gradient", "3");
  CHECK(nd::trapezoid(squares, {.dx = 2}).item() == 76);
}

TEST_CASE(
    "convolve gives plain sums, on both sides of each length at which it changes its method") {
  test::Random random(1902);
  for (const Index length : {1, 15, 129, 700}) {
    for (const Index taps : {1, 4, 65, 600}) {
      CAPTURE(length, taps);
      const auto a = test::sample(random, {length});
      const auto v = test::sample(random, {taps});
      CHECK_THAT(test::read(nd::convolve(a.array, v.array)),
                 Equals(full_convolution(a.values, v.values)));
    }
  }
}

TEST_CASE("convolve and correlate have NumPy's middle, and no padding") {
  const auto a = float_vector({1, 2, 3, 4});
  const auto v = float_vector({1, 10});
  constexpr auto same = nd::ConvolveMode::same;
  CHECK_THAT(test::read(nd::convolve(a, v, {.mode = same})), Equals({4}, {1, 12, 23, 34}));
  CHECK_THAT(test::read(nd::convolve(a, {1, 10}, {.mode = same})), Equals({4}, {1, 12, 23, 34}));
  CHECK_THAT(test::read(nd::correlate(a, {-0.5, 0, 1})), Equals({2}, {2.5, 3}));
  CHECK_THAT(test::read(nd::correlate(a, v, {.mode = same})), Equals({4}, {10, 21, 32, 43}));
  CHECK_THAT(test::read(nd::correlate(v, a, {.mode = same})), Equals({4}, {43, 32, 21, 10}));
  CHECK_THAT(test::read(nd::correlate(a, v)), Equals({3}, {21, 32, 43}));

  Tensor expected = test::filled({301}, test::infinity);
  expected.values[0] = 1;
  CHECK_THAT(test::read(nd::convolve(test::array(test::filled({300}, 1)),
                                     float_vector({1, test::infinity}))),
             Equals(expected));
  CHECK_ERROR(nd::convolve(a, float_vector({})), nd::ShapeError, "convolve", "(0)");
}

TEST_CASE("cdist keeps the digits of close points, and the range of far ones") {
  const auto a = test::array({3, 2}, {1e6, 1e6, 3e30, 4e30, 3e-30, 4e-30});
  const auto b = test::array({2, 2}, {1e6 + 3, 1e6 + 4, 0, 0});
  const double distant = std::hypot(1e6 + 3, 1e6 + 4);
  CHECK_THAT(test::read(nd::cdist(a, b)),
             Equals({3, 2}, {5, std::sqrt(2e12), 5e30, 5e30, distant, 5e-30}, {3e-7}));
  CHECK_THAT(test::read(nd::cdist(b, a)),
             Equals({2, 3}, {5, 5e30, distant, std::sqrt(2e12), 5e30, 5e-30}, {3e-7}));
  const auto lines = test::array({3, 3}, {0.1, 0.1, 0.1, 1, 2, 3, 6, 4, 2});
  CHECK_THAT(test::read(nd::cdist(lines, lines, {.metric = nd::Metric::correlation}).slice(1)),
             Equals({3}, {test::not_a_number, 0, 2}, {3e-7}));
  CHECK_ERROR(nd::cdist(a, lines), nd::ShapeError, "cdist", "(3, 2)", "(3, 3)");
  CHECK_ERROR(nd::cdist(a, b, {.p = 0}), nd::ValueError, "cdist", "p is 0");
}

TEST_CASE("a window is exactly symmetric, and a periodic one lacks the last sample") {
  const test::Place place;
  const Tensor window = test::read(nd::blackman<float>(65, place));
  CHECK(
      std::ranges::equal(window.values, std::vector(window.values.rbegin(), window.values.rend())));
  CHECK(window.values[0] == 0);
  CHECK_THAT(test::read(nd::hann<float>(4, {.sym = false}, place)), Equals({4}, {0, 0.5, 1, 0.5}));
  CHECK_THAT(test::read(nd::hamming<float>(1, {.sym = false}, place)), Equals({1}, {1}));
  CHECK_THAT(test::read(nd::kaiser<float>(3, 1000, place)), Equals({3}, {0, 1, 0}));
  CHECK_ERROR(nd::bartlett<float>(-1, place), nd::ShapeError, "bartlett", "-1");
}
