// Arrays and shapes as C++ sees them: names for the extents, a span, and a range of rows.
#include <algorithm>
#include <iterator>
#include <ranges>
#include <vector>

#include "support/arrays.hpp"

TEST_CASE("a shape binds to names") {
  const auto fixed = nd::zeros<float>({2, 3, 4});
  auto [planes, height, width] = fixed.shape();
  ++width;
  CHECK(nd::Dim<3>(planes, height, width) == nd::Dim<3>(2, 3, 5));

  const nd::NDArray<float> dynamic = fixed;
  const auto [rows, columns] = dynamic.slice(0).shape();
  CHECK(nd::Dim<2>(rows, columns) == nd::Dim<2>(3, 4));
  const auto area = [](const nd::DDim& shape) {
    const auto& [first, second] = shape;
    return first * second;
  };
  CHECK_ERROR(area(dynamic.shape()), nd::ShapeError, "shape", "(2, 3, 4)", "nd::Dim<3>(a.shape())");
  CHECK_ERROR(area(nd::DDim(7)), nd::ShapeError, "shape", "(7)", "nd::Dim<1>");
}

TEST_CASE("only contiguous elements have a span") {
  const nd::NDArray<float> a = {{1, 2, 3}, {4, 5, 6}};
  a.slice(1).span()[0] = 0;
  CHECK(std::ranges::equal(a.span(), std::vector<float>{1, 2, 3, 0, 5, 6}));
  CHECK(nd::NDArray<float>().span().empty());
  CHECK(nd::NDArray<float, nd::Dim<0>>().span().empty());
  CHECK_ERROR(a.transpose().span(), nd::ShapeError, "span", "(3, 2)", "(1, 3)");
  CHECK_ERROR(nd::flip(a.slice(0)).span(), nd::ShapeError, "span", "(-1)");
}

TEST_CASE("rows are views, and the range keeps them alive") {
  const nd::NDArray<float> a = {{1, 2, 3}, {4, 5, 6}};
  static_assert(std::ranges::random_access_range<decltype(nd::rows(a))>);
  for (const auto& column : nd::rows(a, 1)) {
    column(0) += column(1);
  }
  std::vector<float> firsts;
  for (const auto& row : nd::rows(a + a)) {
    firsts.push_back(row(0));
  }
  CHECK(firsts == std::vector<float>{10, 8});

  const auto columns = nd::rows(a, {.axis = -1});
  CHECK(columns.size() == 3);
  CHECK(columns[-1](0) == 9);
  CHECK((*std::ranges::prev(columns.end(), 2))(0) == 7);
  CHECK(nd::array_equal(nd::stack(columns), a.transpose()));
  CHECK_ERROR(columns[3], nd::IndexError, "slice", "index 3");
  CHECK_ERROR(nd::rows(a.slice(0, 0)), nd::IndexError, "rows", "rank 0");
}
