// What converts to what, and which rank each view has.
#include <concepts>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

using std::constructible_from;
using std::convertible_to;
using std::same_as;

template <int Rank, class T = float>
using Fixed = nd::NDArray<T, nd::Dim<Rank>>;
using Dynamic = nd::NDArray<float>;
using ReadOnly = nd::NDArray<const float>;
using OnDevice = nd::NDArray<float, nd::DDim, nd::Cuda>;
using Sum = decltype(Fixed<1>{} + Fixed<3>{});

}  // namespace

TEST_CASE("the defaults are a dynamic rank on the CPU") {
  STATIC_CHECK(same_as<Dynamic, nd::NDArray<float, nd::DDim, nd::Cpu>>);
}

TEST_CASE("the concepts tell arrays from expressions and from other types") {
  STATIC_CHECK(nd::Array<const Dynamic&> && nd::Array<OnDevice> && nd::Expression<Dynamic>);
  STATIC_CHECK(nd::Expression<Sum> && !nd::Array<Sum>);
  STATIC_CHECK(!nd::Expression<float> && !nd::Expression<std::vector<float>>);
}

TEST_CASE("a handle moves without throwing, and is rebound only by name") {
  STATIC_CHECK(std::is_nothrow_copy_constructible_v<nd::NDArray<float, nd::Dim<2>>>);
  STATIC_CHECK(std::is_nothrow_move_constructible_v<Dynamic>);
  STATIC_CHECK(std::is_nothrow_move_assignable_v<Dynamic>);
  STATIC_CHECK(!std::is_assignable_v<Dynamic, Dynamic>);
  STATIC_CHECK(!std::is_assignable_v<Dynamic&, float>);
  STATIC_CHECK(!constructible_from<bool, Dynamic>);
}

TEST_CASE("an expression is rebound only by name") {
  using Row = decltype(std::declval<Sum>().slice(0));
  STATIC_CHECK(std::is_assignable_v<Row&, Row> && std::is_nothrow_move_constructible_v<Row>);
  STATIC_CHECK(!std::is_assignable_v<Row, Row> && !std::is_assignable_v<Row, const Row&>);
}

TEST_CASE("a temporary gives its layout by value, so that a loop over it does not dangle") {
  STATIC_CHECK(same_as<decltype(Dynamic{}.shape()), nd::DDim>);
  STATIC_CHECK(same_as<decltype(Dynamic{}.strides()), nd::DDim>);
  STATIC_CHECK(same_as<decltype(OnDevice{}.place()), nd::Cuda>);
  STATIC_CHECK(same_as<decltype(std::declval<Sum>().shape()), nd::Dim<3>>);
}

TEST_CASE("arrays convert to read-only and between kinds of rank, and in no other way") {
  STATIC_CHECK(convertible_to<Dynamic, ReadOnly> && convertible_to<Fixed<2>, ReadOnly>);
  STATIC_CHECK(convertible_to<Dynamic, Fixed<2>> && convertible_to<Fixed<2>, Dynamic>);
  STATIC_CHECK(!constructible_from<Dynamic, ReadOnly>);
  STATIC_CHECK(!constructible_from<Fixed<3>, Fixed<2>>);
  STATIC_CHECK(!constructible_from<nd::NDArray<double>, Dynamic>);
  STATIC_CHECK(!constructible_from<OnDevice, Dynamic> && !constructible_from<Dynamic, OnDevice>);
}

TEST_CASE("an expression converts to an array of its rank, and of any type that assign takes") {
  STATIC_CHECK(convertible_to<Sum, Fixed<3>> && convertible_to<Sum, Dynamic>);
  STATIC_CHECK(convertible_to<Sum, Fixed<3, double>> && convertible_to<Sum, Fixed<3, nd::float16>>);
  STATIC_CHECK(!constructible_from<Fixed<1>, Sum> && !constructible_from<Fixed<3, int>, Sum>);
  STATIC_CHECK(!constructible_from<Fixed<3, nd::Vec<float, 3>>, Sum>);
  STATIC_CHECK(decltype(Fixed<1>{} + Dynamic{})::static_rank == nd::dynamic_rank);
}

TEST_CASE("constness is shallow") {
  const Dynamic handle;
  const ReadOnly read_only;
  STATIC_CHECK(same_as<decltype(handle(0)), float&>);
  STATIC_CHECK(same_as<decltype(read_only(0)), const float&>);
  STATIC_CHECK(same_as<decltype(read_only.transpose()), ReadOnly>);
  STATIC_CHECK(same_as<decltype(read_only.clone()), Dynamic>);
  STATIC_CHECK(std::ranges::output_range<const Dynamic, float>);
  STATIC_CHECK(!std::ranges::output_range<ReadOnly, float>);
  STATIC_CHECK(std::ranges::random_access_range<ReadOnly> && std::ranges::sized_range<ReadOnly>);
}

TEST_CASE("a view keeps a static rank wherever it can be known") {
  const Fixed<3> fixed;
  const Dynamic dynamic;
  STATIC_CHECK(same_as<decltype(fixed.slice(1, nd::all)), Fixed<2>>);
  STATIC_CHECK(same_as<decltype(fixed.slice(nd::newaxis, nd::ellipsis)), Fixed<4>>);
  STATIC_CHECK(same_as<decltype(fixed.transpose()), Fixed<3>>);
  STATIC_CHECK(same_as<decltype(fixed.squeeze(0)), Fixed<2>>);
  STATIC_CHECK(same_as<decltype(fixed.unsqueeze(0)), Fixed<4>>);
  STATIC_CHECK(same_as<decltype(fixed.squeeze()), Dynamic>);
  STATIC_CHECK(same_as<decltype(fixed.reshape(nd::DDim{})), Dynamic>);
  STATIC_CHECK(same_as<decltype(dynamic.slice(1)), Dynamic>);
  STATIC_CHECK(same_as<decltype(dynamic.permute({1, 0})), Fixed<2>>);
  STATIC_CHECK(same_as<decltype(dynamic.reshape({-1, 4})), Fixed<2>>);
  STATIC_CHECK(same_as<decltype(dynamic.broadcast_to({2, 2})), Fixed<2, const float>>);
}
