#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using test::array;
using test::assigned;
using test::Equals;
using test::infinity;
using test::not_a_number;
using test::read;
using test::sample;

// The elements over and over, so that each meets whole batches and the tail.
test::Tensor repeated(const std::vector<double>& elements) {
  return reference::broadcast_to({{std::ssize(elements)}, elements}, {67, std::ssize(elements)});
}

// A fine sweep from `low` to `high`, and every binade of both signs, the subnormals included.
template <class T>
test::Tensor whole_range(double low, double high) {
  using Limits = std::numeric_limits<T>;
  constexpr int steps = 100'003;
  std::vector<double> values;
  for (int step = 0; step <= steps; ++step) {
    values.push_back(static_cast<T>(low + (high - low) * step / steps));
  }
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power) {
    for (const double fraction : {1.0, -1.0, 1.2345678, -1.2345678, 1.9999, -1.9999}) {
      values.push_back(static_cast<T>(std::ldexp(fraction, power)));
    }
  }
  return {{std::ssize(values)}, values};
}

// In units of the last place of the exact value. A result that overflows must be infinite.
template <class T>
long double error_in_ulps(double actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(exact) || exact > Limits::max()) {
    const bool same = std::isnan(exact) ? std::isnan(actual) : actual == infinity;
    return same ? 0 : std::numeric_limits<long double>::infinity();
  }
  const int exponent = std::ilogb(std::max<long double>(exact, Limits::min()));
  return std::abs(actual - exact) / std::ldexp(1.0L, exponent - Limits::digits + 1);
}

template <class T>
void check_ulps(const test::Tensor& x, const test::Tensor& y, long double (*exact)(long double),
                long double allowed) {
  REQUIRE(y.shape == x.shape);
  for (std::size_t index = 0; index < x.values.size(); ++index) {
    const long double error = error_in_ulps<T>(y.values[index], exact(x.values[index]));
    if (!(error <= allowed)) {
      FAIL(x.values[index] << " gives " << y.values[index] << ", off by " << error << " ULP");
    }
  }
}

}  // namespace

TEST_CASE("arithmetic agrees with the reference on any broadcast and strides") {
  test::Random random(31);
  for (const auto& rows : random.rows(test::Along::any_axes, 400)) {
    const auto a = sample(random, random.broadcastable(rows.shape));
    const auto b = sample(random, rows.shape);
    const auto c = sample(random, random.broadcastable(rows.shape));
    CAPTURE(a.layout, b.layout, c.layout);
    REQUIRE_THAT(assigned(random, (a.array * b.array - 3) / c.array + -a.array),
                 Equals((a.values * b.values - 3) / c.values - a.values,
                        {.relative = 2e-7, .absolute = 5e-7}));
  }
}

TEST_CASE("operands of four widths agree with the reference on any broadcast and strides") {
  test::Random random(32);
  for (int round = 0; round < 300; ++round) {
    const test::Shape shape = random.shape();
    const auto a = sample<std::uint8_t>(random, random.broadcastable(shape), {1, 255, 1});
    const auto b = sample<std::int16_t>(random, random.broadcastable(shape), {-128, 128, 1});
    const auto c = sample<float>(random, random.broadcastable(shape));
    const auto d = sample<double>(random, random.broadcastable(shape));
    CAPTURE(a.layout, b.layout, c.layout, d.layout);
    REQUIRE_THAT(assigned(random, (a.array * b.array + c.array) * d.array),
                 Equals((a.values * b.values + c.values) * d.values));
  }
}

TEST_CASE("a narrowing cast agrees with the reference on any strides") {
  test::Random random(33);
  for (int round = 0; round < 150; ++round) {
    auto x = sample(random, random.shape(), {.low = -300, .high = 300, .step = 0.25});
    CAPTURE(x.layout);
    for (double& value : x.values.values) {
      value = std::clamp(std::trunc(value), 0.0, 255.0);
    }
    REQUIRE_THAT(assigned(random, nd::cast<std::uint8_t>(x.array)), Equals(x.values));
  }
}

