// Sharing, rebinding, and the handles that hold nothing.
#include <cstdint>
#include <utility>

#include "support/arrays.hpp"

using test::Equals;
using test::read;

TEST_CASE("a copy shares the elements, and = rebinds without writing") {
  const nd::NDArray<float> original = {1, 2};
  nd::NDArray<float> handle = original;
  handle(0) = 7;
  handle = nd::NDArray<float>{{3}, {4}};
  CHECK_THAT(read(original), Equals({2}, {7, 2}));
  CHECK_THAT(read(handle), Equals({2, 1}, {3, 4}));
}

TEST_CASE("= with an expression makes new elements") {
  nd::NDArray<float> a = {1, 2};
  const auto before = a;
  a = a + a;
  CHECK_THAT(read(a), Equals({2}, {2, 4}));
  CHECK_THAT(read(before), Equals({2}, {1, 2}));
}

TEST_CASE("a sole owner may be rebound to itself or to its own view") {
  nd::NDArray<float> a = {{1, 2}, {3, 4}};
  auto& same = a;
  a = same;
  a = std::move(same);
  a = a.slice(1);
  CHECK_THAT(read(a), Equals({2}, {3, 4}));
}

TEST_CASE("a reference to the shape or the strides follows the name that is rebound") {
  nd::NDArray<float> a = {{1, 2, 3}, {4, 5, 6}};
  nd::DArray any = a;
  const nd::DDim& shape = a.shape();
  const nd::DDim& strides = a.strides();
  const nd::DDim& shape_of_any = any.shape();
  const auto before = a;
  a = a.transpose() + 1;
  any = nd::DArray(a);
  CHECK(shape == nd::Dim{3, 2});
  CHECK(strides == nd::Dim{2, 1});
  CHECK(shape_of_any == nd::Dim{3, 2});
  CHECK(before.shape() == nd::Dim{2, 3});
  a = {};
  CHECK(nd::product(shape) == 0);
  CHECK_THROWS_AS(a.fill(0), nd::ShapeError);
}

TEST_CASE("eval and contiguous copy only when they must") {
  const nd::NDArray<float> a = {{1, 2}, {3, 4}};
  CHECK(nd::eval(a.transpose()).data() == a.data());
  CHECK(a.contiguous().data() == a.data());
  const auto packed = a.transpose().contiguous();
  CHECK(packed.strides() == nd::Dim{2, 1});
  CHECK_THAT(read(packed), Equals({2, 2}, {1, 3, 2, 4}));
}

TEST_CASE("a new array is aligned to a cache line") {
  for (const int length : {1, 3, 1000, 1 << 21}) {
    CHECK(reinterpret_cast<std::uintptr_t>(nd::empty<float>(length).data()) % 64 == 0);
  }
}

TEST_CASE("a conversion to a static rank is checked, and shares the elements") {
  const nd::NDArray<float> a = {{1, 2, 3}};
  const nd::NDArray<const float, nd::Dim<2>> fixed = a;
  CHECK(fixed.data() == a.data());
  CHECK(fixed.shape() == nd::Dim{1, 3});

  nd::NDArray<float, nd::Dim<1>> vector = {5};
  CHECK_ERROR(vector = a, nd::ShapeError, "Dim<1>", "(1, 3)");
  CHECK_THAT(read(vector), Equals({1}, {5}));
}

TEST_CASE("a default-constructed or moved-from array has size 0, and can be used") {
  nd::NDArray<float> source = {{1, 2}, {3, 4}};
  nd::NDArray<float> constructed = std::move(source);
  nd::NDArray<float> assigned;
  assigned = std::move(constructed);
  const nd::NDArray<const float, nd::Dim<2>> converted = std::move(assigned);
  CHECK(converted(1, 1) == 4);

  for (const auto& nothing : {nd::NDArray<float>(), source, constructed, assigned}) {
    CHECK(nothing.size() == 0);
    CHECK(nd::product(nothing.shape()) == 0);
    CHECK(nothing.begin() == nothing.end());
    CHECK(nd::eval(nothing + nothing).size() == 0);
    CHECK_THROWS_AS(nothing.at(0), nd::IndexError);
  }
  CHECK(nd::NDArray<float, nd::Dim<2>>().shape() == nd::Dim{0, 0});
}

TEST_CASE("an empty handle of rank 0 is an error to read or write") {
  const nd::NDArray<float, nd::Dim<0>> nothing;
  CHECK(nothing.size() == 0);
  CHECK(nd::NDArray<float>(nothing).size() == 0);
  CHECK_ERROR(nothing.item(), nd::ShapeError, "item", "rank 0");
  CHECK_ERROR(nothing + 1, nd::ShapeError, "add", "rank 0");
  CHECK_ERROR(nothing.fill(1), nd::ShapeError, "fill", "rank 0");
  CHECK_THROWS_AS(nothing.at(), nd::IndexError);
  CHECK_THROWS_AS(nothing.unsqueeze(0), nd::ShapeError);
}
