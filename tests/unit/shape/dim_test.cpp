#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <sstream>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include <ndfuse/shape/dim_functions.hpp>

#include "support/matchers.hpp"

namespace nd = ndfuse;
using nd::DDim;
using nd::Dim;
using nd::make_ddim;
using nd::make_dim;

TEST_CASE("Dim and DDim are plain values with their elements inline") {
  STATIC_CHECK(std::same_as<nd::index_t, std::int64_t>);
  STATIC_CHECK(std::regular<Dim<3>> && std::regular<DDim>);
  STATIC_CHECK(std::is_trivially_copyable_v<Dim<3>> && std::is_trivially_copyable_v<DDim>);
  STATIC_CHECK(sizeof(Dim<3>) == 3 * sizeof(nd::index_t));
  STATIC_CHECK(DDim{}.rank() == 0);
  STATIC_CHECK(Dim<2>{} == Dim<2>{0, 0});
}

TEST_CASE("any integers make a shape") {
  constexpr std::size_t rows = 2;
  constexpr std::uint8_t columns = 3;
  STATIC_CHECK(std::same_as<decltype(make_dim(rows, columns)), Dim<2>>);
  STATIC_CHECK(std::same_as<decltype(Dim{1, 2, 3}), Dim<3>>);
  STATIC_CHECK(make_ddim({rows, columns, -1}) == Dim<3>{2, 3, -1});
  STATIC_CHECK(!std::constructible_from<Dim<1>, double> && !std::constructible_from<DDim, bool>);
  STATIC_CHECK(!std::constructible_from<Dim<2>, int>);
  CHECK(make_ddim(std::vector<unsigned>{4, 5}) == DDim{4, 5});
}

TEST_CASE("the two kinds convert, and two static ranks never do") {
  constexpr DDim dynamic = Dim<2>{3, 4};
  constexpr Dim<2> fixed = dynamic;
  STATIC_CHECK(dynamic.rank() == 2 && fixed[0] == 3 && fixed[1] == 4);
  STATIC_CHECK(!std::constructible_from<Dim<3>, Dim<2>>);
  CHECK_ERROR(Dim<3>(dynamic), nd::ShapeError, "Dim<3>", "(3, 4)");
}

TEST_CASE("equality and the hash take in the rank and the order") {
  STATIC_CHECK(DDim{2, 3} != DDim{3, 2});
  STATIC_CHECK(DDim{2, 3} != DDim{2, 3, 0});
  const std::hash<DDim> hash;
  CHECK(hash({2, 3}) == std::hash<Dim<2>>{}({2, 3}));
  CHECK(std::unordered_set{hash({}), hash({0}), hash({0, 0}), hash({2, 3}), hash({3, 2})}.size() ==
        5);
}

TEST_CASE("a shape is a contiguous range") {
  STATIC_CHECK(std::ranges::contiguous_range<Dim<2>> && std::ranges::contiguous_range<const DDim>);
  STATIC_CHECK(std::ranges::empty(Dim<0>{}));
  DDim dim{5, 3, 4};
  std::ranges::sort(dim);
  CHECK(nd::vectorize(dim) == std::vector<nd::index_t>{3, 4, 5});
  CHECK(dim.at(-1) == 5);
  CHECK_ERROR(dim.at(3), nd::IndexError, "at", "axis 3", "rank 3");
}

TEST_CASE("a shape prints in parentheses") {
  std::ostringstream text;
  text << Dim<3>{2, 3, 4} << DDim{-7} << DDim{};
  CHECK(text.str() == "(2, 3, 4)(-7)()");
}

TEST_CASE("a DDim holds twelve axes and no more") {
  DDim dim = make_ddim(std::vector<int>(12, 2));
  CHECK_ERROR(dim.push_back(2), nd::ShapeError, "push_back", "13", "12");
  CHECK(nd::product(dim) == 4096);
  CHECK_THROWS_AS(make_ddim(std::vector<int>(13, 2)), nd::ShapeError);
}

