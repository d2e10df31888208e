// Vec and Mat as values. The expected numbers are NumPy's.
#include <cmath>
#include <cstdint>
#include <limits>
#include <sstream>
#include <type_traits>

#include <catch2/catch_test_macros.hpp>

#include "support/matchers.hpp"
#include "support/place.hpp"

using Vec3 = nd::Vec<float, 3>;
using Mat2 = nd::Mat<double, 2, 2>;

static_assert(sizeof(Vec3) == 12 && alignof(Vec3) == 4 && std::is_trivially_copyable_v<Vec3>);
static_assert(sizeof(nd::Mat<float, 3, 4>) == 48 && std::is_trivially_copyable_v<Mat2>);
static_assert(std::is_convertible_v<nd::Vec<int, 3>, Vec3>);
static_assert(!std::is_convertible_v<Vec3, nd::Vec<int, 3>>);
static_assert(!std::is_constructible_v<Vec3, float, float>);
static_assert(Mat2{{1, 2}, {3, 4}}.transpose() == Mat2{{1, 3}, {2, 4}});
static_assert(Mat2::identity()(1, 1) == 1 && Mat2{}(1, 1) == 0 && Vec3::full(2)[2] == 2);

TEST_CASE("a Vec has the arithmetic and the result types of an array") {
  const Vec3 v{1, 2, 4};
  CHECK(2.0 * v - 1 == Vec3{1, 3, 7});
  CHECK(-v / Vec3{2, 4, 1} == Vec3{-0.5, -0.5, -4});
  CHECK(nd::Vec{1, 2} / 2 == nd::Vec{0.5, 1.0});
  CHECK(nd::Vec{-7, 7} % 2 == nd::Vec{1, 1});
  CHECK(nd::Vec<std::uint8_t, 1>{200} + nd::Vec<std::int8_t, 1>{100} == nd::Vec<short, 1>{300});
  CHECK(nd::sqrt(v * v) == v);
  CHECK(nd::abs(nd::clip(-v, -3, Vec3{-2, 0, 0})) == Vec3{2, 2, 3});
  CHECK(nd::cast<int>(v * 0.75) == nd::Vec{0, 1, 3});
  CHECK(nd::Vec<nd::float16, 2>{1, 2} * 0.5 == nd::Vec<nd::float16, 2>{0.5, 1});
  CHECK_ERROR((nd::Vec<std::uint8_t, 2>{1, 300}), nd::TypeError, "Vec", "300", "uint8");

  Mat2 m{{1, 2}, {3, 4}};
  m *= m;
  m(1, 0) += 1;
  m[0] -= nd::Vec{1, 1};
  CHECK(m == Mat2{{0, 3}, {10, 16}});
  const auto [x, y, z] = v;
  CHECK(x + 10 * y + 100 * z == 421);
}

TEST_CASE("Vec and Mat have their products") {
  const Vec3 a{1, 2, 3};
  const Vec3 b{4, -5, 6};
  const nd::Mat<int, 2, 3> m{{1, 2, 3}, {4, 5, 6}};
  CHECK(nd::dot(a, b) == 12);
  CHECK(nd::cross(a, b) == Vec3{27, 6, -13});
  CHECK(nd::cross(nd::Vec{1, 2}, nd::Vec{3, 4}) == -2);
  CHECK(nd::matmul(m, b) == nd::Vec{12.0F, 27.0F});
  CHECK(nd::matmul(nd::Vec{1, -1}, m) == nd::Vec{-3, -3, -3});
  CHECK(nd::matmul(m, m.transpose()) == nd::Mat<int, 2, 2>{{14, 32}, {32, 77}});
  CHECK(nd::outer(nd::Vec{1, 2}, a) == nd::Mat<float, 2, 3>{{1, 2, 3}, {2, 4, 6}});

  const nd::Mat<int, 4, 4> square{{1, 1, 0, 2}, {2, 3, 1, 4}, {0, 3, 4, 1}, {1, 1, 2, 6}};
  CHECK(nd::trace(square) == 14);
  CHECK(nd::determinant(square) == 2);
  CHECK(nd::matmul(square, nd::inverse(square)) == nd::Mat<double, 4, 4>::identity());
  CHECK(nd::inverse(Mat2{{1, 2}, {3, 4}}) == Mat2{{-2, 1}, {1.5, -0.5}});
  CHECK(nd::inverse(nd::Mat<float, 1, 1>{{4}})(0, 0) == 0.25F);
}

