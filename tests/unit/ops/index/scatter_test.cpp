// Gathers and scatters against plain loops, bit for bit, for each way that a back end has of moving
// elements and of keeping values in order.
#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include "support/vectors.hpp"

using test::generate;
using test::Index;
using test::upload;

namespace {

// Their sums round, so they show the order of the additions.
template <class T>
std::vector<T> uneven_values(test::Random& random, Index count) {
  return generate<T>(count, [&](Index) { return static_cast<double>(random.between(0, 699)) / 7; });
}

}  // namespace

TEMPLATE_TEST_CASE("take copies rows of any width, from any address", "", std::uint8_t, float) {
  test::Random random(321);
  for (const Index width : {1, 2, 3, 4, 8, 48, 1100}) {
    for (const Index skipped : {0, 1, 4}) {
      CAPTURE(width, skipped);
      const auto elements = uneven_values<TestType>(random, 9 * (skipped + width));
      const auto indices = generate<Index>(70, [&](Index) { return random.between(-9, 8); });
      const auto x =
          upload(elements, {9, skipped + width}).slice(nd::all, nd::range(skipped, nd::none));
      CHECK_BITS(nd::take(x, upload(indices), 0), generate<TestType>(70 * width, [&](Index at) {
                   const Index row = (indices.data()[at / width] + 9) % 9;
                   return elements.data()[row * (skipped + width) + skipped + at % width];
                 }));
    }
  }
}

TEMPLATE_TEST_CASE("put keeps the last value, and index_add adds in order", "", float, double,
                   nd::bfloat16, std::int32_t) {
  using T = TestType;
  using Sum = std::conditional_t<sizeof(T) == 2, float, T>;
  test::Random random(322);
  // As targets, indices and columns. There are runs of about the longest that one thread adds,
  // runs of several rounds, and targets so many that they are hashed.
  const std::array<Index, 3> cases[] = {{1, 1, 1},      {40, 100, 1}, {40, 100, 7},  {3, 770, 1},
                                        {1, 256, 2},    {1, 257, 2},  {2, 4500, 1},  {3, 900, 19},
                                        {9, 30, 130},   {9, 90, 33},  {200, 30, 33}, {5000, 300, 3},
                                        {600'000, 8, 1}};
  for (const auto& sizes : cases) {
    const Index targets = sizes[0];
    const Index count = sizes[1];
    const Index columns = sizes[2];
    CAPTURE(targets, count, columns);
    const auto before = uneven_values<T>(random, targets * columns);
    const auto values = uneven_values<T>(random, count * columns);
    auto indices = generate<Index>(count, [&](Index) { return random.between(0, targets - 1); });
    if (targets == 5000) {
      std::fill_n(indices.begin(), 270, 77);
    }
    indices.back() = indices.front() - targets;
    std::vector<T> written = before;
    std::vector<Sum> sums(before.begin(), before.end());
    for (Index at = 0; at < count * columns; ++at) {
      const Index target = (indices.data()[at / columns] + targets) % targets * columns;
      written.data()[target + at % columns] = values.data()[at];
      sums.data()[target + at % columns] += values.data()[at];
    }
    const std::vector<T> added(sums.begin(), sums.end());
    const auto rows = upload(values, {count, columns});

    auto x = upload(before, {targets, columns});
    nd::put(x, upload(indices), rows, 0);
    CHECK_BITS(x, written);
    x = upload(before, {targets, columns});
    nd::index_add(x, upload(indices), rows, 0);
    CHECK_BITS(x, added);
    if (columns > 1) {
      const auto across = upload(before, {targets, columns}).transpose().clone();
      nd::index_add(across, upload(indices), rows.transpose().clone(), 1);
      CHECK_BITS(across.transpose().clone(), added);
    }
  }
}

TEST_CASE("a scatter along an axis keeps its order in a view of any layout") {
  test::Random random(323);
  for (int turn = 0; turn < 40; ++turn) {
    const test::Shape shape = {random.between(1, 5), random.between(1, 9), random.between(1, 5)};
    const Index count = random.between(1, 30);
    const test::Shape selected = {shape[0], count, shape[2]};
    const Index spread = random.one_in(2) ? shape[2] : 1;
    const auto indices = generate<Index>(shape[0] * count * spread,
                                         [&](Index) { return random.between(0, shape[1] - 1); });
    const auto values = test::sample(random, selected);
    auto written = test::filled(shape, 1);
    auto added = written;
    for (Index at = 0; at < std::ssize(values.values.values); ++at) {
      const Index index = indices.data()[spread == 1 ? at / shape[2] : at];
      const Index target = (at / shape[2] / count * shape[1] + index) * shape[2] + at % shape[2];
      written.values.data()[target] = values.values.values.data()[at];
      added.values.data()[target] += values.values.values.data()[at];
    }
    const test::Layout layout = random.destination(shape);
    CAPTURE(layout, count, spread);
    const test::Destination<float> x(layout);
    const auto where = upload(indices, {shape[0], count, spread});
    x.array().fill(1);
    nd::put_along_axis(x.array(), where, values.array, 1);
    CHECK_THAT(x.values(), test::Equals(written));
    x.array().fill(1);
    nd::scatter_add(x.array(), where, values.array, 1);
    CHECK_THAT(x.values(), test::Equals(added));
  }
}

TEST_CASE("a scatter keeps its order in rows that overlap") {
  const auto buffer = upload(std::vector<float>(4, 0));
  const auto windows = test::view(buffer, {{3, 2}, {1, 1}});
  const auto indices = upload<Index>({1, 0, 2});
  const auto values = upload<float>({1, 2, 4, 8, 16, 32}, {3, 2});
  nd::index_add(windows, indices, values, 0);
  CHECK_BITS(buffer, (std::vector<float>{4, 9, 18, 32}));
  nd::put(windows, indices, values, 0);
  CHECK_BITS(buffer, (std::vector<float>{4, 8, 16, 32}));
}

TEST_CASE("a scatter reads its indices before it writes") {
  const auto x = upload(generate<Index>(3000, [](Index at) { return 2999 - at; }));
  nd::put(x, x, 0, 0);
  CHECK_BITS(x, std::vector<Index>(3000, 0));
}
