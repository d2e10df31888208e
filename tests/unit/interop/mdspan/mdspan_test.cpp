// scripts/check/mdspan runs these with std::mdspan, and the other builds with Kokkos's.
#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <ndfuse/mdspan.hpp>

#include "support/matchers.hpp"

namespace nd = ndfuse;

namespace {

#if defined(__cpp_lib_mdspan)
namespace md = std;
#else
namespace md = std::experimental;
#endif

template <class Layout, class Extents = md::dextents<int, 2>>
using IntSpan = md::mdspan<int, Extents, Layout>;

template <class A>
std::vector<int> ints_in(const A& array) {
  return {array.begin(), array.end()};
}

// In row-major order, by the mdspan's own indexing.
template <class M>
std::vector<int> ints_of_span(const M& span) {
  std::vector<int> values;
  for (typename M::index_type row = 0; row < span.extent(0); ++row) {
    for (typename M::index_type column = 0; column < span.extent(1); ++column) {
      values.push_back(span[std::array{row, column}]);
    }
  }
  return values;
}

}  // namespace

TEST_CASE("from_mdspan views each layout") {
  int memory[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const auto rows = nd::from_mdspan(IntSpan<md::layout_right>(memory, 2, 3));
  STATIC_CHECK(std::same_as<decltype(rows), const nd::NDArray<int, nd::Dim<2>>>);
  CHECK(rows.data() == memory);
  CHECK(ints_in(rows) == std::vector{0, 1, 2, 3, 4, 5});

  using Fixed = md::extents<std::size_t, 2, 3>;
  const auto columns = nd::from_mdspan(md::mdspan<const int, Fixed, md::layout_left>(memory));
  STATIC_CHECK(std::same_as<decltype(columns), const nd::NDArray<const int, nd::Dim<2>>>);
  CHECK(ints_in(columns) == std::vector{0, 2, 4, 1, 3, 5});

  const md::layout_stride::mapping<md::dextents<int, 2>> gaps(md::dextents<int, 2>(2, 2),
                                                              std::array{5, 2});
  CHECK(ints_in(nd::from_mdspan(IntSpan<md::layout_stride>(memory, gaps))) ==
        std::vector{0, 2, 5, 7});
  CHECK(nd::from_mdspan(md::mdspan<int, md::extents<int>>(memory + 4))() == 4);
  CHECK(nd::from_mdspan(IntSpan<md::layout_right>(nullptr, 0, 3)).shape() == nd::Dim{0, 3});
}

TEST_CASE("from_mdspan takes an owner and a place") {
  const auto owner = std::make_shared<std::array<int, 6>>();
  const auto array =
      nd::from_mdspan(IntSpan<md::layout_right>(owner->data(), 2, 3), owner, nd::Cuda{1});
  CHECK(owner.use_count() == 2);
  CHECK(array.place() == nd::Cuda{1});
  CHECK(nd::to_mdspan(array).data_handle() == owner->data());
}

TEST_CASE("to_mdspan shares a view's elements") {
  int memory[] = {0, 1, 2, 3, 4, 5};
  const auto matrix = nd::wrap(memory, {2, 3});
  const auto span = nd::to_mdspan(matrix.slice(nd::all, nd::range(0, 3, 2)).transpose());
  STATIC_CHECK(
      std::same_as<decltype(span),
                   const md::mdspan<int, md::dextents<nd::index_t, 2>, md::layout_stride>>);
  CHECK(ints_of_span(span) == std::vector{0, 3, 2, 5});
  span[std::array{1, 0}] = 9;
  CHECK(memory[2] == 9);

  const auto dynamic = nd::to_mdspan<2>(nd::NDArray<const int>(matrix));
  STATIC_CHECK(std::same_as<decltype(dynamic), const nd::Mdspan<const int, 2>>);
  CHECK(ints_of_span(dynamic) == std::vector{0, 1, 9, 3, 4, 5});
  CHECK(nd::to_mdspan(matrix.slice(1, 1)).data_handle() == memory + 4);
}

TEST_CASE("to_mdspan gives the layout and the extents that are asked for") {
  int memory[] = {0, 1, 2, 3, 4, 5};
  const auto matrix = nd::wrap(memory, {2, 3});
  using Rows = IntSpan<md::layout_right, md::extents<int, std::dynamic_extent, 3>>;
  using Columns = IntSpan<md::layout_left>;
  CHECK(ints_of_span(nd::to_mdspan<Rows>(matrix)) == std::vector{0, 1, 2, 3, 4, 5});
  CHECK(ints_of_span(nd::to_mdspan<Columns>(matrix.transpose())) == std::vector{0, 3, 1, 4, 2, 5});

  // A stride that no index multiplies suits every layout.
  const auto row = nd::wrap(memory, {1, 3}, {-7, 1});
  CHECK(ints_of_span(nd::to_mdspan<Columns>(row)) == std::vector{0, 1, 2});
  CHECK(nd::to_mdspan(row).stride(0) > 0);
  CHECK(nd::to_mdspan<Rows>(nd::wrap(memory, {0, 3}, {0, -1})).empty());
}

TEST_CASE("to_mdspan refuses what an mdspan cannot hold") {
  int memory[300] = {};
  const auto matrix = nd::wrap(memory, {2, 3});
  using Square = IntSpan<md::layout_right, md::extents<int, 2, 2>>;
  using Narrow = IntSpan<md::layout_right, md::dextents<std::int8_t, 2>>;
  CHECK_ERROR(nd::to_mdspan<3>(nd::NDArray<int>(matrix)), nd::ShapeError, "to_mdspan", "(2, 3)",
              "not 3");
  CHECK_ERROR(nd::to_mdspan<Square>(matrix), nd::ShapeError, "to_mdspan", "axis 1", "(2, 3)");
  CHECK_ERROR(nd::to_mdspan<IntSpan<md::layout_left>>(matrix), nd::ShapeError, "to_mdspan",
              "(3, 1)", "(1, 2)");
  CHECK_ERROR(nd::to_mdspan<Narrow>(nd::wrap(memory, {16, 8})), nd::ShapeError, "to_mdspan",
              "index type");
  CHECK(nd::to_mdspan<Narrow>(nd::wrap(memory, {1, 127})).size() == 127);
  CHECK_ERROR(nd::to_mdspan(nd::wrap(memory + 3, {2, 3}, {-3, 1})), nd::ShapeError, "to_mdspan",
              "(-3, 1)", "contiguous()");
  CHECK_ERROR(nd::to_mdspan(nd::wrap(memory, {2, 3}, {0, 1})), nd::ShapeError, "to_mdspan",
              "(0, 1)");
  CHECK_ERROR(nd::to_mdspan(nd::NDArray<int, nd::Dim<0>>()), nd::ShapeError, "to_mdspan", "rank 0");
}