TEST_CASE("Vec and Mat compare and choose by component") {
  using Mask = nd::Vec<bool, 3>;
  const Vec3 v{-1, std::numeric_limits<float>::quiet_NaN(), 4};
  CHECK((v < 0) == Mask{true, false, false});
  CHECK((Vec3{-1, 0, 5} >= v) == Mask{true, false, true});
  CHECK(nd::not_equal(v, v) == nd::isnan(v));
  CHECK(nd::logical_xor(!nd::isfinite(v), nd::Vec{2, 0, 0}) == Mask{true, true, false});
  CHECK(nd::where(v > 0, v, 7) == Vec3{7, 7, 4});
  CHECK((nd::Vec<std::uint8_t, 1>{200} < 300).all());
  CHECK((nd::Vec<std::uint64_t, 1>{0} > -1).all());
  CHECK(nd::equal(nd::Vec<nd::float16, 1>{0.1}, 0.1).all());
  CHECK(((v < 0).any() && !(v < 0).all() && !(v > 4).any()));
  CHECK((Mat2::identity().any() && !Mat2::identity().all() && (Mat2::identity() < 2).all()));
}

TEST_CASE("equal products cancel, with or without fused multiply-adds") {
  const volatile float tenth = 0.1F;
  const Vec3 v{tenth, 0.7F, 1.3F};
  CHECK(nd::cross(v, v) == Vec3{});
  CHECK(nd::determinant(nd::Mat<float, 2, 2>{{v[0], v[1]}, {v[0], v[1]}}) == 0);
}

TEST_CASE("an inverse survives a determinant that is out of range") {
  using Mat4 = nd::Mat<float, 4, 4>;
  const Mat4 shear{{1, 2, 0, 0}, {0, 1, 0, 0}, {0, 0, 4, 0}, {0, 0, 0, -1}};
  const Mat4 undone{{1, -2, 0, 0}, {0, 1, 0, 0}, {0, 0, 0.25, 0}, {0, 0, 0, -1}};
  for (const float scale : {0x1p-100F, 0x1p40F}) {
    CHECK(nd::inverse(shear * scale) == undone / scale);
  }
}

TEST_CASE("the length of a Vec survives squares that are out of range") {
  CHECK(nd::length(nd::Vec{3, 4}) == 5);
  for (const int exponent : {-147, -80, 0, 80, 125}) {
    const float unit = std::ldexp(1.0F, exponent);
    CHECK(nd::length(Vec3{3, 0, 4} * unit) == 5 * unit);
  }
  CHECK(nd::length(nd::Vec{3.0, 4.0} * 0x1p1000) == 0x5p1000);
  CHECK(nd::length(Vec3{}) == 0);
  CHECK(nd::normalize(Vec3{3, 0, 4} * 0x1p100F) == Vec3{0.6F, 0, 0.8F});
  CHECK(nd::normalize(Vec3{}) == Vec3{});
  CHECK(std::isinf(nd::length(Vec3{1, std::numeric_limits<float>::infinity(), 0})));
  CHECK(std::isnan(nd::length(Vec3{1, std::numeric_limits<float>::quiet_NaN(), 0})));
}

TEST_CASE("Vec and Mat print as arrays") {
  std::ostringstream text;
  text << Vec3{1, 2.5, 3} << ' ' << nd::Mat<int, 2, 2>{{1, 2}, {3, 4}};
  CHECK(text.str() == "[1.  2.5 3. ] [[1 2]\n [3 4]]");
}

TEST_CASE("a component's index is checked in a debug build") {
#if defined(NDEBUG)
  SKIP("NDEBUG is defined");
#else
  CHECK_ERROR(Vec3{}[3], nd::IndexError, "Vec", "3");
  CHECK_ERROR(Mat2{}(-1, 0), nd::IndexError, "Mat", "-1");
#endif
}
