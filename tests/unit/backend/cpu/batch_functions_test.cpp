// The functions that the host computes in its own way on batches, against long double.
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>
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

// Python's a // b and a % b, with what NumPy gives for a divisor of 0 and for an overflow.
template <class T>
std::pair<T, T> floored_division(T a, T b) {
  if (b == 0 || std::cmp_equal(b, -1)) {
    return {b == 0 ? T{0} : static_cast<T>(0 - static_cast<std::uint64_t>(a)), T{0}};
  }
  const bool crosses = a % b != 0 && (a > 0) != (b > 0);
  return {static_cast<T>(a / b - (crosses ? 1 : 0)), static_cast<T>(a % b + (crosses ? b : 0))};
}

TEMPLATE_TEST_CASE("integers divide exactly by one number of any size", "", std::uint8_t,
                   std::int16_t, std::int32_t, std::int64_t, std::uint64_t) {
  test::Random random(334);
  // These are all the bytes, the neighbours of each power of two, and random numbers of each size.
  auto numbers = generate<TestType>(257, [](Index at) { return at - 128; });
  for (unsigned bit = 7; bit < 8 * sizeof(TestType); ++bit) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    const auto any = static_cast<std::uint64_t>(random.between(0, static_cast<Index>(power - 1)));
    for (const std::uint64_t size : {power - 1, power, power + 1, power + any}) {
      numbers.insert(numbers.end(), {static_cast<TestType>(size), static_cast<TestType>(0 - size)});
    }
  }
  const auto x = upload(numbers);
  Index wrong = 0;
  for (const TestType divisor : numbers) {
    const auto quotients = nd::eval(nd::floor_divide(x, divisor));
    const auto rests = nd::eval(x % divisor);
    for (Index at = 0; at < x.size(); ++at) {
      wrong += Index{std::pair(quotients(at), rests(at)) != floored_division(x(at), divisor)};
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("acos of doubles is within 1.1 ULP") {
  test::Random random(335);
  auto x = generate<double>(20'000, [&](Index at) {
    const double small = std::ldexp(fraction(random), -static_cast<int>(random.between(0, 50)));
    const double centres[] = {fraction(random), 0, 0.5, -0.5, 1, -1};
    return centres[at % 2 == 0 ? 0 : at / 2 % 6] + small / 2;
  });
  x.insert(x.end(), {0.0, -0.0, 0.5, -0.5, 1, -1, HUGE_VAL, std::nan("")});
  const auto exact = [&](Index at) { return std::acos(static_cast<long double>(x.data()[at])); };
  CHECK(worst_error<double>(nd::acos(upload(x)), exact) < 1.1 + slack);
}

TEST_CASE("doubles saturate to unsigned 32-bit integers in batches and in the tail") {
  const double numbers[] = {-1.5, -0.5, 2.9, 0x1p31 + 0.5, 0x1p32 - 1.5, 0x1p32, std::nan("")};
  const std::uint32_t whole[] = {0, 0, 2, 1U << 31U, UINT32_MAX - 1, UINT32_MAX, 0};
  const auto x = upload(generate<double>(59, [&](Index at) { return numbers[at % 7]; }));
  CHECK_BITS(nd::eval(nd::cast<std::uint32_t>(x)),
             generate<std::uint32_t>(59, [&](Index at) { return whole[at % 7]; }));
}

}  // namespace batch_functions
