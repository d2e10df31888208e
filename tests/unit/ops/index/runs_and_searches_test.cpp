// Gathers, scatters and repeats of short runs of elements, and searches of a vector where it lies.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/vectors.hpp"

namespace runs_and_searches {

using test::generate;
using test::Index;
using test::upload;

TEST_CASE("a row of each width moves whole, and its neighbours stay") {
  const auto rows = upload<Index>({-1, 1});
  for (Index width = 1; width < 140; width += 1 + width / 34) {
    CAPTURE(width);
    const auto start = generate<std::uint8_t>(4 * width, [](Index at) { return at % 251; });
    const auto x = upload(start, {4, width});
    const auto taken = nd::take(x, rows, 0);
    CHECK_BITS(taken, generate<std::uint8_t>(2 * width, [&](Index at) {
                 return start.data()[at < width ? 3 * width + at : at];
               }));
    nd::put(x, upload<Index>({2}), taken.slice(0), 0);
    nd::put(x, rows, 9, 0);
    CHECK_BITS(x, generate<std::uint8_t>(4 * width, [&](Index at) {
                 return at / width % 2 == 1 ? 9 : start.data()[at + at / width / 2 * width];
               }));
  }
}

TEST_CASE("the channels of many pixels are reordered, and pixels are repeated") {
  constexpr Index pixels = 3001;
  const auto channel = [](Index pixel, Index which) { return (3 * pixel + which) % 251; };
  const auto x =
      upload(generate<std::uint8_t>(3 * pixels, [](Index at) { return at % 251; }), {pixels, 3});
  CHECK_BITS(nd::take(x, upload<Index>({-1, 0}), 1),
             generate<std::uint8_t>(
                 2 * pixels, [&](Index at) { return channel(at / 2, at % 2 == 0 ? 2 : 0); }));
  CHECK_BITS(nd::repeat(x, 2, 0),
             generate<std::uint8_t>(6 * pixels, [&](Index at) { return channel(at / 6, at % 3); }));
  for (Index count = 1; count <= 5; ++count) {
    CHECK_BITS(nd::repeat(x, count, 1), generate<std::uint8_t>(3 * pixels * count, [&](Index at) {
                 return at / count % 251;
               }));
  }
}

TEST_CASE("counts that are negative, or whose sum is huge or wraps around, are refused") {
  const auto x = upload(std::vector<float>{1, 2, 3});
  const std::vector<Index> refused[] = {
      {5, -1, 0}, {0, 0, Index{1} << 60}, {INT64_MAX, INT64_MAX, 3}};
  for (const auto& counts : refused) {
    CHECK_THROWS_AS(nd::repeat(x, upload(counts), 0), nd::ValueError);
  }
}

TEST_CASE("each element is repeated by its own count, however long") {
  std::vector<Index> counts;
  std::vector<std::uint8_t> expected;
  for (Index at = 0; at < 200; ++at) {
    counts.push_back(at % 9 == 0 && at < 150 ? at : at % 3);
    expected.insert(expected.end(), static_cast<std::size_t>(counts.back()),
                    static_cast<std::uint8_t>(at));
  }
  const auto x = upload(generate<std::uint8_t>(200, [](Index at) { return at; }));
  CHECK_BITS(nd::repeat(x, upload(counts), 0), expected);
  CHECK_BITS(nd::repeat(x, counts), expected);
  const auto three = upload<std::uint8_t>({7, 8, 9});
  CHECK_BITS(nd::repeat(three, {2, 0, 1}, 0), std::vector<std::uint8_t>({7, 7, 9}));
  CHECK_BITS(nd::repeat(three, {2}, 0), std::vector<std::uint8_t>({7, 7, 8, 8, 9, 9}));
  CHECK_THROWS_AS(nd::repeat(three, {2, 1}), nd::ShapeError);
}

TEST_CASE("a bad index is found in a broadcast view of the indices") {
  const auto x = upload<float>({1, 2, 3});
  const auto indices = upload<Index>({0, 3}, {2, 1}).broadcast_to({2, 5});
  CHECK_ERROR(nd::take(x, indices, 0), nd::IndexError, "take", "3");
}

TEST_CASE("searchsorted reads a vector of any stride, for any number of values") {
  test::Random random(341);
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto before = [](float a, float b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
  const auto draw = [&](Index) {
    return random.one_in(20) ? nan : static_cast<float>(random.between(-40, 40));
  };
  for (const Index length : {0, 1, 2, 33, 1000}) {
    auto elements = generate<float>(length, draw);
    std::ranges::sort(elements, before);
    // The view goes backward through every other element.
    const auto sorted = nd::flip(upload(generate<float>(2 * length, [&](Index at) {
                                   return elements.data()[length - 1 - at / 2];
                                 })).slice(nd::range(0, 2 * length, 2)));
    for (const Index count : {1, 17, 600}) {
      CAPTURE(length, count);
      const auto values = generate<float>(count, draw);
      CHECK_BITS(nd::searchsorted(sorted, upload(values)), generate<Index>(count, [&](Index at) {
                   return std::ranges::lower_bound(elements, values.data()[at], before) -
                          elements.begin();
                 }));
      CHECK_BITS(nd::searchsorted(sorted, upload(values), {.right = true}),
                 generate<Index>(count, [&](Index at) {
                   return std::ranges::upper_bound(elements, values.data()[at], before) -
                          elements.begin();
                 }));
    }
  }
}

}  // namespace runs_and_searches
