// The statements of whole programs: columns of one matrix, outer products, and operands that
// overlap their destination. The sizes lie on both sides of the limits of strips and tiles.
#include <cstdint>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace sliced_updates {

using test::Equals;
using test::Index;
using test::Layout;
using test::read;
using test::Tensor;
using Floats = nd::NDArray<float>;

// Checks `to = to * 2 + first * second` on views of one buffer. All three have the same shape.
void check_update(const Tensor& before, const Layout& to, const Layout& first,
                  const Layout& second) {
  CAPTURE(to, first, second);
  const Floats buffer = test::array(before);
  const Floats destination = test::view(buffer, to);
  destination.assign(destination * 2 + test::view(buffer, first) * test::view(buffer, second));
  const Tensor expected =
      test::gather(before, to) * 2 + test::gather(before, first) * test::gather(before, second);
  CHECK_THAT(read(buffer), Equals(test::scatter(before, to, expected)));
}

TEST_CASE("columns of one matrix, which may repeat or be shifted") {
  test::Random random(41);
  for (const Index rows : {1, 5, 128, 144, 145, 160, 161, 192, 193, 320, 321, 700, 7000}) {
    const Tensor before = random.values({3 * rows + 3});
    const auto column = [&](Index offset) { return Layout{{rows}, {3}, offset}; };
    check_update(before, column(0), column(1), column(2));
    check_update(before, column(1), column(2), column(2));
    check_update(before, column(3), column(0), column(1));
    check_update(before, column(0), {{rows}, {-3}, 3 * rows}, column(0));
    check_update(before, column(2), {{rows}, {1}, 0}, column(1));
    check_update(before, {{rows}, {1}, 1}, {{rows}, {-1}, rows}, {{rows}, {2}, rows});

    for (const Index offset : {1, 3}) {
      const Floats buffer = test::array(before);
      test::view(buffer, column(offset)).assign(test::view(buffer, column(0)));
      CHECK_THAT(read(buffer),
                 Equals(test::scatter(before, column(offset), test::gather(before, column(0)))));
    }
  }
}

TEST_CASE("a long run in place, at each distance from a cache line") {
  const Tensor before = test::Random(42).values({2200});
  for (Index offset = 0; offset < 17; ++offset) {
    const Layout run{{1050}, {1}, offset};
    check_update(before, run, run, {{1050}, {1}, 1100});
  }
}

TEST_CASE("an outer product of a column and a row of its own destination") {
  test::Random random(43);
  for (const test::Shape& shape : {test::Shape{3, 5}, {20, 17}, {90, 70}, {400, 33}}) {
    const Index rows = shape[0];
    const Index pitch = shape[1] + 1;
    const Tensor before = random.values({(rows + 1) * pitch});
    const Layout trailing{shape, {pitch, 1}, pitch + 1};
    // The row and the column lie beside the block, and then within it.
    for (const Index line : {0, 2}) {
      const Layout column{{rows, 1}, {pitch, 1}, pitch + line};
      const Layout row{{shape[1]}, {1}, line * pitch + 1};
      CAPTURE(shape, line);
      const Floats buffer = test::array(before);
      test::view(buffer, trailing) -= test::view(buffer, column) * test::view(buffer, row);
      const Tensor expected =
          test::gather(before, trailing) - test::gather(before, column) * test::gather(before, row);
      CHECK_THAT(read(buffer), Equals(test::scatter(before, trailing, expected)));
    }
    check_update(before, trailing, {shape, {pitch, 1}, 0}, {shape, {0, 1}, pitch});
    check_update(before, trailing, {shape, {pitch, 0}, 1}, {shape, {0, 0}, pitch + 2});
  }
}

TEST_CASE("an update leaves its operand usable, even one that is computed first") {
  const Floats x = {{1, 2}, {3, 4}};
  const Floats y = {{1, 2}, {10, 20}};
  const auto sums = nd::sum(y, 1, nd::keepdims).transpose();
  x += sums;
  x *= sums;
  CHECK_THAT(read(x), Equals({2, 2}, {12, 960, 18, 1020}));
  CHECK_THAT(read(sums), Equals({1, 2}, {3, 30}));
  CHECK_THROWS_AS(x.slice(0) += y, nd::ShapeError);
  y -= 1;
  CHECK_THROWS_AS(x += sums, nd::Error);
}

