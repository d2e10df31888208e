#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using test::Along;
using test::array;
using test::assigned;
using test::Equals;
using test::infinity;
using test::not_a_number;
using test::read;

constexpr test::Tolerance rounding{.relative = 2e-7};

bool has_empty_rows(const test::Rows& rows) {
  return std::ranges::any_of(
      rows.axes, [&](int axis) { return rows.shape[static_cast<std::size_t>(axis)] == 0; });
}

// Keeps the axis in a DDim, as the property tests do, so that no new kernel is compiled.
nd::DDim axis(int index) { return {index}; }

}  // namespace

TEST_CASE("sum and mean agree with the reference on any axes and strides") {
  test::Random random(1);
  for (const auto& rows : random.rows(Along::any_axes, 200)) {
    const auto x = test::sample(random, rows.shape);
    CAPTURE(x.layout, rows.axes);
    REQUIRE_THAT(assigned(random, nd::sum(x.array, rows.axes)),
                 Equals(reference::without_axes(reference::sum(x.values, rows.axes), rows.axes)));
    REQUIRE_THAT(assigned(random, nd::mean(x.array, rows.axes, nd::keepdims)),
                 Equals(reference::mean(x.values, rows.axes), rounding));
  }
}

TEST_CASE("sums of a few differences are right for each pair of two sets of points") {
  test::Random random(9);
  for (const test::Index centres : {5, 16, 37, 70}) {
    const auto a = test::sample(random, {90, 1, 3});
    const auto b = test::sample(random, {centres, 3});
    CAPTURE(a.layout, b.layout);
    const auto distances = nd::sum(a.array - b.array, axis(2));
    CHECK_THAT(assigned(random, distances),
               Equals(reference::without_axes(reference::sum(a.values - b.values, {2}), {2})));
  }
}

TEST_CASE("max and min agree with the reference on any axes and strides") {
  test::Random random(2);
  for (const auto& rows : random.rows(Along::any_axes, 150)) {
    // Values of one sign expose a wrong identity, and a fine grid makes each extreme unique.
    const auto x = test::sample(random, rows.shape, {.low = -1e6, .high = -1, .step = 1});
    const auto y = test::sample(random, rows.shape, {.low = 1, .high = 1e6, .step = 1});
    CAPTURE(x.layout, y.layout, rows.axes);
    if (has_empty_rows(rows)) {
      CHECK_THROWS_AS(nd::max(x.array, rows.axes), nd::ShapeError);
      continue;
    }
    REQUIRE_THAT(assigned(random, nd::max(x.array, rows.axes)),
                 Equals(reference::without_axes(reference::max(x.values, rows.axes), rows.axes)));
    REQUIRE_THAT(assigned(random, nd::min(y.array, rows.axes, nd::keepdims)),
                 Equals(reference::min(y.values, rows.axes)));
  }
}

TEST_CASE("var agrees with the reference on any axes and strides, far from zero too") {
  test::Random random(3);
  for (const auto& rows : random.rows(Along::any_axes, 200)) {
    const double centre = random.one_in(2) ? 0 : 1000;
    const auto x = test::sample(random, rows.shape, {.low = centre - 4, .high = centre + 4});
    const auto ddof = static_cast<double>(random.between(0, 1));
    CAPTURE(x.layout, rows.axes, centre, ddof);
    REQUIRE_THAT(assigned(random, nd::var(x.array, rows.axes, nd::keepdims, nd::ddof{ddof})),
                 Equals(reference::var(x.values, rows.axes, ddof), {.relative = 2e-5}));
  }
}

TEST_CASE("a reduction takes a broadcast producer of mixed types") {
  test::Random random(4);
  for (const auto& rows : random.rows(Along::any_axes, 120)) {
    const auto x = test::sample<double>(random, rows.shape);
    const auto y = test::sample<std::int8_t>(random, random.broadcastable(rows.shape),
                                             {.low = -100, .high = 100, .step = 1});
    CAPTURE(x.layout, y.layout, rows.axes);
    REQUIRE_THAT(assigned(random, nd::sum(x.array * y.array, rows.axes, nd::keepdims)),
                 Equals(reference::sum(x.values * y.values, rows.axes)));
  }
}

TEST_CASE("bytes reduce on any axes and strides") {
  test::Random random(5);
  for (const auto& rows : random.rows(Along::any_axes, 120)) {
    const auto x = test::sample<std::uint8_t>(random, rows.shape, {1, 100, 1});
    CAPTURE(x.layout, rows.axes);
    REQUIRE_THAT(assigned(random, nd::sum(x.array, rows.axes, nd::keepdims)),
                 Equals(reference::sum(x.values, rows.axes)));
    if (!has_empty_rows(rows)) {
      REQUIRE_THAT(assigned(random, nd::max(x.array, rows.axes, nd::keepdims)),
                   Equals(reference::max(x.values, rows.axes)));
    }
  }
}

TEST_CASE("a reduction with no axes runs at once and gives a number") {
  const auto x = array({2, 3}, {1, 2, 3, 4, 5, 9});
  STATIC_CHECK(std::same_as<decltype(nd::sum(x)), float>);
  CHECK(nd::sum(x) == 24);
  CHECK(nd::mean(x) == 4);
  CHECK(nd::max(x) == 9);
  CHECK(nd::min(x) == 1);
  CHECK(nd::prod(x) == 1080);
  CHECK_THAT(test::Tensor(nd::var(x)), Equals(40.0 / 6, rounding));
  CHECK_THAT(test::Tensor(nd::stddev(x, nd::ddof{1})), Equals(std::sqrt(8.0), rounding));
}