TEST_CASE("add is right at every short length, and at a static rank") {
  test::Random random(34);
  for (test::Index length = 0; length <= 130; ++length) {
    const auto a = random.values({length});
    const auto b = random.values({length});
    const test::Array<float, nd::Dim<1>> left = array(a);
    const test::Array<float, nd::Dim<1>> right = array(b);
    const test::Destination<float> sum(test::row_major({length}));
    sum.array().assign(nd::add(left, right));
    REQUIRE_THAT(sum.values(), Equals(a + b));
  }
}

TEST_CASE("gelu is within its bound from far below 0 to far above") {
  auto x = test::filled({4001}, 0);
  auto exact = x;
  for (std::size_t index = 0; index < x.values.size(); ++index) {
    const double value = (static_cast<double>(index) - 2000) / 256;
    x.values[index] = value;
    exact.values[index] = value * std::erfc(-value / std::sqrt(2.0)) / 2;
  }
  CHECK_THAT(read(nd::gelu(array(x))), Equals(exact, {.relative = 2e-7, .absolute = 2e-7}));
  CHECK_THAT(read(nd::gelu(array({5}, {0x1p-100, 0x1p127, -0x1p127, infinity, not_a_number}))),
             Equals({5}, {0x1p-101, 0x1p127, 0, infinity, not_a_number}));
}

TEST_CASE("a scalar may stand on either side") {
  const auto x = array({3}, {1, 2, 4});
  CHECK_THAT(read(10 - x), Equals({3}, {9, 8, 6}));
  CHECK_THAT(read(2.0 / x), Equals({3}, {2, 1, 0.5}));
}

TEST_CASE("integers promote, divide truly, and wrap around within their type") {
  const auto bytes = array<std::uint8_t>(repeated({200, 51}));
  const auto small = array<std::int8_t>(repeated({100, -128}));
  STATIC_CHECK(std::same_as<decltype(bytes + small)::value_type, std::int16_t>);
  CHECK_THAT(read(bytes + small), Equals(repeated({300, -77})));
  CHECK_THAT(read(bytes / 255), Equals(repeated({200.0 / 255, 0.2})));
  CHECK_THAT(read(small * 3 - small), Equals(repeated({-56, 0})));
}

TEST_CASE("64-bit integers keep every bit") {
  constexpr std::int64_t large = (std::int64_t{1} << 61) + 1;
  const auto x = nd::full<std::int64_t>({37}, large, test::Place{});
  const auto y = (x * 3 - 1).to(nd::Cpu{});
  CHECK(std::ranges::count(y, large * 3 - 1) == 37);
  const auto wrapped = (x * 8 - 1).to(nd::Cpu{});
  CHECK(std::ranges::count(wrapped, 7) == 37);
}

TEST_CASE("bools add as or and multiply as and") {
  const auto a = array<bool>(repeated({0, 0, 1, 1}));
  const auto b = array<bool>(repeated({0, 1, 0, 1}));
  CHECK_THAT(read(a + b), Equals(repeated({0, 1, 1, 1})));
  CHECK_THAT(read(a * b), Equals(repeated({0, 0, 0, 1})));
}

TEST_CASE("cast rounds toward zero, saturates, and sends NaN to 0") {
  const auto x = array(repeated({-1.9, 1.9, 0x1p31, -3e9, infinity, not_a_number, -0.0}));
  CHECK_THAT(read(nd::cast<std::int32_t>(x)),
             Equals(repeated({-1, 1, INT32_MAX, INT32_MIN, INT32_MAX, 0, 0})));
  CHECK_THAT(read(nd::cast<std::uint8_t>(x)), Equals(repeated({0, 1, 255, 0, 255, 0, 0})));
  CHECK_THAT(read(nd::cast<bool>(x)), Equals(repeated({1, 1, 1, 1, 1, 1, 0})));
}

TEST_CASE("cast wraps an integer, and is not undone by a later one") {
  const auto x = array<std::int16_t>(repeated({256, 257, -1}));
  CHECK_THAT(read(nd::cast<float>(nd::cast<std::uint8_t>(x))), Equals(repeated({0, 1, 255})));
}

