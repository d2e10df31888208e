// The quicker paths of reductions, on both sides of each length at which one takes over.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"
#include "unit/backend/cpu/thread_count.hpp"

namespace reduction_paths {

namespace reference = test::reference;
using test::Equals;
using test::Index;
using test::read;

// Whole numbers, so that sums are exact in any order.
constexpr test::Grid whole{.low = 0, .high = 15, .step = 1};

TEST_CASE("a reduction down a few columns takes each element once") {
  test::Random random(181);
  for (const Index columns : {2, 3, 5, 8, 15, 17, 63}) {
    for (const Index rows :
         {Index{5}, 255 / columns, 256 / columns + 1, Index{512}, 40'001 / columns}) {
      CAPTURE(rows, columns);
      const test::Shape shape{2, rows, columns};
      const test::Tensor values = random.values(shape, whole);
      const test::Tensor weights = random.values({columns}, whole);
      const auto x =
          test::sample(values, rows == 512 ? random.source(shape) : test::row_major(shape));
      CHECK_THAT(read(nd::mean(x.array, 1, nd::keepdims)),
                 Equals(reference::mean(x.values, {1}), {.relative = 2e-7}));
      CHECK_THAT(read(nd::sum(x.array * test::array(weights), 1, nd::keepdims)),
                 Equals(reference::sum(x.values * weights, {1})));
      CHECK_THAT(read(nd::sum(test::array<std::uint8_t>(values), 1, nd::keepdims)),
                 Equals(reference::sum(values, {1})));
    }
  }
}

TEST_CASE("a long sum down a few columns is pairwise") {
  const auto tenths = nd::full(nd::DDim{1'000'000, 3}, 0.1F);
  CHECK_THAT(read(nd::sum(tenths, 0)), Equals({3}, {1e5, 1e5, 1e5}, {.absolute = 0.05}));
}

TEST_CASE("a map that a sum takes unstored is still there for its other readers") {
  test::Random random(182);
  for (const Index columns : {16, 17, 100, 20'001}) {
    CAPTURE(columns);
    const test::Tensor values = random.values({3, columns}, whole);
    const test::Tensor factors = random.values({3, 1}, whole);
    const auto x = test::array(values);
    const test::Tensor sums = reference::sum(values * values, {1});
    CHECK_THAT(read(nd::sum(x * x, 1, nd::keepdims)), Equals(sums));
    CHECK_THAT(read(x - nd::sum(x * x, 1, nd::keepdims)), Equals(values - sums));
    CHECK_THAT(read(nd::sum(x * test::array(factors), 1, nd::keepdims)),
               Equals(reference::sum(values * factors, {1})));
    const auto [totals, squares] = nd::eval(nd::sum(x * x, 1, nd::keepdims), x * x);
    CHECK_THAT(read(totals), Equals(sums));
    CHECK_THAT(read(squares), Equals(values * values));
  }
}

const std::vector<Index> row_lengths = {16,   17,   31,   63,   64,   65,     257,    767,
                                        1535, 1537, 3073, 6143, 6145, 16'400, 65'600, 140'001};

TEMPLATE_TEST_CASE("argmax finds the first extreme wherever it is in a row", "", bool, std::int8_t,
                   float) {
  test::Random random(183);
  for (const Index length : row_lengths) {
    const Index rows = length < 1000 ? 70 : 5;
    const auto x = nd::zeros<TestType>(nd::DDim{rows, length});
    // The first row has no peak, and the second has it last. The type's limit ends a search early.
    std::vector<Index> positions{0, length - 1};
    x(1, length - 1) = TestType{1};
    for (Index row = 2; row < rows; ++row) {
      const TestType peak = row % 2 == 0 ? TestType{1} : std::numeric_limits<TestType>::max();
      positions.push_back(random.between(0, length - 1));
      x(row, positions.back()) = peak;
      x(row, random.between(positions.back(), length - 1)) = peak;
    }
    CAPTURE(length);
    for (const int count : {1, 3}) {
      const test::ThreadCount threads(count);
      CHECK(std::ranges::equal(nd::eval(nd::argmax(x, 1)), positions));
    }
    const auto repeated = nd::eval(nd::argmax(x, 1, nd::keepdims) + nd::zeros<Index>(x.shape()));
    CHECK(std::ranges::equal(repeated.slice(nd::all, -1), positions));
  }
}

TEST_CASE("argmin finds the first NaN of a long row") {
  for (const Index position : {0, 1000, 8191, 20'000, 29'999}) {
    const auto x = nd::ones<float>(nd::DDim{1, 30'000});
    x(0, 500) = -1;
    x(0, position) = x(0, 29'999) = std::numeric_limits<float>::quiet_NaN();
    CHECK(nd::argmin(x, 1).item() == position);
  }
}

TEST_CASE("any and all stop early only when every result is settled") {
  test::Random random(184);
  for (const Index length : {100, 257, 70'000, 400'001}) {
    for (const int axis : {0, 1}) {
      const auto x = nd::zeros<bool>(axis == 1 ? nd::DDim{3, length} : nd::DDim{length, 3});
      const nd::NDArray<bool> rows = axis == 1 ? x : x.transpose();
      std::vector<bool> found(3, false);
      for (const Index position : {Index{0}, random.between(0, length - 1), length - 1}) {
        const auto row = std::ranges::count(found, true);
        rows(row, position) = true;
        found[static_cast<std::size_t>(row)] = true;
        const test::ThreadCount threads(row == 1 ? 1 : 3);
        CAPTURE(length, axis, position);
        CHECK(std::ranges::equal(nd::eval(nd::any(x, axis)), found));
        CHECK(std::ranges::equal(nd::eval(!nd::all(nd::eval(!x), axis)), found));
      }
    }
  }
}

TEST_CASE("complex products down the columns come back into range") {
  using Complex = std::complex<float>;
  const auto x = nd::empty<Complex>(nd::DDim{400, 19});
  for (Index row = 0; row < 400; ++row) {
    for (Index column = 0; column < 19; ++column) {
      const auto exponent = static_cast<int>(row < 200 ? column - 9 : 9 - column);
      x(row, column) = std::ldexp(1.0F, exponent) * (row <= column ? Complex(0, 1) : Complex(1));
    }
  }
  const auto products = nd::eval(nd::prod(x, 0));
  Complex expected(1);
  for (Index column = 0; column < 19; ++column) {
    expected *= Complex(0, 1);
    CHECK(products(column) == expected);
  }
}

TEMPLATE_TEST_CASE("a transposed copy of any shape writes its own elements only", "", float,
                   double) {
  for (Index rows = 3; rows < 36; ++rows) {
    for (Index columns = 3; columns < 36; ++columns) {
      const Index size = rows * columns;
      const nd::NDArray<TestType> from =
          nd::eval(nd::arange<TestType>(size)).reshape({columns, rows});
      const auto memory = nd::full(nd::DDim{size + 16}, TestType{-1});
      memory.slice(nd::range(size)).reshape(nd::DDim{rows, columns}).assign(from.transpose());
      int wrong = 0;
      for (Index at = 0; at < memory.size(); ++at) {
        const Index wanted = at < size ? at % columns * rows + at / columns : -1;
        wrong += int{memory(at) != static_cast<TestType>(wanted)};
      }
      CAPTURE(rows, columns);
      REQUIRE(wrong == 0);
    }
  }
}

// Below -40, 1 + exp(x) rounds to 1, so the sigmoid is the exponential that softmax uses too.
TEMPLATE_TEST_CASE("the exponential of a negative number is within 1.3 ULP, down to 0", "", float,
                   double) {
  using Limits = std::numeric_limits<TestType>;
  if (std::numeric_limits<long double>::digits <= Limits::digits) {
    SKIP("long double is no wider here");
  }
  const double end = std::log(static_cast<double>(Limits::denorm_min())) - 3;
  const auto x = nd::eval(nd::linspace<TestType>(-40, end, 20'011));
  const auto y = nd::eval(nd::sigmoid(x));
  long double worst = 0;
  for (Index at = 0; at < x.size(); ++at) {
    const long double exact = std::exp(static_cast<long double>(x(at)));
    const int exponent = std::max(std::ilogb(exact) + 1, Limits::min_exponent) - Limits::digits;
    worst = std::max(worst, std::ldexp(std::abs(y(at) - exact), -exponent));
  }
  CAPTURE(worst);
  CHECK(worst < 1.3L);
}

}  // namespace reduction_paths
