// Integers beside numbers of other types: no digit of either is lost on the way to a result or a
// comparison. A long double holds every value here exactly, and is the reference.
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "support/arrays.hpp"

namespace mixed_types {

using std::int64_t;
using std::uint64_t;
using test::array;
using test::Equals;
using test::read;

constexpr int64_t two_to(int power) { return int64_t{1} << power; }

template <class T>
test::Array<T> exactly(const std::vector<T>& values) {
  return nd::asarray(values).to(test::Place{});
}

// Which of <, <= and == hold, as the bits of a number.
template <class A, class B>
auto relations(const A& a, const B& b) {
  return nd::cast<int>(a < b) + 2 * nd::cast<int>(a <= b) + 4 * nd::cast<int>(a == b);
}

double true_relations(long double a, long double b) {
  return int{a < b} + 2 * int{a <= b} + 4 * int{a == b};
}

// Each element against each scalar, on either side.
template <class T, class S>
void check_scalars(const std::vector<T>& elements, const std::vector<S>& scalars) {
  const auto x = exactly(elements);
  for (const S scalar : scalars) {
    CAPTURE(scalar);
    std::vector<double> forward;
    std::vector<double> backward;
    for (const T element : elements) {
      forward.push_back(true_relations(element, scalar));
      backward.push_back(true_relations(scalar, element));
    }
    CHECK(read(relations(x, scalar)).values == forward);
    CHECK(read(relations(scalar, x)).values == backward);
  }
}

TEST_CASE("a double scalar keeps its digits beside bools and small integers") {
  const auto d = array<double>({2}, {1, -1});
  CHECK_THAT(read(d + (d > 0) * 0.1), Equals({2}, {1.1, -1}));
  CHECK_THAT(read(d - (d > 0) * 1e300), Equals({2}, {-1e300, -1}));
  const auto ticks = array<std::int16_t>({2}, {1, 2});
  CHECK_THAT(read(ticks * 0.001 + 1.7e9), Equals({2}, {1700000000.001, 1700000000.002}));
}

TEST_CASE("an array that is built from a formula converts its elements") {
  const auto bytes = array<std::uint8_t>({3}, {0, 51, 255});
  const test::Array<float> shares = bytes / 255;
  CHECK_THAT(read(shares), Equals({3}, {0, 0.2F, 1}));
  const test::Array<nd::Vec<float, 3>> pixel =
      nd::as_elements<nd::Vec<std::uint8_t, 3>>(bytes) / 255;
  CHECK_THAT(read(nd::as_scalars(pixel)), Equals({3}, {0, 0.2F, 1}));
}

TEST_CASE("integers and floats compare by their exact values") {
  CHECK_FALSE(nd::array_equal(exactly<int>({16777217}), exactly<float>({16777216})));
  CHECK(nd::all(exactly<std::int16_t>({2049}) > array<nd::float16>({1}, {2048})));
  CHECK_FALSE(nd::any(exactly<std::complex<float>>({{16777216, 0}, {1, 1}}) ==
                      exactly<int>({16777217, 1})));
  CHECK(nd::all(exactly<float>({0.1F}) == 0.1));
  CHECK((nd::Vec<int, 2>(16777217, 3) > nd::Vec<float, 2>(16777216, 2.5F)).all());
  CHECK((nd::Vec<float, 2>(16777216, 0) < 16777217).all());

  if (std::numeric_limits<long double>::digits < 64) {
    SKIP("long double cannot hold the reference values");
  }
  const std::vector<int64_t> integers = {0,         -1,        -2049,          16777217,
                                         16777219,  -16777217, two_to(53) + 1, -two_to(53) - 1,
                                         INT64_MAX, INT64_MIN};
  const std::vector<double> reals = {
      0,       -1 + 1e-16, -2049, 16777216,        16777217 + 1e-8,   0x1p53, -0x1p53, 0x1p63,
      -0x1p63, 1e-320,     1e300, -test::infinity, test::not_a_number};
  std::vector<double> expected;
  for (const int64_t integer : integers) {
    for (const double real : reals) {
      expected.push_back(true_relations(integer, real));
    }
  }
  CHECK(read(relations(exactly(integers).unsqueeze(1), exactly(reals))).values == expected);
  check_scalars(integers, reals);
  check_scalars<float>({0, 16777216, 16777218.F, 16777220.F, -16777216, 0x1p63F, NAN}, integers);
  check_scalars<std::uint8_t, double>({0, 1, 255}, {1e-320, 1, 1 + 1e-12, 1 - 1e-12, 1e300, -1e300,
                                                    test::infinity, test::not_a_number});
}

TEST_CASE("isclose sees the last digit of a 64-bit integer") {
  const auto odd = exactly<int64_t>({two_to(53) + 1});
  const nd::CloseOptions exact = {.rtol = 0, .atol = 0};
  CHECK(nd::allclose(odd, odd, exact));
  CHECK_FALSE(nd::allclose(odd, exactly<int64_t>({two_to(53)}), exact));
  CHECK_FALSE(nd::allclose(odd, 0x1p53, exact));
  CHECK(nd::allclose(odd, 0x1p53, {.rtol = 0, .atol = 1}));
  CHECK_FALSE(nd::allclose(odd, test::infinity));
  CHECK_FALSE(nd::allclose(exactly<int64_t>({INT64_MIN}), exactly<int64_t>({INT64_MAX})));
  CHECK_FALSE(nd::allclose(exactly<std::complex<float>>({0x1p53F}), odd, exact));
}

TEST_CASE("searchsorted places integers among numbers of another type by value") {
  constexpr auto base = uint64_t{1} << 60;
  const auto sorted = exactly<uint64_t>({base, base + 1, base + 2, base + 3});
  const auto sought = exactly<int64_t>({two_to(60) + 2, -1});
  CHECK_THAT(read(nd::searchsorted(sorted, sought)), Equals({2}, {2, 0}));
  CHECK_THAT(read(nd::searchsorted(sorted, sought, {.right = true})), Equals({2}, {3, 0}));
  CHECK(nd::searchsorted(sorted, 0x1p60, {.right = true}) == 1);
  CHECK(nd::searchsorted(sorted, test::not_a_number) == 4);
  CHECK(nd::searchsorted(exactly<float>({16777216, 16777218, NAN}), 16777217) == 1);
}

}  // namespace mixed_types
