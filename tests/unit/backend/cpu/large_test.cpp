// Arrays beyond the cache, beyond a float's integers, and beyond 32-bit offsets.
#include <cmath>
#include <cstdint>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/products.hpp"
#include "support/reference.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using test::Equals;
using test::Index;
using test::read;

// How many elements of a matrix are farther than `tolerance` from expected(row, column).
template <class Expected>
Index count_wrong(const nd::NDArray<float>& matrix, double tolerance, const Expected& expected) {
  const Index rows = matrix.shape(0);
  const Index columns = matrix.shape(1);
  Index wrong = 0;
  for (Index row = 0; row < rows; ++row) {
    const float* elements = matrix.data() + row * matrix.strides()[0];
    for (Index column = 0; column < columns; ++column) {
      wrong += std::abs(elements[column] - expected(row, column)) <= tolerance ? 0 : 1;
    }
  }
  return wrong;
}

}  // namespace

TEST_CASE("a result beyond the cache is streamed, and right at any alignment") {
  constexpr Index rows = 4200;
  constexpr Index pitch = 1024;
  const nd::NDArray<float> left = (nd::arange<float>(rows) * pitch).unsqueeze(1);
  const nd::NDArray<float> right = nd::arange<float>(pitch);
  const nd::NDArray<float> buffer = nd::empty<float>({rows, pitch});
  CHECK_THAT(nd::explain(left + right), ContainsSubstring("streaming stores"));
  CHECK_THAT(nd::explain(left.slice(nd::range(64)) + right), !ContainsSubstring("streaming"));

  struct Columns {
    Index begin;
    Index end;
  };
  for (const Columns part : {Columns{0, pitch}, {0, pitch - 3}, {1, pitch}}) {
    CAPTURE(part.begin, part.end);
    const auto columns = nd::range(part.begin, part.end);
    buffer.fill(-1);
    buffer.slice(nd::all, columns).assign(left + right.slice(columns));
    CHECK(count_wrong(buffer, 0, [&](Index row, Index column) {
            const bool written = column >= part.begin && column < part.end;
            return written ? static_cast<double>(row * pitch + column) : -1;
          }) == 0);
  }
}

TEST_CASE("long rows are streamed wherever they start") {
  constexpr Index rows = 2000;
  constexpr Index pitch = 2201;
  const nd::NDArray<float> left = (nd::arange<float>(rows) * pitch).unsqueeze(1);
  const nd::NDArray<float> right = nd::arange<float>(pitch);
  const nd::NDArray<float> buffer = nd::full<float>({rows, pitch}, -1);
  const auto inside = nd::range(1, -1);
  CHECK_THAT(nd::explain(left + right), ContainsSubstring("streaming stores"));
  buffer.slice(nd::all, inside).assign(left + right.slice(inside));
  CHECK(count_wrong(buffer, 0, [](Index row, Index column) {
          return column == 0 || column == pitch - 1 ? -1
                                                    : static_cast<double>(row * pitch + column);
        }) == 0);
}

TEST_CASE("a streamed result may end in the middle of a batch") {
  constexpr Index length = (Index{1} << 22) + 37;
  const nd::NDArray<float> x = nd::arange<float>(length).unsqueeze(0);
  CHECK_THAT(nd::explain(x + x), ContainsSubstring("streaming stores"));
  CHECK(count_wrong(x + x, 0, [](Index, Index at) { return 2 * static_cast<double>(at); }) == 0);
}

TEST_CASE("rows are normalised into a streamed result, and in place") {
  constexpr Index period = 7;
  constexpr Index columns = 768;
  const auto block = test::Random(81).values({period, columns});
  const auto expected = test::reference::layer_norm(block, {1});
  const auto from_block = [&](Index row, Index column) {
    return expected.values.data()[row % period * columns + column];
  };
  const nd::NDArray<float> x =
      test::array(block).broadcast_to({800, period, columns}).clone().reshape({-1, columns});
  CHECK_THAT(nd::explain(nd::layer_norm(x)), ContainsSubstring("streaming stores"));
  CHECK(count_wrong(nd::layer_norm(x), 2e-6, from_block) == 0);
  x.assign(nd::layer_norm(x));
  CHECK(count_wrong(x, 2e-6, from_block) == 0);
}

TEST_CASE("a mean down more rows than a float can count is exact") {
  const auto x = nd::ones<float>(nd::DDim{(1 << 24) + (1 << 20), 2});
  CHECK_THAT(read(nd::mean(x, 0)), Equals({2}, {1, 1}));
}

TEST_CASE("a map, a view and a reduction reach past 2^31 elements") {
  constexpr Index half = (Index{1} << 30) + 33;
  const auto x = nd::full<std::uint8_t>(nd::DDim{2 * half}, 1);
  REQUIRE(x.data()[2 * half - 1] == 1);

  const auto corners = x.reshape({2, half}).slice(nd::all, nd::range(0, nd::none, half - 1));
  corners.assign(nd::NDArray<std::uint8_t>{{2, 3}, {4, 9}});
  CHECK(x.data()[2 * half - 1] == 9);
  CHECK(x.at(2 * half - 1) == 9);
  CHECK(x.end()[-1] == 9);
  CHECK_THAT(read(corners.transpose().clone()), Equals({2, 2}, {2, 4, 3, 9}));
  CHECK(nd::max(x) == 9);
}

TEST_CASE("the built-in matmul is right across tiles, blocks and threads") {
  test::Random random(76);
  test::check_large_products(random);
  test::check_dense_vector_products(random);
}
