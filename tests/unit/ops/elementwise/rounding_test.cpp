// Each operator rounds once, sequences end where they should, and activations have their limits.
#include <cfenv>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"

namespace rounding_and_limits {

using test::array;
using test::Equals;
using test::filled;
using test::infinity;
using test::read;

constexpr test::Place place{};

// Long enough for whole batches and an overlapping last one.
constexpr test::Index length = 67;

TEMPLATE_TEST_CASE("operators round once each, and fma once in all", "", float, double) {
  // The square of 1 + step is 1 + 2 step + step^2, and rounding loses the last term.
  const double step = 4 * std::numeric_limits<TestType>::epsilon();
  const auto a = array<TestType>(filled({length}, 1 + step));
  const auto square = array<TestType>(filled({length}, 1 + 2 * step));
  const auto zeros = Equals(filled({length}, 0));
  CHECK_THAT(read(a * a - a * a), zeros);
  CHECK_THAT(read(square - nd::square(a)), zeros);
  CHECK(nd::sum(a * a - square) == 0);
  CHECK_THAT(read(nd::fma(a, a, -square)), Equals(filled({length}, step * step)));
  const nd::Vec<TestType, 2> pair(1 + step, 2);
  CHECK(nd::fma(pair, pair, -1 - 2 * step)[0] == static_cast<TestType>(step * step));
}

TEST_CASE("a product is rounded before a function or a reduction takes it") {
  test::Random random(7);
  const auto a = nd::eval(array(random.values({3, length})) / 3);
  const auto stored = nd::eval(a * a);
  CHECK(nd::array_equal(nd::sum(a * a, 1), nd::sum(stored, 1)));
  CHECK(nd::array_equal(nd::sin(a * a), nd::sin(stored)));
}

TEST_CASE("rounding does not bring the stop into an arange") {
  CHECK(nd::arange(2, 2.6, 0.1, place).size() == 6);
  CHECK(nd::arange(-2, -2.6, -0.1, place).size() == 6);
  CHECK(nd::arange(0.F, 0.3F, 0.1F, place).size() == 3);
  CHECK(nd::arange<float>(0, 0.30000001, 0.1, place).size() == 3);
  CHECK(nd::arange(0, 0.30000001, 0.1, place).size() == 4);
  CHECK(nd::arange<float>(16777200., 16777221., 1., place).size() == 21);
  CHECK_THAT(read(nd::arange(-0x1p1023, 0x1.8p1023, 0x1p1023, place)),
             Equals({3}, {-0x1p1023, 0, 0x1p1023}));
  CHECK_THAT(read(nd::arange(0, 1e-300, 1e300, place)), Equals({1}, {0}));
}

TEST_CASE("linspace gives the nearest numbers, over the whole range") {
  for (int steps = 1; steps < 200; ++steps) {
    test::Tensor expected = filled({2 * steps + 1}, 0);
    int position = -steps;
    for (double& value : expected.values) {
      value = static_cast<double>(position++) / steps;
    }
    REQUIRE_THAT(read(nd::linspace(-1, 1, 2 * steps + 1, place)), Equals(expected));
  }
  CHECK_THAT(read(nd::linspace(-1e308, 1e308, 5, place)),
             Equals({5}, {-1e308, -5e307, 0, 5e307, 1e308}));
  CHECK_THAT(read(nd::linspace(0.1, 0.1, 50, place)), Equals(filled({50}, 0.1)));
  CHECK_THAT(read(nd::linspace(0, infinity, 3, place)), Equals({3}, {0, infinity, infinity}));
  using Complex = std::complex<float>;
  CHECK(nd::linspace<Complex>(-1, Complex(1, 6), 7, place).slice(3).item() == Complex(0, 3));
}

TEMPLATE_TEST_CASE("activations reach their limits, and no step overflows", "", float, double) {
  const double most = std::numeric_limits<TestType>::max();
  const double nan = test::not_a_number;
  const auto x = array<TestType>({7}, {-infinity, -most, -1000, 1000, most, infinity, nan});
  const auto ramp = Equals({7}, {0, 0, 0, 1000, most, infinity, nan});
  const auto sign = Equals({7}, {-1, -1, -1, 1, 1, 1, nan});
  const auto watched = [](const auto& expression) {
    std::feclearexcept(FE_OVERFLOW);
    const auto result = nd::eval(expression).to(nd::Cpu{});
    CHECK(std::fetestexcept(FE_OVERFLOW) == 0);
    return test::Tensor({7}, std::vector<double>(result.begin(), result.end()));
  };
  CHECK_THAT(watched(nd::sigmoid(x)), Equals({7}, {0, 0, 0, 1, 1, 1, nan}));
  CHECK_THAT(watched(nd::silu(x)), ramp);
  CHECK_THAT(watched(nd::gelu(x)), ramp);
  CHECK_THAT(watched(nd::gelu_tanh(x)), ramp);
  CHECK_THAT(watched(nd::logaddexp(x, 0)), ramp);
  CHECK_THAT(watched(nd::tanh(x)), sign);
  CHECK_THAT(watched(nd::erf(x)), sign);
}

}  // namespace rounding_and_limits
