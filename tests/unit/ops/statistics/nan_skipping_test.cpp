// The reductions and quantiles that skip NaN. tests/differential has the other element types.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <ndfuse/statistics.hpp>

#include "support/arrays.hpp"

using test::Equals;
using test::Index;
using test::Tensor;

namespace {

constexpr double no_value = test::not_a_number;

// Reduces the numbers of each row of a matrix, which are passed as a vector.
template <class Reduce>
Tensor over_numbers(const Tensor& matrix, Reduce reduce) {
  Tensor results = test::filled({matrix.shape[0]}, 0);
  auto row = matrix.values.begin();
  for (double& result : results.values) {
    std::vector<double> numbers(row, row + matrix.shape[1]);
    std::erase_if(numbers, [](double x) { return std::isnan(x); });
    result = reduce(numbers);
    row += matrix.shape[1];
  }
  return results;
}

double sum_of_numbers(const std::vector<double>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

double mean_of_numbers(const std::vector<double>& numbers) {
  return sum_of_numbers(numbers) / static_cast<double>(numbers.size());
}

double variance_of_numbers(std::vector<double> numbers) {
  const double mean = mean_of_numbers(numbers);
  for (double& x : numbers) {
    x = (x - mean) * (x - mean);
  }
  return mean_of_numbers(numbers);
}

double largest_of_numbers(const std::vector<double>& numbers) {
  return numbers.empty() ? no_value : *std::ranges::max_element(numbers);
}

}  // namespace

TEST_CASE("NaN is skipped in rows of any length and layout, whole chunks of it too") {
  test::Random random(1901);
  for (const Index length : {1, 3, 17, 130, 1030, 40'000}) {
    for (const bool down_columns : {false, true}) {
      CAPTURE(length, down_columns);
      // The mean is far larger than the spread. The rows have scattered NaNs, NaN in their first or
      // their last two thirds, and only NaN.
      Tensor values = random.values({4, length}, {.low = 100, .high = 104, .step = 1});
      for (Index at = 0; at < length; ++at) {
        const bool is_missing[] = {random.one_in(3), 3 * at<2 * length - 2, 3 * at> length, true};
        for (Index row = 0; row < 4; ++row) {
          double& value = values.values.data()[row * length + at];
          value = is_missing[row] ? no_value : value;
        }
      }
      const auto layout =
          down_columns ? test::Layout{{4, length}, {1, 4}} : test::row_major({4, length});
      const auto x = test::sample(values, layout).array;
      CHECK_THAT(test::read(nd::nansum(x, 1)), Equals(over_numbers(values, sum_of_numbers)));
      CHECK_THAT(test::read(nd::nanmean(x, 1)),
                 Equals(over_numbers(values, mean_of_numbers), {2e-7}));
      CHECK_THAT(test::read(nd::nanvar(x, 1)),
                 Equals(over_numbers(values, variance_of_numbers), {2e-6}));

      const Tensor largest = over_numbers(values, largest_of_numbers);
      CHECK_THAT(test::read(nd::nanmax(x, 1)), Equals(largest));
      const auto second = values.values.begin() + length;
      CHECK(nd::nanargmax(x.slice(nd::range(1, 3)), 1).slice(0).item() ==
            std::find(second, second + length, largest.values[1]) - second);
    }
  }
}

TEST_CASE("an infinity is not skipped, and does not tie with NaN") {
  CHECK(std::isnan(nd::nanvar(test::array({3}, {no_value, 1, test::infinity}))));
  CHECK(nd::nanmean(test::array({3}, {no_value, 1, test::infinity})) == test::infinity);
  CHECK(nd::nanmax(test::array({2}, {no_value, -test::infinity})) == -test::infinity);
  CHECK(nd::nanargmax(test::array({3}, {no_value, -test::infinity, no_value})) == 1);
  CHECK(nd::nanargmin(test::array({3}, {no_value, test::infinity, test::infinity})) == 1);
  CHECK(nd::nanmedian(test::array({3}, {test::infinity, no_value, test::infinity})) ==
        test::infinity);
}

TEST_CASE("nanvar keeps its range, in one chunk and in many") {
  for (const Index length : {3, 60'000}) {
    CAPTURE(length);
    // The variance is in range, and the sum of the squares is not.
    Tensor values = test::filled({length}, no_value);
    for (Index at = 0; at < length; at += 3) {
      values.values.data()[at] = 0x1.8p63;
      values.values.data()[at + 2] = -0x1.8p63;
    }
    CHECK(std::abs(nd::nanvar(test::array(values)) / 0x1.2p127 - 1) < 1e-6);
  }
  CHECK(nd::nanvar(test::array({3}, {3e38, no_value, 3e38})) == 0);
}

TEST_CASE("a standard deviation is right where its square underflows") {
  // Each row has one value in its first half and another in its second, so its deviation is half
  // their distance. A chunk of a long row is then constant.
  const double halves[][2] = {{0x1p-80, 0x3p-80},  {-0x1p-140, 0x1p-140},  {0x1p-60, 0x1.00001p-60},
                              {-0x1p-52, 0x1p-52}, {0x1.8p-90, 0x1.8p-90}, {0, 0},
                              {3e38, 3e38},        {-0x1p100, 0x1p100},    {1, 3}};
  const Index rows = std::ssize(halves);
  for (const Index length : {2, 50, 5000}) {
    Tensor values = test::filled({rows, length}, 0);
    Tensor expected = test::filled({rows}, 0);
    for (Index row = 0; row < rows; ++row) {
      expected.values.data()[row] = (halves[row][1] - halves[row][0]) / 2;
      for (Index at = 0; at < length; ++at) {
        values.values.data()[row * length + at] = halves[row][2 * at / length];
      }
    }
    for (const auto& layout :
         {test::row_major({rows, length}), test::Layout{{rows, length}, {1, rows}}}) {
      CAPTURE(length, layout.strides);
      const auto x = test::sample(values, layout).array;
      CHECK_THAT(test::read(nd::stddev(x, 1)), Equals(expected, {4e-6}));
      CHECK_THAT(test::read(nd::nanstd(x, 1)), Equals(expected, {4e-6}));
    }
  }
  CHECK_THAT(test::read(nd::nanstd(test::array({1, 3}, {0x1p-80, no_value, 0x3p-80}), 1)),
             Equals({1}, {0x1p-80}, {2e-7}));
}

TEST_CASE("nanmean over several axes is one mean") {
  const auto x = test::array({1, 2, 3}, {1, no_value, no_value, 2, 4, 9});
  CHECK_THAT(test::read(nd::nanmean(x, {1, 2})), Equals({1}, {4}));
  CHECK_THAT(test::read(nd::nanmedian(x, {1, 2}, nd::keepdims)), Equals({1, 1, 1}, {3}));
  CHECK_THAT(test::read(nd::nanargmax(x, {1, 2})), Equals({1}, {5}));
}

TEST_CASE("a slice with too few numbers gives NaN, or an error for a position") {
  const auto x = test::array({3, 2}, {no_value, no_value, 1, no_value, 1, 3});
  CHECK_THAT(test::read(nd::nanvar(x, 1, nd::ddof{1})), Equals({3}, {no_value, no_value, 2}));
  CHECK_THAT(test::read(nd::nanmedian(x, 1)), Equals({3}, {no_value, 1, 2}));
  CHECK_THAT(test::read(nd::nanargmin(x, 0)), Equals({2}, {1, 2}));
  CHECK_ERROR(nd::nanargmax(x, 1), nd::ValueError, "nanargmax", "all NaN");
  CHECK_ERROR(nd::nanargmin(x.slice(0)), nd::ValueError, "nanargmin", "all NaN");

  const auto nothing = test::array({1, 0}, {});
  CHECK(nd::nansum(nothing) == 0);
  CHECK(std::isnan(nd::nanmean(nothing)));
  CHECK(std::isnan(nd::nanvar(nothing)));
  CHECK(std::isnan(nd::nanmedian(nothing)));
  CHECK_ERROR(nd::nanmax(nothing, 1), nd::ShapeError, "nanmax", "(1, 0)");
  CHECK_ERROR(nd::nanargmax(nothing), nd::ShapeError, "nanargmax", "(1, 0)");
}

TEST_CASE("several quantiles lie along a new first axis") {
  const auto x = test::array({2, 5}, {5, 1, 4, 2, 3, 10, no_value, 30, 20, no_value});
  CHECK_THAT(test::read(nd::quantile(x, {0.125, 1}, 1)),
             Equals({2, 2}, {1.5, no_value, 5, no_value}));
  CHECK_THAT(test::read(nd::nanquantile(x, {0.125, 1}, 1)), Equals({2, 2}, {1.5, 12.5, 5, 30}));
  CHECK_THAT(test::read(nd::nanquantile(x, {0.5})), Equals({1}, {4.5}));
  CHECK(nd::nanquantile(x, 0.5) == 4.5);

  Tensor levels = test::filled({33}, 0);
  Tensor expected = levels;
  for (std::size_t index = 0; index < 33; ++index) {
    levels.values[index] = static_cast<double>(index) / 32;
    expected.values[index] = 1 + 4 * levels.values[index];
  }
  CHECK_THAT(test::read(nd::quantile(x.slice(0), levels.values)), Equals(expected));
  CHECK_ERROR(nd::quantile(x, {0.5, 1.5}), nd::ValueError, "quantile", "1.5");
  CHECK_ERROR(nd::nanquantile(x, no_value), nd::ValueError, "nanquantile", "nan");
}

TEST_CASE("one quantile and several agree at infinities, and where a gap overflows") {
  const double huge = std::ldexp(1.0, 127);
  const double endless = test::infinity;
  const auto x = test::array(
      {5, 2}, {1, endless, -endless, 1, endless, endless, -endless, endless, -huge, huge});
  const std::pair<double, std::vector<double>> cases[] = {
      {0, {1, -endless, endless, -endless, -huge}},
      {0.25, {endless, -endless, endless, no_value, -huge / 2}},
      {1, {endless, 1, endless, endless, huge}}};
  for (const auto& [level, expected] : cases) {
    CHECK_THAT(test::read(nd::quantile(x, level, 1)), Equals(Tensor{{5}, expected}));
    CHECK_THAT(test::read(nd::quantile(x, {level}, 1)), Equals(Tensor{{1, 5}, expected}));
  }
}
