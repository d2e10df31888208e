#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/arrays.hpp"

namespace {

using test::Equals;
using test::filled;
using test::read;

constexpr test::Place place{};

template <class T, int Rank>
using Fixed = test::Array<T, nd::Dim<Rank>>;

}  // namespace

TEST_CASE("zeros, ones and full fill a row-major array") {
  CHECK_THAT(read(nd::zeros<float>({2, 3}, place)), Equals(filled({2, 3}, 0)));
  CHECK_THAT(read(nd::ones<float>({3, 67}, place)), Equals(filled({3, 67}, 1)));
  CHECK_THAT(read(nd::full<float>({2, 0}, 1.5, place)), Equals(filled({2, 0}, 1.5)));
  CHECK_THAT(read(nd::full<float>(nd::DDim{}, -2.5, place)), Equals(-2.5));
  CHECK_THAT(read(nd::ones<bool>(nd::DDim{131}, place)), Equals(filled({131}, 1)));
  CHECK(nd::empty<float>({2, 3, 4}, place).strides() == nd::Dim<3>{12, 4, 1});
}

TEST_CASE("the form of a shape decides whether the rank is static") {
  const std::size_t rows = 2;
  const std::vector<int> extents{2, 3};
  STATIC_CHECK(std::same_as<decltype(nd::empty<float>({rows, 3}, place)), Fixed<float, 2>>);
  STATIC_CHECK(std::same_as<decltype(nd::empty<float>(rows, place)), Fixed<float, 1>>);
  STATIC_CHECK(std::same_as<decltype(nd::empty<float>({}, place)), Fixed<float, 0>>);
  STATIC_CHECK(std::same_as<decltype(nd::empty<float>(extents, place)), test::Array<float>>);
  CHECK(nd::empty<float>({rows, 3}, place).shape() == nd::empty<float>(extents, place).shape());
}

TEST_CASE("the _like factories take the shape of a view or an expression") {
  const auto model = nd::empty<float>({3, 2}, place).transpose();
  const auto zeros = nd::zeros_like(model);
  CHECK(zeros.is_contiguous());
  CHECK_THAT(read(zeros), Equals(filled({2, 3}, 0)));
  CHECK_THAT(read(nd::ones_like(model + 1)), Equals(filled({2, 3}, 1)));
  CHECK_THAT(read(nd::full_like(model, 7)), Equals(filled({2, 3}, 7)));
  STATIC_CHECK(std::same_as<decltype(nd::empty_like<double>(model)), Fixed<double, 2>>);
}

TEST_CASE("eye has ones on the main diagonal") {
  CHECK_THAT(read(nd::eye<float>(2, place)), Equals({2, 2}, {1, 0, 0, 1}));
  CHECK_THAT(read(nd::eye<float>(2, 3, place)), Equals({2, 3}, {1, 0, 0, 0, 1, 0}));
  CHECK_THAT(read(nd::eye<float>(3, 2, place)), Equals({3, 2}, {1, 0, 0, 1, 0, 0}));
  CHECK_THAT(read(nd::eye<float>(0, place)), Equals(filled({0, 0}, 0)));
}

TEST_CASE("arange stops before its end, as NumPy's does") {
  STATIC_CHECK(std::same_as<decltype(nd::arange(4, place)), Fixed<std::int64_t, 1>>);
  CHECK_THAT(read(nd::arange(4, place)), Equals({4}, {0, 1, 2, 3}));
  CHECK_THAT(read(nd::arange(5, -2, -3, place)), Equals({3}, {5, 2, -1}));
  CHECK_THAT(read(nd::arange(3, 1, place)), Equals(filled({0}, 0)));
  CHECK_THAT(read(nd::arange<float>(0, 1, 0.25, place)), Equals({4}, {0, 0.25, 0.5, 0.75}));
}

TEST_CASE("a long arange does not drift") {
  test::Tensor expected = filled({100'003}, 0);
  for (std::size_t index = 0; index < expected.values.size(); ++index) {
    expected.values[index] = 0.1 * static_cast<double>(index);
  }
  CHECK_THAT(read(nd::arange<float>(0, 10'000.25, 0.1, place)),
             Equals(expected, {.relative = 6e-8}));
}

TEST_CASE("linspace includes both ends") {
  CHECK_THAT(read(nd::linspace<float>(1, -1, 5, place)), Equals({5}, {1, 0.5, 0, -0.5, -1}));
  CHECK_THAT(read(nd::linspace<float>(3, 9, 1, place)), Equals({1}, {3}));
  CHECK_THAT(read(nd::linspace<float>(3, 9, 0, place)), Equals(filled({0}, 0)));
  // 49 steps of 1 / 49 fall short of 1.
  CHECK(nd::linspace(0, 1, 50, place).slice(-1).item() == 1);
}

TEST_CASE("braces give values on the place") {
  const test::Array<float> a = {{1, 2, 3}, {4, 5, 6}};
  CHECK_THAT(read(a), Equals({2, 3}, {1, 2, 3, 4, 5, 6}));
}

TEST_CASE("a bad argument of a factory is an error") {
  constexpr std::int64_t vast = std::int64_t{1} << 40;
  CHECK_ERROR(nd::zeros<float>({2, -3}, place), nd::ShapeError, "zeros", "(2, -3)");
  CHECK_ERROR(nd::empty<float>({vast, vast}, place), nd::ShapeError, "empty", "1099511627776");
  CHECK_ERROR(nd::eye<float>(-1, place), nd::ShapeError, "eye", "-1");
  CHECK_ERROR(nd::linspace<float>(0, 1, -2, place), nd::ShapeError, "linspace", "-2");
  CHECK_ERROR(nd::arange(0, 5, 0, place), nd::ValueError, "arange", "5", "steps of 0");
  CHECK_ERROR(nd::arange<float>(0, test::infinity, 0.5, place), nd::ValueError, "arange", "inf");
  CHECK_ERROR(nd::full<bool>(nd::DDim{2}, 2, place), nd::TypeError, "full", "2", "bool");
}