TEST_CASE("every spelling of the axes is accepted, and keeps a static rank") {
  const test::Array<float, nd::Dim<2>> x = array({2, 3}, {1, 2, 3, 4, 5, 6});
  STATIC_CHECK(decltype(nd::sum(x, 1))::static_rank == 1);
  STATIC_CHECK(decltype(nd::sum(x, {0, 1}))::static_rank == 0);
  STATIC_CHECK(decltype(nd::sum(x, 1, nd::keepdims))::static_rank == 2);
  CHECK_THAT(read(nd::sum(x, std::size_t{0})), Equals({3}, {5, 7, 9}));
  CHECK_THAT(read(nd::sum(x, -1, nd::keepdims)), Equals({2, 1}, {6, 15}));
  CHECK_THAT(read(nd::sum(x, nd::keepdims)), Equals({1, 1}, {21}));
  CHECK_THAT(read(nd::sum(x, {})), Equals({2, 3}, {1, 2, 3, 4, 5, 6}));
  CHECK(nd::sum(x, {-1, 0}).item() == 21);
}

TEST_CASE("a reduction broadcasts into a larger destination") {
  const auto destination = array(test::filled({2, 3}, 0));
  destination.assign(nd::sum(array({2, 3}, {1, 2, 3, 4, 5, 6}), axis(0)));
  CHECK_THAT(read(destination), Equals({2, 3}, {5, 7, 9, 5, 7, 9}));
}

TEST_CASE("a reduction may write over its own input") {
  const auto x = array({2, 2}, {1, 2, 3, 4});
  x.slice(1).assign(nd::sum(x, axis(1)));
  CHECK_THAT(read(x), Equals({2, 2}, {1, 2, 3, 7}));
}

TEST_CASE("a reduction may write over an operand that every row reads") {
  constexpr test::Index length = 300;
  const auto matrix = array<std::int8_t>(test::filled({length, length}, 1));
  const auto x = array<double>(test::filled({length}, 1));
  x.assign(nd::sum(x * matrix, axis(1)));
  CHECK_THAT(read(x), Equals(test::filled({length}, length)));
}

TEST_CASE("small integers sum in 64 bits") {
  const auto total = nd::sum(array<std::uint8_t>({3}, {200, 200, 200}));
  STATIC_CHECK(std::same_as<decltype(total), const std::uint64_t>);
  CHECK(total == 600);
  CHECK(nd::sum(array<bool>({4}, {1, 0, 1, 1})) == 3);
}

TEST_CASE("a million copies of 0.1 sum accurately") {
  const auto x = array(test::filled({1'000'000}, 0.1));
  CHECK_THAT(test::Tensor(nd::sum(x)), Equals(100000, {.absolute = 0.02}));
}

TEST_CASE("max starts below every value") {
  CHECK(nd::max(array({2}, {-3, -2})) == -2);
  CHECK(nd::max(array({2}, {-infinity, -infinity})) == -infinity);
  CHECK(nd::min(array({2}, {infinity, infinity})) == infinity);
}

TEST_CASE("max and min give NaN wherever it is") {
  for (const test::Index length : {1, 2, 15, 16, 17, 67, 130}) {
    // Row i has its NaN at position i, and so has column i.
    const test::Shape shape{length, length};
    const auto x = array(test::scatter(test::filled(shape, 1), {{length}, {length + 1}},
                                       test::filled({length}, not_a_number)));
    for (const int along : {0, 1}) {
      CAPTURE(length, along);
      CHECK_THAT(read(nd::max(x, axis(along))), Equals(test::filled({length}, not_a_number)));
      CHECK_THAT(read(nd::min(x, axis(along))), Equals(test::filled({length}, not_a_number)));
    }
  }
}

TEST_CASE("reductions of no elements") {
  const auto x = array({0, 3}, {});
  CHECK_THAT(read(nd::sum(x, axis(0))), Equals({3}, {0, 0, 0}));
  CHECK_THAT(read(nd::sum(x, axis(1))), Equals(test::filled({0}, 0)));
  CHECK_THAT(read(nd::max(x, axis(1))), Equals(test::filled({0}, 0)));
  CHECK(nd::prod(x) == 1);
  CHECK(std::isnan(nd::mean(x)));
  CHECK_ERROR(nd::max(x, axis(0)), nd::ShapeError, "max", "(0, 3)");
  CHECK_ERROR(nd::min(x), nd::ShapeError, "min", "(0, 3)");
}

TEST_CASE("a bad axis of a reduction is an error") {
  const auto x = array(test::filled({2, 3}, 1));
  CHECK_ERROR(nd::sum(x, 2), nd::IndexError, "sum", "axis 2", "rank 2");
  CHECK_ERROR(nd::mean(x, -3), nd::IndexError, "mean", "axis -3", "rank 2");
  CHECK_ERROR(nd::sum(x, {0, 0}), nd::IndexError, "sum", "(0, 0)");
  CHECK_ERROR(nd::var(x, {1, -1}), nd::IndexError, "var", "(1, -1)");
  CHECK_ERROR(nd::sum(x, SIZE_MAX), nd::IndexError, "sum", "rank 2");
}
