// Reading and writing through views, with and without overlap.
#include <algorithm>
#include <cstdint>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using test::array;
using test::Equals;
using test::read;
using test::sample;

test::Array<float> grid() { return array({2, 3}, {0, 1, 2, 3, 4, 5}); }

// Mostly the near misses of the one safe overlap, which is the very same elements.
test::Layout overlapping(test::Random& random, test::Layout layout) {
  switch (random.between(0, 3)) {
    case 0:
      return layout;
    case 1:
      layout.offset += random.between(1, 3);
      return layout;
    case 2:
      if (!layout.shape.empty()) {
        layout.shape.front() = std::min<test::Index>(layout.shape.front(), 1);
      }
      return layout;
    default:
      return random.source(random.broadcastable(layout.shape));
  }
}

}  // namespace

TEMPLATE_TEST_CASE("assign copies between any two layouts", "", std::uint8_t, std::int16_t, float,
                   double) {
  test::Random random(40 + sizeof(TestType));
  for (int round = 0; round < 250; ++round) {
    const test::Shape shape = random.shape();
    const auto source = sample<TestType>(random, random.broadcastable(shape), {1, 100, 1});
    const test::Layout layout = random.destination(shape);
    CAPTURE(source.layout, layout);
    const test::Destination<TestType> destination(layout);
    destination.array().assign(source.array);
    REQUIRE_THAT(destination.values(), Equals(reference::broadcast_to(source.values, shape)));
  }
}

TEMPLATE_TEST_CASE("a transpose of many tiles is copied whole", "", std::uint8_t, std::int16_t,
                   float, double) {
  test::Random random(50);
  for (const test::Shape& shape : {test::Shape{257, 131}, {64, 128}, {3, 5001}, {5001, 3}}) {
    const auto values = random.values(shape, {1, 250, 1});
    const auto copy = array<TestType>(values).transpose().clone();
    CHECK(copy.is_contiguous());
    CHECK_THAT(read(copy), Equals(test::gather(values, {{shape[1], shape[0]}, {1, shape[1]}})));
  }
}

TEST_CASE("any overlap behaves as if the right side were copied first") {
  test::Random random(51);
  for (int round = 0; round < 400; ++round) {
    const test::Layout to = random.destination(random.shape());
    const test::Layout from = overlapping(random, to);
    const auto before = random.values({std::max(test::reach(to), test::reach(from))});
    const auto buffer = array(before);
    const bool adds = random.one_in(2);
    CAPTURE(to, from, adds);
    auto expected = reference::broadcast_to(test::gather(before, from), to.shape);
    if (adds) {
      test::view(buffer, to) += test::view(buffer, from);
      expected = expected + test::gather(before, to);
    } else {
      test::view(buffer, to).assign(test::view(buffer, from));
    }
    REQUIRE_THAT(read(buffer), Equals(test::scatter(before, to, expected)));
  }
}

TEST_CASE("a matrix is added to its own transpose") {
  auto a = array({2, 2}, {1, 2, 3, 4});
  a += a.transpose();
  CHECK_THAT(read(a), Equals({2, 2}, {2, 5, 5, 8}));
}

TEST_CASE("fill writes a view of any layout and nothing else") {
  test::Random random(52);
  for (int round = 0; round < 100; ++round) {
    const test::Layout layout = random.destination(random.shape());
    CAPTURE(layout);
    const test::Destination<float> destination(layout);
    destination.array().fill(round);
    REQUIRE_THAT(destination.values(), Equals(test::filled(layout.shape, round)));
  }
}

TEST_CASE("compound assignment writes the shared elements") {
  auto a = grid();
  const auto same = a;
  a *= 4;
  a -= array({3}, {0, 2, 4});
  a.slice(1) /= 2;
  CHECK_THAT(read(same), Equals({2, 3}, {0, 2, 4, 6, 7, 8}));
}

TEST_CASE("assign converts within a kind and upward") {
  const auto a = grid();
  a.slice(0).assign(array<double>({3}, {0.1, 1e300, -2}));
  a.slice(1).assign(array<std::int16_t>({1, 1, 3}, {-7, 8, 9}));
  CHECK_THAT(read(a), Equals({2, 3}, {0.1F, test::infinity, -2, -7, 8, 9}));
}

TEST_CASE("views show the elements of their place") {
  const auto a = grid();
  CHECK(a.slice(-1, 1).item() == 4);
  CHECK_THAT(read(a.slice(nd::ellipsis, nd::range(nd::none, nd::none, -2))),
             Equals({2, 2}, {2, 0, 5, 3}));
  CHECK_THAT(read(a.unsqueeze(0).permute({2, 0, 1})), Equals({3, 1, 2}, {0, 3, 1, 4, 2, 5}));
  CHECK_THAT(read(a.slice(nd::all, nd::range(1)).broadcast_to({2, 2})),
             Equals({2, 2}, {0, 0, 3, 3}));
  CHECK_THAT(read(a.slice(nd::all, nd::range(2)).reshape({4})), Equals({4}, {0, 1, 3, 4}));
}

TEST_CASE("slices of a temporary follow Python and keep it alive") {
  const auto slice = [](auto range) { return read(grid().reshape({6}).slice(range)); };
  CHECK_THAT(slice(nd::range(4, 1)), Equals(test::filled({0}, 0)));
  CHECK_THAT(slice(nd::range(4, nd::none, -2)), Equals({3}, {4, 2, 0}));
  CHECK_ERROR(slice(nd::range(0, 6, 0)), nd::IndexError, "slice", "step", "0");
}

TEST_CASE("a clone has elements of its own, and a move to the same place has not") {
  const auto a = grid();
  const auto copy = a.clone();
  const auto moved = a.to(test::Place{});
  a.fill(9);
  CHECK_THAT(read(copy), Equals({2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK_THAT(read(moved), Equals(test::filled({2, 3}, 9)));
}

TEST_CASE("a refused assignment changes nothing") {
  auto a = grid();
  const auto four = array(test::filled({4}, 9));
  const auto repeats = test::view(a, {{2, 3}, {0, 1}});
  CHECK_ERROR(a.assign(four), nd::ShapeError, "assign", "(4)", "(2, 3)");
  CHECK_ERROR(a += four, nd::ShapeError, "add", "(4)", "(2, 3)");
  CHECK_ERROR(a.slice(0) += a, nd::ShapeError, "add", "(2, 3)", "(3)");
  CHECK_ERROR(repeats.fill(9), nd::ShapeError, "fill", "broadcast", "(2, 3)", "(0, 1)");
  CHECK_THAT(read(a), Equals({2, 3}, {0, 1, 2, 3, 4, 5}));

  const auto bytes = array<std::uint8_t>({2}, {1, 2});
  CHECK_ERROR(bytes.fill(300), nd::TypeError, "fill", "300", "uint8");
  CHECK_THAT(read(bytes), Equals({2}, {1, 2}));
}