TEST_CASE("maximum and minimum give NaN from either side, wherever it is") {
  const auto a = array(repeated({not_a_number, 1, -infinity, 2, 5}));
  const auto b = array(repeated({1, not_a_number, -3, 7, 4}));
  CHECK_THAT(read(nd::maximum(a, b)), Equals(repeated({not_a_number, not_a_number, -3, 7, 5})));
  CHECK_THAT(read(nd::minimum(a, b)),
             Equals(repeated({not_a_number, not_a_number, -infinity, 2, 4})));
}

TEMPLATE_TEST_CASE("exp is within 2 ULP over its whole range", "", float, double) {
  const auto x =
      whole_range<TestType>(sizeof(TestType) == 4 ? -106 : -748, sizeof(TestType) == 4 ? 90 : 711);
  const auto exact = [](long double value) { return std::exp(value); };
  check_ulps<TestType>(x, read(nd::exp(array<TestType>(x))), exact, 2);
  CHECK_THAT(read(nd::exp(array<TestType>(repeated({0, -0.0, -infinity, infinity, not_a_number})))),
             Equals(repeated({1, 1, 0, infinity, not_a_number})));
}

TEMPLATE_TEST_CASE("sqrt is correctly rounded over its whole range", "", float, double) {
  const auto x = whole_range<TestType>(0, 4);
  CHECK_THAT(read(nd::sqrt(array<TestType>(repeated({0, -1, infinity, not_a_number, 9})))),
             Equals(repeated({0, not_a_number, infinity, not_a_number, 3})));
  // The margin is for the rounding of the long double.
  const auto exact = [](long double value) { return std::sqrt(value); };
  check_ulps<TestType>(x, read(nd::sqrt(array<TestType>(x))), exact, 0.501L);
}

TEST_CASE("an expression owns its operands, and reads them each time it is evaluated") {
  const auto from_local = [] {
    const auto local = array({3}, {1, 2, 3});
    return 10 - local;
  }();
  const auto x = array({3}, {5, 5, 5});
  const auto lazy = 10 - x;
  CHECK_THAT(read(from_local), Equals({3}, {9, 8, 7}));
  CHECK_THAT(read(lazy), Equals({3}, {5, 5, 5}));
  x.assign(from_local);
  CHECK_THAT(read(10 - x), Equals({3}, {1, 2, 3}));
}

TEST_CASE("an expression has the view methods") {
  const auto lazy = 10 - array({2, 3}, {0, 1, 2, 3, 4, 5});
  CHECK_THAT(read(lazy.transpose()), Equals({3, 2}, {10, 7, 9, 6, 8, 5}));
  CHECK_THAT(read(lazy.slice(1, nd::range(1, nd::none))), Equals({2}, {6, 5}));
  CHECK_THAT(read(lazy.reshape(nd::DDim{-1})), Equals({6}, {10, 9, 8, 7, 6, 5}));
}

TEST_CASE("shapes that do not broadcast are an error when the expression is built") {
  const auto a = array(test::filled({2, 3}, 1));
  const auto b = array(test::filled({4}, 1));
  CHECK_THROWS_WITH(a + b, "add: shapes (2, 3) and (4) do not broadcast");
  CHECK_ERROR(b - a, nd::ShapeError, "subtract", "(4)", "(2, 3)");
  CHECK_ERROR(a * array({0}, {}), nd::ShapeError, "multiply", "(2, 3)", "(0)");
  CHECK_ERROR(nd::maximum(a / 2, b), nd::ShapeError, "maximum", "(2, 3)", "(4)");
}

TEST_CASE("a scalar outside an integer array's range is an error") {
  const auto bytes = array<std::uint8_t>({1}, {1});
  CHECK_ERROR(bytes + 256, nd::TypeError, "add", "256", "uint8");
  CHECK_ERROR(-1 * bytes, nd::TypeError, "multiply", "-1", "uint8");
}
