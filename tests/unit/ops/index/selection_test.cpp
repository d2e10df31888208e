// Sorting, searching, indexing and joining: hard cases and errors. tests/differential has the rest.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/arrays.hpp"

using test::array;
using test::Equals;
using test::Index;
using test::not_a_number;
using test::read;

TEST_CASE("argmax finds the first NaN, and sort puts NaNs last") {
  constexpr Index length = 70;
  auto rows = test::filled({length, length}, 1);
  auto firsts = test::filled({length}, 0);
  for (Index row = 0; row < length; ++row) {
    rows.values.data()[row * length + row] = not_a_number;
    rows.values.data()[row * length + length - 1] = -not_a_number;
    firsts.values.data()[row] = static_cast<double>(row);
  }
  const auto x = array(rows);
  CHECK_THAT(read(nd::argmax(x, 1)), Equals(firsts));
  CHECK_THAT(read(nd::argmin(x.transpose().clone(), 0)), Equals(firsts));
  CHECK_THAT(read(nd::sort(x.slice(3)).slice(nd::range(-3, nd::none))),
             Equals({3}, {1, not_a_number, not_a_number}));
  CHECK_ERROR(nd::argmax(x.slice(nd::range(0)), 0), nd::ShapeError, "argmax", "(0, 70)");
}

TEST_CASE("argmax finds the first of equal peaks at each place in a row of each length") {
  for (Index length = 1; length <= 50; ++length) {
    auto steps = test::filled({length, length}, 0);
    auto firsts = test::filled({length}, 0);
    for (Index row = 0; row < length; ++row) {
      std::fill_n(steps.values.begin() + row * length + row, length - row, 1);
      firsts.values.data()[row] = static_cast<double>(row);
    }
    CHECK_THAT(read(nd::argmax(array(steps), 1)), Equals(firsts));
  }
}

TEST_CASE("the condition of where may be a scalar") {
  const auto x = array({2}, {1, 2});
  CHECK_THAT(read(nd::where(true, x, 7)), Equals({2}, {1, 2}));
  CHECK_THAT(read(nd::where(0, x, 7)), Equals({2}, {7, 7}));
}

