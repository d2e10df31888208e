// Results that must be exact on every place, though a device's own instructions or nvcc would get
// them wrong: powers that can be represented, the sign of a NaN, and the standard library in a
// kernel.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"

namespace exact_values {

using test::Equals;
using test::read;

// A NaN, a negative NaN, 1 and -0.
template <class T>
test::Array<T> signed_oddities() {
  const auto host = nd::empty<T>(nd::DDim(4));
  host(0) = std::numeric_limits<T>::quiet_NaN();
  host(1) = -std::numeric_limits<T>::quiet_NaN();
  host(2) = T(1);
  host(3) = -T(0);
  return host.to(test::Place{});
}

// The sign bits of the stored result, as the host reads them.
template <class E>
std::vector<bool> stored_signs(const E& expression) {
  std::vector<bool> signs;
  for (const auto element : nd::eval(expression).to(nd::Cpu{})) {
    signs.push_back(std::signbit(static_cast<float>(element)));
  }
  return signs;
}

TEMPLATE_TEST_CASE("pow is exact when its result can be represented", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  std::vector<double> bases;
  std::vector<double> exponents;
  std::vector<double> powers;
  const auto expect = [&](double base, double exponent, double power) {
    bases.push_back(base);
    exponents.push_back(exponent);
    powers.push_back(power);
  };
  for (int n = Limits::min_exponent - Limits::digits; n < Limits::max_exponent; ++n) {
    expect(2, n, std::ldexp(1, n));
    expect(-0.5, -n, std::ldexp(n % 2 == 0 ? 1 : -1, n));
    expect(16, n / 4.0, std::ldexp(1, n));
  }
  for (int base = 3; base < 50; ++base) {
    std::int64_t power = 1;
    for (int n = 0; power < std::int64_t{1} << Limits::digits; ++n) {
      expect(base, n, static_cast<double>(power));
      expect(base * base, n / 2.0, static_cast<double>(power));
      power *= base;
    }
  }
  const test::Shape shape = {std::ssize(powers)};
  const auto actual =
      nd::pow(test::array<TestType>(shape, bases), test::array<TestType>(shape, exponents));
  CHECK_THAT(read(actual), Equals(test::Tensor(shape, powers)));
}

TEMPLATE_TEST_CASE("signbit, negation, abs and copysign keep to the sign bit of a NaN", "",
                   nd::float16, nd::bfloat16, float, double) {
  const auto x = signed_oddities<TestType>();
  CHECK_THAT(read(nd::signbit(x)), Equals({4}, {0, 1, 0, 1}));
  CHECK(stored_signs(-x) == std::vector{true, false, true, false});
  CHECK(stored_signs(nd::abs(x)) == std::vector{false, false, false, false});
  CHECK(stored_signs(nd::copysign(x, nd::flip(x))) == std::vector{true, false, true, false});
}

// Shifts a row of four to the left, and then replaces its last two elements.
struct WithStandardLibrary {
  std::uint64_t* row;

  NDFUSE_FN void operator()(nd::index_t /*index*/) const {
    std::copy(row + 1, row + 4, row);
    row[2] = std::gcd(row[1], row[2]);
    const int bit_counts = 10 * std::popcount(row[3]) + std::countr_zero(row[3]);
    row[3] = static_cast<std::uint64_t>(bit_counts);
  }
};

TEST_CASE("a user's kernel calls the standard library's constexpr functions") {
  const auto row = test::array<std::uint64_t>({4}, {1, 5, 36, 120});
  nd::for_each_index({1}, row.place(), WithStandardLibrary{row.data()});
  CHECK_THAT(read(row), Equals({4}, {5, 36, 12, 43}));
}

}  // namespace exact_values
