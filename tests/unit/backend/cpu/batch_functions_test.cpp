// The functions that the host computes in its own way on batches, against long double.
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/vectors.hpp"

namespace batch_functions {

using test::generate;
using test::Index;
using test::upload;

double fraction(test::Random& random) {
  return std::ldexp(static_cast<double>(random.between(-(Index{1} << 52), Index{1} << 52)), -52);
}

// In units of the last place. Results that are not finite must be the same.
template <class T, class Exact>
double worst_error(const nd::NDArray<T>& actual, const Exact& exact_at) {
  double worst = 0;
  for (Index at = 0; at < actual.size(); ++at) {
    const long double exact = exact_at(at);
    const auto nearest = static_cast<T>(exact);
    const T size = std::abs(nearest);
    const T step = std::nextafter(size, std::numeric_limits<T>::infinity()) - size;
    const bool agrees = std::isnan(nearest) ? std::isnan(actual(at)) : actual(at) == nearest;
    if (!agrees || std::signbit(actual(at)) != std::signbit(nearest)) {
      const auto error = static_cast<double>(std::abs(actual(at) - exact) / step);
      worst = agrees && std::isnan(nearest) ? worst : std::max(worst, error > 0 ? error : HUGE_VAL);
    }
  }
  return worst;
}

// Where long double is only a double, the reference has an error of its own.
constexpr double slack = std::numeric_limits<long double>::digits > 53 ? 0 : 1;

TEMPLATE_TEST_CASE("pow is within 0.8 ULP, whatever the size of its result", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  test::Random random(331);
  std::vector<TestType> x;
  std::vector<TestType> y;
  for (Index at = 0; at < 30'000; ++at) {
    const double octaves = std::ldexp(fraction(random), static_cast<int>(random.between(-12, 7)));
    const double reach = at % 2 == 0 ? 8 : 1.2 * Limits::max_exponent;
    x.push_back(static_cast<TestType>(std::exp2(octaves)));
    y.push_back(static_cast<TestType>(fraction(random) * reach / octaves));
  }
  const TestType special[] = {0,
                              0.5,
                              1,
                              2,
                              3,
                              2.5,
                              Limits::denorm_min(),
                              (Limits::max)(),
                              Limits::infinity(),
                              Limits::quiet_NaN()};
  for (Index at = 0; at < 400; ++at) {
    x.push_back(special[at % 10] * (at / 100 % 2 == 0 ? 1 : -1));
    y.push_back(special[at / 10 % 10] * (at / 200 == 0 ? 1 : -1));
  }
  const auto exact = [&](Index at) {
    return std::pow(static_cast<long double>(x.data()[at]), y.data()[at]);
  };
  CHECK(worst_error<TestType>(nd::pow(upload(x), upload(y)), exact) < 0.8 + slack);
}

TEMPLATE_TEST_CASE("a modulus is within 1 ULP, and the same wherever it lies", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  using Complex = std::complex<TestType>;
  test::Random random(332);
  auto z = generate<Complex>(3001, [&](Index at) {
    const Index octave =
        at % 5 == 0 ? random.between(Limits::min_exponent - 9, Limits::max_exponent) : 0;
    const auto part = [&] {
      const auto scale = static_cast<int>(octave - random.between(0, 4));
      return static_cast<TestType>(std::ldexp(fraction(random), scale));
    };
    return Complex{part(), part()};
  });
  z.insert(z.end(), {Complex(0, 0), Complex(-3, 4), Complex(Limits::quiet_NaN(), 0),
                     Complex(Limits::quiet_NaN(), -Limits::infinity())});
  const nd::NDArray<TestType> moduli = nd::abs(upload(z));
  const auto exact = [&](Index at) {
    return std::hypot(static_cast<long double>(z.data()[at].real()), z.data()[at].imag());
  };
  CHECK(worst_error(moduli, exact) < 1 + slack);
  const auto later = nd::range(3, 3000);
  CHECK(nd::array_equal(nd::abs(upload(z).slice(later)), moduli.slice(later)));
}

TEST_CASE("64-bit integers of every size divide exactly") {
  test::Random random(333);
  for (int bits = 2; bits < 62; bits += bits < 44 || bits > 54 ? 7 : 1) {
    CAPTURE(bits);
    const auto signed_below = [&](Index limit) {
      return random.between(1, limit) * (random.one_in(2) ? 1 : -1);
    };
    const auto b = generate<Index>(
        200, [&](Index) { return signed_below(Index{1} << random.between(0, bits - 1)); });
    const auto quotients = generate<Index>(200, [&](Index at) {
      return signed_below((Index{1} << (bits - 1)) / std::abs(b.data()[at]));
    });
    // The remainders are 0, or as far from it as they can be.
    const auto rests = generate<Index>(
        200, [&](Index at) { return at % 2 * (b.data()[at] - (b.data()[at] > 0 ? 1 : -1)); });
    const auto a = upload(generate<Index>(
        200, [&](Index at) { return quotients.data()[at] * b.data()[at] + rests.data()[at]; }));
    CHECK_BITS(nd::eval(nd::floor_divide(a, upload(b))), quotients);
    CHECK_BITS(nd::eval(a % upload(b)), rests);
  }
}

}  // namespace batch_functions
