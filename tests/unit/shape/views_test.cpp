// transpose, permute, squeeze, unsqueeze, broadcast_to and reshape.
#include <cstddef>
#include <vector>

#include "support/arrays.hpp"

namespace {

using nd::Dim;
using test::Equals;
using test::Index;
using test::read;

// The same number of elements, with the prime factors dealt out afresh.
test::Shape regrouped(test::Random& random, const test::Shape& shape) {
  test::Shape result{1};
  for (Index extent : shape) {
    for (Index factor = 2; extent > 1; ++factor) {
      for (; extent % factor == 0; extent /= factor) {
        while (std::ssize(result) < nd::max_rank && random.one_in(3)) {
          result.push_back(1);
        }
        result.back() *= factor;
      }
    }
  }
  return result;
}

// Whether any strides show these positions in this shape. One step along each axis gives the only
// candidates.
bool has_strides(const std::vector<Index>& positions, const test::Shape& shape) {
  test::Layout layout = test::row_major(shape);
  layout.offset = positions[0];
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Index& stride = layout.strides[axis];
    stride = shape[axis] > 1 ? positions[static_cast<std::size_t>(stride)] - positions[0] : 0;
  }
  return test::positions(layout) == positions;
}

}  // namespace

TEST_CASE("transpose and permute reorder shape and strides, and copy nothing") {
  const auto x = nd::empty<float>({2, 3, 4});
  CHECK(x.transpose().shape() == Dim{4, 3, 2});
  CHECK(x.transpose().strides() == Dim{1, 4, 12});
  CHECK(x.transpose(0, -2).shape() == Dim{3, 2, 4});
  CHECK(x.transpose(0, -2).strides() == Dim{4, 12, 1});
  CHECK(x.permute({2, 0, 1}).shape() == Dim{4, 2, 3});
  CHECK(x.permute(std::vector{-1, 0, 1}).strides() == Dim{1, 12, 4});
  CHECK(x.permute({2, 0, 1}).data() == x.data());
}

TEST_CASE("squeeze and unsqueeze drop and add axes of extent 1") {
  const auto x = test::array({1, 2, 1, 2}, {1, 2, 3, 4}).transpose();
  CHECK_THAT(read(x.squeeze()), Equals({2, 2}, {1, 3, 2, 4}));
  CHECK_THAT(read(x.squeeze(-1)), Equals({2, 1, 2}, {1, 3, 2, 4}));
  CHECK_THAT(read(x.squeeze().unsqueeze(0)), Equals({1, 2, 2}, {1, 3, 2, 4}));
  CHECK_THAT(read(x.squeeze().unsqueeze(-1)), Equals({2, 2, 1}, {1, 3, 2, 4}));
}

TEST_CASE("broadcast_to repeats with strides of 0") {
  const auto x = nd::empty<float>({3, 1});
  const auto wide = x.broadcast_to({2, 3, 4});
  CHECK(wide.shape() == Dim{2, 3, 4});
  CHECK(wide.strides() == Dim{0, 1, 0});
  CHECK(wide.data() == x.data());
  CHECK(x.broadcast_to({3, 0}).size() == 0);
}

TEST_CASE("is_contiguous looks past axes of extent 1 and empty arrays") {
  const auto x = nd::empty<float>({3, 4});
  CHECK(x.slice(nd::range(1, 3)).is_contiguous());
  CHECK(x.slice(nd::range(1), nd::range(2)).transpose().is_contiguous());
  CHECK(x.transpose().slice(nd::range(0)).is_contiguous());
  CHECK_FALSE(x.transpose().is_contiguous());
  CHECK_FALSE(x.slice(nd::all, nd::range(2)).is_contiguous());
  CHECK_FALSE(x.slice(0, nd::range(nd::none, nd::none, -1)).is_contiguous());
}

TEST_CASE("reshape keeps row-major order, and copies only when no strides would do") {
  test::Random random(91);
  int strided_views = 0;
  int copies = 0;
  for (int round = 0; round < 1000; ++round) {
    const auto x = test::sample(random, random.shape());
    if (x.array.size() == 0) {
      continue;
    }
    const test::Shape shape = regrouped(random, x.layout.shape);
    CAPTURE(x.layout, shape);
    const auto y = x.array.reshape(shape);
    const bool is_view = y.data() == x.array.data();
    REQUIRE_THAT(read(y), Equals(test::Tensor(shape, x.values.values)));
    REQUIRE(is_view == has_strides(test::positions(x.layout), shape));
    strided_views += is_view && !y.is_contiguous() ? 1 : 0;
    copies += is_view ? 0 : 1;
  }
  CHECK(strided_views > 50);
  CHECK(copies > 50);
}

TEST_CASE("reshape works out one extent of -1") {
  CHECK(nd::empty<float>({2, 3, 4}).reshape({-1, 4}).shape() == Dim{6, 4});
  CHECK(nd::empty<float>({0, 3}).reshape({3, -1}).shape() == Dim{3, 0});
  CHECK(nd::empty<float>({}).reshape(-1).shape() == Dim{1});
  CHECK(nd::empty<float>({1, 1}).reshape({}).rank() == 0);
}

TEST_CASE("a bad view is an error that gives the values") {
  const nd::NDArray<float> x = nd::empty<float>({2, 3});
  CHECK_ERROR(x.transpose(0, 2), nd::IndexError, "transpose", "axis 2", "rank 2");
  CHECK_ERROR(x.permute({1, 1}), nd::IndexError, "permute", "(1, 1)");
  CHECK_ERROR(x.permute({0}), nd::IndexError, "permute", "(0)", "(2, 3)");
  CHECK_ERROR(x.squeeze(1), nd::ShapeError, "squeeze", "axis 1", "(2, 3)");
  CHECK_ERROR(x.unsqueeze(3), nd::IndexError, "unsqueeze", "axis 3");
  CHECK_ERROR(x.broadcast_to({4, 3}), nd::ShapeError, "broadcast_to", "(2, 3)", "(4, 3)");
  CHECK_ERROR(x.broadcast_to({3}), nd::ShapeError, "broadcast_to", "(2, 3)", "(3)");
  CHECK_ERROR(x.reshape({4, -1}), nd::ShapeError, "reshape", "(2, 3)", "(4, -1)");
  CHECK_ERROR(x.reshape({-1, -1}), nd::ShapeError, "reshape", "(-1, -1)");
  CHECK_ERROR(x.reshape({-2, -3}), nd::ShapeError, "reshape", "(-2, -3)");
  CHECK_ERROR(x.slice(nd::range(0)).reshape({0, -1}), nd::ShapeError, "reshape", "(0, -1)");
}