TEST_CASE("searches and running sums carry across chunks") {
  constexpr Index length = 140'001;
  const test::Array<float> x = nd::zeros<float>({length}, test::Place{});
  nd::put(x, array<Index>({3}, {-1, 70'000, 9}), array({3}, {5, 5, 2}), 0);
  CHECK(nd::argmax(x) == 70'000);
  CHECK_THAT(read(nd::topk(x, 4).indices), Equals({4}, {70'000, 140'000, 9, 0}));
  CHECK_THAT(read(nd::flatnonzero(x)), Equals({3}, {9, 70'000, 140'000}));
  x.fill(0.1F);
  // One running float would be out by 12.
  CHECK_THAT(read(nd::cumulative_sum(x).slice(-1)), Equals({}, {14'000.1}, {.absolute = 0.1}));
}

TEST_CASE("integer division rounds down and never traps") {
  constexpr double lowest = std::numeric_limits<std::int32_t>::min();
  const auto a = array<std::int32_t>({3}, {-9, 5, lowest});
  const auto b = array<std::int32_t>({3}, {4, 0, -1});
  CHECK_THAT(read(nd::floor_divide(a, b)), Equals({3}, {-3, 0, lowest}));
  CHECK_THAT(read(a % b), Equals({3}, {3, 0, 0}));
}

TEST_CASE("a comparison takes an integer that the elements cannot hold") {
  const auto x = array<std::uint8_t>({2}, {0, 255});
  CHECK_THAT(read((x < 300) & (x > -1)), Equals({2}, {1, 1}));
  // The lowest 16 bits of these two are 5.
  const auto bytes = test::array<std::uint8_t>({3}, {0, 5, 255});
  CHECK(nd::count_nonzero(bytes == 65'541) == 0);
  CHECK(nd::count_nonzero(bytes > -65'531) == 3);
  CHECK(nd::count_nonzero(bytes < SIZE_MAX) == 3);
}

TEST_CASE("an index out of range is an error, and nothing is written") {
  const auto x = array({2, 3}, {0, 1, 2, 3, 4, 5});
  const auto indices = array<Index>({2}, {0, 3});
  CHECK_ERROR(nd::take(x, indices, 1), nd::IndexError, "take", "index 3", "axis 1", "(2, 3)");
  CHECK_ERROR(nd::take(x, array<Index>({1}, {-3}), 0), nd::IndexError, "take", "index -3");
  CHECK_ERROR(nd::take(x.slice(nd::range(0)), indices, 0), nd::IndexError, "take", "(0, 3)");
  CHECK_ERROR(nd::put(x, indices, 9, 1), nd::IndexError, "put", "index 3");
  CHECK_ERROR(nd::put_along_axis(x, indices.unsqueeze(0), 9, 1), nd::IndexError, "put_along_axis",
              "index 3");
  CHECK_ERROR(nd::put(x, indices.slice(nd::range(1)), x, 1), nd::ShapeError, "put", "(2, 3)",
              "(2, 1)");
  CHECK_ERROR(nd::masked_put(x, array<bool>({3}, {1, 1, 1}), 9), nd::ShapeError, "masked_put",
              "(3)", "(2, 3)");
  CHECK_ERROR(nd::topk(x, 4), nd::IndexError, "topk", "k is 4", "(2, 3)");
  CHECK_THAT(read(x), Equals({2, 3}, {0, 1, 2, 3, 4, 5}));
}

TEST_CASE("a scatter reads its values before it writes") {
  const auto x = array({4}, {1, 2, 3, 4});
  nd::put(x, array<Index>({4}, {3, 2, 1, 0}), x, 0);
  CHECK_THAT(read(x), Equals({4}, {4, 3, 2, 1}));
}

TEST_CASE("a scatter of many rows keeps their order, and reads its values before it writes") {
  constexpr Index rows = 150;
  constexpr Index columns = 130;
  test::Random random(71);
  const auto values = random.values({rows, columns});
  const auto labels = random.values({rows}, {.low = 0, .high = 4, .step = 1});
  auto lasts = test::filled({5, columns}, 0);
  auto mirrored = values;
  auto backward = labels;
  for (Index row = 0; row < rows; ++row) {
    const auto source = values.values.begin() + row * columns;
    const auto label = static_cast<Index>(labels.values.data()[row]);
    std::copy_n(source, columns, lasts.values.begin() + label * columns);
    std::copy_n(source, columns, mirrored.values.end() - (row + 1) * columns);
    backward.values.data()[row] = static_cast<double>(-1 - row);
  }
  const auto x = array(values);
  const auto target = array(test::filled({5, columns}, 0));
  nd::put(target, array<Index>(labels), x, 0);
  CHECK_THAT(read(target), Equals(lasts));

  target.fill(0);
  nd::put(target, array<Index>(labels), x.unsqueeze(0), 0);
  CHECK_THAT(read(target), Equals(lasts));

  target.fill(0);
  nd::put(target.transpose(), array<Index>(labels), x.transpose(), 1);
  CHECK_THAT(read(target), Equals(lasts));

  nd::put(x, array<Index>(backward), x, 0);
  CHECK_THAT(read(x), Equals(mirrored));
}

TEST_CASE("a bad argument of a manipulation is an error") {
  const auto x = array({2, 3}, {0, 1, 2, 3, 4, 5});
  CHECK_ERROR(nd::concatenate({x, x.transpose()}), nd::ShapeError, "concatenate", "(2, 3)",
              "(3, 2)");
  CHECK_ERROR(nd::stack(std::vector<test::Array<float>>()), nd::ValueError, "stack", "empty");
  CHECK_ERROR(nd::pad(x, {{1, 1}, {1, 1}, {1, 1}}), nd::ShapeError, "pad", "3 pairs", "(2, 3)");
  CHECK_ERROR(nd::pad(x, {1, -1}), nd::ValueError, "pad", "-1");
  CHECK_ERROR(nd::tile(x, Index{1} << 62), nd::ShapeError, "tile", "too many");
  CHECK_ERROR(nd::sliding_window_view(x, 4), nd::ShapeError, "sliding_window_view", "(4)",
              "(2, 3)");
  CHECK_ERROR(nd::cumulative_sum(x), nd::ShapeError, "cumulative_sum", "needs an axis");
}

TEST_CASE("the generator starts with Philox's published test vector") {
  nd::Generator generator(0);
  const auto first = generator.uniform<float>({4}, test::Place{});
  CHECK_THAT(read(first), Equals({4}, {0x6627e8p-24, 0xe169c5p-24, 0xbc57acp-24, 0x9b00dbp-24}));
  CHECK_THAT(read(generator.uniform<float>({2}, 3, 3, test::Place{})), Equals({2}, {3, 3}));
  CHECK_ERROR(generator.uniform<float>({1}, 2, 1, test::Place{}), nd::ValueError, "uniform",
              "from 2 to 1");
}

TEST_CASE("the generator gives the same bits on every place") {
  nd::Generator here(5);
  nd::Generator on_host = here;
  const auto ours = here.normal<double>({1001}, 3, 0.1, test::Place{}).to(nd::Cpu{});
  const auto theirs = on_host.normal<double>({2002}, 3, 0.1);
  CHECK(std::equal(ours.begin(), ours.end(), theirs.begin()));
}
