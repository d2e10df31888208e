// Element access and iterators.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "support/arrays.hpp"

using test::Equals;
using test::read;

TEST_CASE("the wrong number of indices is an error in every build") {
  const nd::NDArray<float> a = {{1, 2}, {3, 4}};
  const nd::NDArray<float, nd::Dim<2>> fixed = a;
  CHECK_ERROR(a(1), nd::IndexError, "at", "(1)", "(2, 2)");
  CHECK_ERROR(a(), nd::IndexError, "at", "()", "(2, 2)");
  CHECK_ERROR(a(0, 0, 0), nd::IndexError, "at", "(0, 0, 0)", "(2, 2)");
  CHECK_ERROR(fixed[nd::DDim(1)], nd::IndexError, "at", "(1)", "(2, 2)");
  CHECK_ERROR(a.accessor()(1), nd::IndexError, "accessor", "(1)", "(2, 2)");
  CHECK_ERROR(a.accessor().clamped(1), nd::IndexError, "accessor", "(1)", "(2, 2)");
  CHECK_ERROR(fixed.accessor()[nd::DDim(1)], nd::IndexError, "accessor", "(1)", "(2, 2)");
}

TEST_CASE("an index of any form names one element, from the end if negative") {
  const nd::NDArray<float> a = {{0, 1, 2}, {3, 4, 5}};
  CHECK(a(1, 0) == 3);
  CHECK(a(std::size_t{0}, -1) == 2);
  CHECK(a.at(-1, std::int8_t{-2}) == 4);
  CHECK(a[nd::make_dim(1, 2)] == 5);
  CHECK(a.transpose().at(nd::make_ddim({2, 0})) == 2);
  CHECK(a.slice(1, 1)() == 4);
  CHECK(a.shape(-1) == 3);
}

TEST_CASE("a DDim serves as a shape and as an index, as in Majel") {
  const auto a = nd::zeros<float>(nd::make_ddim({2, 3}));
  a[nd::make_ddim({0, 1})] = 7;
  CHECK_THAT(read(a), Equals({2, 3}, {0, 7, 0, 0, 0, 0}));
}

TEST_CASE("at, item and shape are checked in every build") {
  const nd::NDArray<float> a = {{0, 1, 2}, {3, 4, 5}};
  CHECK_ERROR(a.at(0, 3), nd::IndexError, "at", "index 3", "axis 1", "(2, 3)");
  CHECK_ERROR(a.at(-3, 0), nd::IndexError, "at", "index -3", "axis 0", "(2, 3)");
  CHECK_ERROR(a.at(SIZE_MAX, 0), nd::IndexError, "at", "axis 0", "(2, 3)");
  CHECK_ERROR(a.at(1), nd::IndexError, "at", "(1)", "(2, 3)");
  CHECK_ERROR(a.item(), nd::ShapeError, "item", "(2, 3)");
  CHECK_ERROR((a + a).item(), nd::ShapeError, "item", "(2, 3)");
  CHECK_ERROR(a.shape(2), nd::IndexError, "shape", "axis 2", "rank 2");
}

#if !defined(NDEBUG)
TEST_CASE("parentheses and brackets are checked in debug builds") {
  const nd::NDArray<float> a = {{0, 1, 2}, {3, 4, 5}};
  CHECK_THROWS_AS(a(2, 0), nd::IndexError);
  CHECK_THROWS_AS(a[nd::make_ddim({0, 0, 0})], nd::IndexError);
}
#endif

TEST_CASE("iterators follow row-major order over any strides, both ways and by jumps") {
  test::Random random(101);
  for (int round = 0; round < 200; ++round) {
    const auto x = test::sample(random, random.shape());
    const std::vector<double>& expected = x.values.values;
    CAPTURE(x.layout);
    REQUIRE(std::ranges::equal(x.array, expected));
    REQUIRE(std::equal(expected.rbegin(), expected.rend(), std::reverse_iterator(x.array.end())));
    REQUIRE(x.array.end() - x.array.begin() == std::ssize(expected));
    const test::Index start = random.between(0, std::ssize(expected));
    REQUIRE(std::equal(x.array.begin() + start, x.array.end(), expected.begin() + start));
  }
}

TEST_CASE("a standard algorithm writes through a view") {
  const nd::NDArray<float> a = {{6, 5, 0}, {3, 4, 0}};
  std::ranges::sort(a.slice(nd::all, nd::range(2)).transpose());
  CHECK_THAT(read(a), Equals({2, 3}, {3, 5, 0, 4, 6, 0}));
}

TEST_CASE("an iterator outlives the view that it came from") {
  const nd::NDArray<float> a = {{0, 1}, {2, 3}};
  auto iterator = a.transpose().begin();
  CHECK(*++iterator == 2);
  CHECK(iterator[1] == 1);
}