TEST_CASE("a reversed run of each size of element") {
  test::Random random(44);
  for (const Index length : {15, 63, 64, 65, 200, 1000}) {
    const Tensor values = random.values({length}, {.low = 0, .high = 100, .step = 1});
    const Layout reversed{{length}, {-1}, length - 1};
    CHECK_THAT(read(test::sample<std::uint8_t>(values, reversed).array.clone()), Equals(values));
    CHECK_THAT(read(test::sample<nd::float16>(values, reversed).array.clone()), Equals(values));
    CHECK_THAT(read(test::sample<float>(values, reversed).array.clone()), Equals(values));
    CHECK_THAT(read(test::sample<double>(values, reversed).array.clone()), Equals(values));
  }
}

TEST_CASE("a function in place computes each element of a row's last block once") {
  test::Random random(45);
  for (Index length = 1; length < 140; length += 3) {
    const Tensor values = random.values({length}, {.low = 0, .high = 100, .step = 1});
    const auto x = test::array<std::uint8_t>(values);
    x.assign(nd::map([](std::uint8_t byte) { return static_cast<std::uint8_t>(byte + 1); }, x));
    CHECK_THAT(read(x), Equals(values + 1));
  }
}

TEST_CASE("a costly part that a formula repeats, or only seems to") {
  test::Random random(47);
  for (const Index rows : {2, 100}) {
    const Floats x = test::array(random.values({rows, 70}));
    const Floats y = test::array(random.values({rows, 70}));
    // Each operator rounds once, so a stored part gives the same bits.
    const auto shares = [](const auto& part, const auto& whole) {
      return read(part / nd::sum(whole, 1, nd::keepdims));
    };
    CHECK_THAT(shares(nd::exp(x), nd::exp(x)),
               Equals(shares(nd::eval(nd::exp(x)), nd::eval(nd::exp(x)))));
    CHECK_THAT(shares(nd::exp(x), nd::exp(y)),
               Equals(shares(nd::eval(nd::exp(x)), nd::eval(nd::exp(y)))));

    const auto wave = [](const Floats& phase) { return nd::exp(nd::sin(phase) * nd::cos(phase)); };
    const Floats first = wave(x);
    const Floats second = wave(y);
    x.assign((wave(x) - wave(y)) * wave(x));
    CHECK_THAT(read(x), Equals(read((first - second) * first)));
  }
}

TEST_CASE("few rows times a matrix have the bits that they have among many") {
  test::Random random(46);
  for (const Index depth : {17, 18, 33, 800}) {
    const Tensor left = random.values({30, depth}, {.step = 0.001});
    const Floats a = test::array(left);
    const Floats b = test::array(random.values({depth, 150}, {.step = 0.001}));
    const Floats all_rows = nd::matmul(a, b);
    for (const Index rows : {6, 7, 18}) {
      CAPTURE(depth, rows);
      CHECK_THAT(read(nd::matmul(a.slice(nd::range(rows)), b)),
                 Equals(read(all_rows.slice(nd::range(rows)))));
    }
  }
}

TEST_CASE("a few elements taken from a vector") {
  const Floats buffer = {0, 10, 20, 30, 40, 50};
  const Floats x = buffer.slice(nd::range(nd::none, nd::none, -2));
  const nd::NDArray<std::int8_t> indices = {2, 9, -3, 9, 1};
  const auto chosen = indices.slice(nd::range(0, nd::none, 2));
  CHECK_THAT(read(nd::take(x, chosen)), Equals({3}, {10, 50, 30}));
  CHECK_THAT(read(nd::take(x, chosen, -1)), Equals({3}, {10, 50, 30}));
  CHECK(nd::take(x, indices.slice(nd::range(0))).shape() == nd::make_dim(0));
  CHECK_THROWS_AS(nd::take(x, indices), nd::IndexError);
  CHECK_THROWS_AS(nd::take(x, chosen, 1), nd::IndexError);
  CHECK_THROWS_AS(nd::take(x, chosen).fill(0), nd::Error);
}

}  // namespace sliced_updates
