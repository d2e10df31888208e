// Arrays of Vec, Mat and structs on the host. ops/elementwise/compound_test.cpp has what runs on
// every place.
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <span>
#include <sstream>
#include <vector>

#include "support/arrays.hpp"

namespace {

using Vec3 = nd::Vec<float, 3>;

struct Tagged {
  float weight;
  std::int32_t tag;

  friend bool operator==(const Tagged&, const Tagged&) = default;

  friend std::ostream& operator<<(std::ostream& stream, const Tagged& value) {
    return stream << value.tag << ':' << value.weight;
  }
};

template <class X>
std::string printed(const X& x) {
  std::ostringstream text;
  text << x;
  return text.str();
}

}  // namespace

TEST_CASE("an array of vectors has Taichi's fill, components and copies") {
  const auto a = nd::empty<Vec3>({4, 4});
  a.fill(1);
  CHECK(a(3, 3) == Vec3{1, 1, 1});
  a(0, 0) = {1, 2, 3};
  a(0, 0)[1] = 2.2F;
  CHECK(a(0, 0) == Vec3{1, 2.2, 3});

  const nd::NDArray<Vec3> shallow = a;
  const auto deep = a.clone();
  a.slice(0).fill({7, 8, 9});
  CHECK(shallow(0, 0) == Vec3{7, 8, 9});
  CHECK(shallow(1, 0) == Vec3{1, 1, 1});
  CHECK(deep(0, 0) == Vec3{1, 2.2, 3});
}

TEST_CASE("as_scalars and as_elements copy nothing") {
  const auto matrices = nd::empty<nd::Mat<float, 3, 4>>({256, 512});
  const nd::NDArray<float, nd::Dim<4>> numbers = nd::as_scalars(matrices);
  CHECK(numbers.shape() == nd::make_dim(256, 512, 3, 4));
  CHECK(&numbers(5, 6, 2, 1) == &matrices(5, 6)(2, 1));
  CHECK(&nd::as_scalars(matrices.transpose())(6, 5, 2, 1) == &matrices(5, 6)(2, 1));

  using Mat3 = nd::Mat<float, 3, 3>;
  const auto scalars = nd::empty<float>({2, 2, 3, 3});
  const nd::NDArray<Mat3, nd::Dim<2>> elements = nd::as_elements<Mat3>(scalars);
  CHECK(elements.shape() == nd::make_dim(2, 2));
  CHECK(&elements(1, 0)(2, 1) == &scalars(1, 0, 2, 1));
  CHECK(&nd::as_elements<Vec3>(nd::flip(scalars, 2))(1, 0, 0)[1] == &scalars(1, 0, 2, 1));
  CHECK(nd::as_elements<const Vec3>(nd::empty<float>({0, 3})).shape() == nd::make_dim(0));

  CHECK_ERROR(nd::as_elements<Vec3>(numbers), nd::ShapeError, "as_elements", "(3)");
  CHECK_ERROR(nd::as_elements<Mat3>(scalars.transpose(2, 3)), nd::ShapeError, "as_elements",
              "contiguous()");
  CHECK_ERROR(nd::as_elements<Vec3>(numbers.slice(nd::ellipsis, nd::range(3))), nd::ShapeError,
              "as_elements", "contiguous()");
}

TEST_CASE("braces hold elements, or their components") {
  const nd::NDArray<Vec3> a = {{1, 2, 3}, Vec3{4, 5, 6}};
  CHECK(a.shape() == nd::make_dim(2));
  CHECK(printed(a) == "[[1. 2. 3.]\n [4. 5. 6.]]");
  CHECK_ERROR((nd::NDArray<Vec3>{{1, 2}, {3, 4}}), nd::ShapeError, "NDArray", "(2, 2)", "(3)");
  CHECK_ERROR((nd::NDArray<Vec3>{Vec3{}, 1}), nd::ShapeError, "NDArray", "ragged");

  const nd::NDArray<Tagged> b = {{Tagged{0.5, 1}}, {Tagged{2, 7}}};
  CHECK(printed(b) == "[[1:0.5]\n [7:2]]");
  CHECK(nd::zeros_like(b)(1, 0) == Tagged{});
  std::vector<Tagged> mine(3);
  nd::wrap(mine).fill({1.5, 4});
  CHECK(mine[2] == Tagged{1.5, 4});
}

TEST_CASE("vectors are saved as a trailing axis") {
  const nd::NDArray<Vec3> a = {{1, 2, 3}, {4, 5, 6}};
  std::vector<std::byte> file;
  nd::save_npy(file, nd::flip(a, 0));
  const std::span<const std::byte> bytes(file);
  CHECK_THAT(test::read(nd::load_npy<float>(bytes)), test::Equals({2, 3}, {4, 5, 6, 1, 2, 3}));
  CHECK(nd::load_npy<Vec3, nd::Dim<1>>(bytes)(1) == Vec3{1, 2, 3});
  CHECK_ERROR((nd::load_npy<nd::Vec<float, 2>>(bytes)), nd::ShapeError, "load_npy", "(2, 3)");
  CHECK(nd::DArray(a).shape() == nd::make_dim(2, 3));
}

TEST_CASE("vectors go through selection, joining and comparison") {
  const nd::NDArray<Vec3> a = {{1, 2, 3}, {4, 5, 6}};
  const nd::NDArray<nd::index_t> indices = {1, -2, 1};
  CHECK(printed(nd::take(a, indices, 0)) == "[[4. 5. 6.]\n [1. 2. 3.]\n [4. 5. 6.]]");
  const auto totals = nd::zeros_like(a);
  nd::index_add(totals, indices, Vec3{1, 0, 2}, 0);
  CHECK(nd::array_equal(totals, nd::NDArray<Vec3>{{1, 0, 2}, {2, 0, 4}}));
  CHECK_FALSE(nd::allclose(totals, a));
  CHECK(nd::concatenate({a, totals})(2) == Vec3{1, 0, 2});
  CHECK(nd::eval(nd::where(a > 2, a, Vec3{-1, -2, -3}))(0) == Vec3{-1, -2, 3});
  CHECK(nd::eval(nd::cast<int>(a / 2))(1) == nd::Vec{2, 2, 3});
  CHECK(nd::eval(nd::dot(a, a))(1) == 77);
  CHECK(nd::eval(nd::cross(a, Vec3{0, 0, 1}))(1) == Vec3{5, -4, 0});
  CHECK_ERROR(a + nd::zeros<float>({3}), nd::ShapeError, "add", "(2)", "(3)");
}

TEST_CASE("an expression of numbers spreads over the components, whatever is in it") {
  const auto x = nd::eval(nd::arange<float>(8).reshape({1, 4, 2}) * 3);
  const auto axis = nd::full({}, Vec3{1, 2, -1});
  const auto spreads = [&](const auto& numbers) {
    const auto expected = nd::eval(nd::eval(numbers).unsqueeze(-1) * nd::as_scalars(axis));
    return nd::allclose(nd::as_scalars(numbers * axis), expected);
  };
  CHECK(spreads(nd::softmax(x) + nd::sum(x, 0)));
  CHECK(spreads(nd::group_norm(x, 2)));
  CHECK(spreads(nd::map([](const Vec3& v) { return v[1]; }, x * axis)));
}
