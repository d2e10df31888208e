#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "support/arrays.hpp"

namespace {

using test::Equals;
using test::Index;
using test::read;
using Bound = std::optional<Index>;

// Each element is its own position.
nd::NDArray<float> counting(const test::Shape& shape) {
  const auto positions = test::positions(test::row_major(shape));
  return test::array(shape, {positions.begin(), positions.end()});
}

// The language reference's definition of s[start:stop:step], followed one index at a time.
test::Tensor python_slice(Index length, Bound start, Bound stop, Index step) {
  const auto resolve = [&](Bound bound, Index forward, Index backward) {
    if (!bound) {
      return step > 0 ? forward : backward;
    }
    const Index position = *bound < 0 ? *bound + length : *bound;
    return step > 0 ? std::clamp<Index>(position, 0, length)
                    : std::clamp<Index>(position, -1, length - 1);
  };
  const Index end = resolve(stop, length, -1);
  std::vector<double> indices;
  for (Index at = resolve(start, 0, length - 1); step > 0 ? at < end : at > end; at += step) {
    indices.push_back(static_cast<double>(at));
  }
  return {{std::ssize(indices)}, indices};
}

auto range(Bound start, Bound stop, Index step) {
  const auto from = [&](auto first) {
    return stop ? nd::range(first, *stop, step) : nd::range(first, nd::none, step);
  };
  return start ? from(*start) : from(nd::none);
}

}  // namespace

TEST_CASE("every short range selects what Python's does") {
  std::vector<Bound> bounds{std::nullopt};
  for (Index bound = -7; bound <= 7; ++bound) {
    bounds.emplace_back(bound);
  }
  for (const Index length : {0, 1, 2, 5}) {
    const auto x = counting({length});
    for (const Bound start : bounds) {
      for (const Bound stop : bounds) {
        for (const Index step : {-7, -3, -2, -1, 1, 2, 3, 7}) {
          CAPTURE(length, start.value_or(99), stop.value_or(99), step);
          REQUIRE_THAT(read(x.slice(range(start, stop, step))),
                       Equals(python_slice(length, start, stop, step)));
        }
      }
    }
  }
}

TEST_CASE("the extreme bounds and steps do not overflow") {
  const auto x = counting({3});
  CHECK_THAT(read(x.slice(nd::range(INT64_MIN, INT64_MAX))), Equals({3}, {0, 1, 2}));
  CHECK_THAT(read(x.slice(nd::range(1, std::uint64_t{INT64_MAX}))), Equals({2}, {1, 2}));
  CHECK_THAT(read(x.slice(nd::range(1, nd::none, INT64_MAX))), Equals({1}, {1}));
  CHECK_THAT(read(x.slice(nd::range(nd::none, nd::none, INT64_MIN))), Equals({1}, {2}));
}

TEST_CASE("indices, ranges, new axes and an ellipsis combine as in NumPy") {
  const auto x = counting({2, 3, 4});
  CHECK_THAT(read(x.slice(1, -1)), Equals({4}, {20, 21, 22, 23}));
  CHECK_THAT(read(x.slice(nd::ellipsis, 2)), Equals({2, 3}, {2, 6, 10, 14, 18, 22}));
  CHECK_THAT(read(x.slice(1, nd::ellipsis, 2, 3)), Equals(23));
  CHECK_THAT(read(x.slice(1, nd::all, nd::range(0, nd::none, 2), nd::newaxis, nd::ellipsis)),
             Equals({3, 2, 1}, {12, 14, 16, 18, 20, 22}));
  CHECK(x.slice(nd::newaxis, nd::ellipsis, nd::newaxis).shape() == nd::Dim{1, 2, 3, 4, 1});
  CHECK(x.slice().shape() == x.shape());
}

TEST_CASE("a slice of a slice composes their steps") {
  const auto backwards = counting({10}).slice(nd::range(8, nd::none, -2));
  CHECK_THAT(read(backwards.slice(nd::range(nd::none, nd::none, -2))), Equals({3}, {0, 4, 8}));
}

TEST_CASE("a bad slice is an error that gives the values") {
  const auto x = counting({2, 3});
  CHECK_ERROR(x.slice(2), nd::IndexError, "slice", "index 2", "axis 0", "(2, 3)");
  CHECK_ERROR(x.slice(0, -4), nd::IndexError, "slice", "index -4", "axis 1", "(2, 3)");
  CHECK_ERROR(x.slice(SIZE_MAX), nd::IndexError, "slice", "axis 0", "(2, 3)");
  CHECK_ERROR(x.slice(0, 0, 0), nd::IndexError, "slice", "3 indices", "(2, 3)");
  CHECK_ERROR(x.slice(nd::ellipsis, nd::ellipsis), nd::IndexError, "slice", "2 ellipses");
  CHECK_ERROR(counting(test::Shape(12, 1)).slice(nd::newaxis), nd::ShapeError, "slice", "13");
}