TEST_CASE("the functions of shapes have Majel's values, at compile time") {
  STATIC_CHECK(nd::product(make_ddim({3, 2, 5, 3})) == 90);
  STATIC_CHECK(nd::arity(make_ddim({6, 2, 5})) == 3);
  STATIC_CHECK(make_ddim({6, 2, 5}) - make_ddim({9, 1, 5}) == make_ddim({-3, 1, 0}));
  STATIC_CHECK(make_ddim({6, 2, 5}) + make_ddim({9, 1, 5}) == make_ddim({15, 3, 10}));
  STATIC_CHECK(make_dim(6, 2, 5) * make_ddim({9, 1, 5}) == make_dim(54, 2, 25));
  STATIC_CHECK(nd::slice_ddim(make_ddim({1, 2, 3, 4, 5, 6}), 2, 5) == make_ddim({3, 4, 5}));
  STATIC_CHECK(nd::flatten_to_2d(make_ddim({2, 3, 4}), 1) == make_dim(2, 12));
  STATIC_CHECK(nd::linearize(make_dim(5, 6), make_dim(7, 8)) == 83);
  STATIC_CHECK(nd::contained(make_dim(3, 4), make_dim(5, 6)));
}

TEST_CASE("the functions of shapes are right at their edges") {
  STATIC_CHECK(nd::product(DDim{}) == 1 && nd::product(DDim{4, 0}) == 0);
  STATIC_CHECK(nd::product(Dim{1 << 20, 1 << 20}) == std::int64_t{1} << 40);
  STATIC_CHECK(nd::slice_ddim({2, 3}, 2, 2) == DDim{});
  STATIC_CHECK(nd::flatten_to_2d({2, 3}, 0) == Dim{1, 6});
  STATIC_CHECK(nd::flatten_to_2d({2, 3}, 2) == Dim{6, 1});
  STATIC_CHECK(!nd::contained(Dim{3, 6}, Dim{5, 6}) && !nd::contained(Dim{-1, 0}, Dim{5, 6}));
}

TEST_CASE("unravel undoes linearize in row-major order") {
  constexpr Dim<3> shape{2, 3, 4};
  STATIC_CHECK(nd::contiguous_strides(shape) == Dim{12, 4, 1});
  STATIC_CHECK(nd::unravel(17, shape) == Dim{1, 1, 1});
  for (nd::index_t position = 0; position < 24; ++position) {
    const auto index = nd::unravel(position, DDim(shape));
    CHECK(nd::contained(index, shape));
    CHECK(nd::linearize(index, Dim{12, 4, 1}) == position);
  }
}

TEST_CASE("visit passes the Dim of the same rank and values") {
  DDim dim;
  for (int rank = 0; rank <= nd::max_rank; ++rank) {
    CHECK(nd::visit([](auto fixed) { return decltype(fixed)::static_rank; }, dim) == rank);
    CHECK(nd::visit([](auto fixed) { return DDim(fixed); }, dim) == dim);
    if (rank < nd::max_rank) {
      dim.push_back(rank + 2);
    }
  }
}

TEST_CASE("a mistake with a shape is an error that gives the values") {
  const DDim two{2, 3};
  const DDim three{4, 5, 6};
  CHECK_ERROR(two + three, nd::ShapeError, "operator+", "(2, 3)", "(4, 5, 6)");
  CHECK_ERROR(two * three, nd::ShapeError, "operator*", "(2, 3)", "(4, 5, 6)");
  CHECK_ERROR(nd::linearize(two, three), nd::ShapeError, "linearize", "(2, 3)", "(4, 5, 6)");
  CHECK_ERROR(nd::contained(two, three), nd::ShapeError, "contained", "(2, 3)", "(4, 5, 6)");
  CHECK_ERROR(nd::slice_ddim(two, 1, 7), nd::IndexError, "slice_ddim", "1 to 7", "(2, 3)");
  CHECK_ERROR(nd::flatten_to_2d(two, 7), nd::IndexError, "flatten_to_2d", "7", "(2, 3)");
  CHECK_ERROR(nd::unravel(6, two), nd::IndexError, "unravel", "6", "(2, 3)");
}
