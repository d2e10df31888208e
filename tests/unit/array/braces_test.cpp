#include <cstdint>

#include "support/arrays.hpp"

using test::Equals;
using test::read;
using Floats = nd::NDArray<float>;

TEST_CASE("braces always mean values") {
  CHECK_THAT(read(Floats{5}), Equals({1}, {5}));
  CHECK_THAT(read(Floats{2, 3}), Equals({2}, {2, 3}));
  CHECK_THAT(read(Floats{{2, 3}}), Equals({1, 2}, {2, 3}));
  CHECK_THAT(read(Floats{{1}, {2}}), Equals({2, 1}, {1, 2}));
  CHECK_THAT(read(Floats{{{1, 2}}, {{3, 4}}}), Equals({2, 1, 2}, {1, 2, 3, 4}));
}

TEST_CASE("braces mix types of number, and make arrays of any element type") {
  CHECK_THAT(read(Floats{1, 2.5, 3.5F, true}), Equals({4}, {1, 2.5, 3.5, 1}));
  CHECK_THAT(read(nd::NDArray<bool>{true, false}), Equals({2}, {1, 0}));
  CHECK_THAT(read(nd::NDArray<const int, nd::Dim<2>>{{0, -1}}), Equals({1, 2}, {0, -1}));
}

TEST_CASE("empty braces are an axis of extent 0") {
  CHECK(Floats{{}, {}}.shape() == nd::Dim{2, 0});
}

TEST_CASE("ragged braces are an error") {
  CHECK_ERROR((Floats{{1, 2}, {3}}), nd::ShapeError, "NDArray", "ragged", "(2, 2)", "list of 1");
  CHECK_ERROR((Floats{{1, 2}, 3}), nd::ShapeError, "NDArray", "ragged", "a number");
  CHECK_ERROR((Floats{1, {2, 3}}), nd::ShapeError, "NDArray", "ragged", "list of 2");
  CHECK_ERROR((Floats{{}, {1}}), nd::ShapeError, "NDArray", "ragged", "(2, 0)");
}

TEST_CASE("braces of the wrong rank or range are an error") {
  CHECK_ERROR((nd::NDArray<float, nd::Dim<2>>{1, 2, 3}), nd::ShapeError, "Dim<2>", "(3)");
  CHECK_ERROR((nd::NDArray<std::uint8_t>{1, 256}), nd::TypeError, "NDArray", "256", "uint8");
}

TEST_CASE("asarray and diag take braces") {
  const auto matrix = nd::asarray({{1.F, 0.F}, {0.F, 2.F}});
  CHECK(matrix.shape() == nd::Dim<2>(2, 2));
  CHECK(nd::array_equal(matrix, nd::diag({1.F, 2.F})));
  CHECK(nd::asarray({{1.F, 2.F, 3.F}})(0, 2) == 3);
  CHECK_THROWS_AS(nd::asarray({{1.F, 2.F}, {3.F}}), nd::ShapeError);
}
