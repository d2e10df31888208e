// Each way of walking over elements, at its boundaries and for elements of each size.
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "row_functions.hpp"

namespace {

namespace reference = test::reference;
using Catch::Matchers::ContainsSubstring;
using test::Equals;
using test::Index;
using test::read;
using test::Shape;
using test::Tensor;

// Even a bfloat16 holds these, and their sums, exactly.
constexpr test::Grid coarse{.low = -4, .high = 4, .step = 0.25};

template <class T = float>
test::Sample<T> dense_sample(test::Random& random, const Shape& shape, Index offset = 0) {
  test::Layout layout = test::row_major(shape);
  layout.offset = offset;
  return test::sample<T>(random.values(shape, coarse), layout);
}

// One rounding to T, after a few in the type that it is computed in.
template <class T>
test::Tolerance rounding_to() {
  const double error =
      static_cast<double>(std::numeric_limits<T>::epsilon()) + (sizeof(T) == 8 ? 1e-12 : 1e-5);
  return {.relative = error, .absolute = error};
}

// The position of the first least element of each row of a matrix.
Tensor first_minima(const Tensor& matrix) {
  const auto length = static_cast<std::size_t>(matrix.shape[1]);
  Tensor positions = test::filled({matrix.shape[0]}, 0);
  for (std::size_t row = 0; row < positions.values.size(); ++row) {
    const double* const values = &matrix.values[row * length];
    std::size_t best = 0;
    for (std::size_t column = 1; column < length; ++column) {
      best = values[column] < values[best] ? column : best;
    }
    positions.values[row] = static_cast<double>(best);
  }
  return positions;
}

}  // namespace

TEMPLATE_TEST_CASE("a map is right in whole, ragged and misaligned packs", "", nd::bfloat16,
                   double) {
  test::Random random(61);
  for (const Index size : {1, 7, 8, 9, 511, 512, 513, 2047, 2048, 2049, 4103}) {
    for (int shifted = 0; shifted < 3; ++shifted) {
      const auto a = dense_sample<TestType>(random, {size}, Index{shifted == 1});
      const auto b = dense_sample<TestType>(random, {size});
      const test::Destination<TestType> out({{size}, {1}, Index{shifted == 2}});
      out.array().assign(a.array + b.array);
      CAPTURE(size, shifted);
      REQUIRE_THAT(out.values(), Equals(a.values + b.values));
    }
  }
}

TEMPLATE_TEST_CASE("a broadcast is right in narrow rows and over many loops", "", nd::bfloat16,
                   double) {
  const std::pair<Shape, Shape> shapes[] = {{{700, 3}, {3}},
                                            {{700, 3}, {700, 1}},
                                            {{300, 8}, {8}},
                                            {{9, 191}, {191}},
                                            {{9, 193}, {193}},
                                            {{5, 6, 49}, {6, 1}},
                                            {{5, 6, 64}, {6, 1}},
                                            {{3, 4, 5, 6, 8}, {3, 1, 5, 1, 8}},
                                            {{2, 3, 2, 3, 2, 3, 2}, {2, 1, 2, 1, 2, 1, 2}}};
  test::Random random(62);
  for (const auto& [whole, part] : shapes) {
    for (const Index offset : {0, 1}) {
      const auto a = dense_sample<TestType>(random, whole);
      const auto b = dense_sample<TestType>(random, part, offset);
      CAPTURE(whole, part, offset);
      REQUIRE_THAT(read(a.array + b.array), Equals(a.values + b.values));
    }
  }
}

TEMPLATE_TEST_CASE("tiles of every shape are turned right", "", nd::bfloat16, double) {
  test::Random random(63);
  for (const Index rows : {16, 17, 33, 64, 65, 300}) {
    for (const Index columns : {16, 31, 64, 257}) {
      const Shape shape{2, rows, columns};
      const test::Layout turned{shape, {rows * columns, 1, rows}};
      const auto a = test::sample<TestType>(random.values(shape, coarse), turned);
      const auto b = dense_sample<TestType>(random, shape);
      CAPTURE(rows, columns);
      REQUIRE_THAT(nd::explain(a.array + b.array), ContainsSubstring("tiles"));
      REQUIRE_THAT(read(a.array + b.array), Equals(a.values + b.values));
    }
  }
}

TEST_CASE("positions in a transposed array are right in tiles") {
  test::Random random(70);
  const Shape shape{2, 40, 70};
  const auto x = test::sample(random.values(shape), {shape, {2800, 1, 40}});
  const auto second = test::array<std::int64_t>(test::filled({1, 40, 70}, 1));
  const Tensor expected({1, 40, 70}, {x.values.values.begin() + 2800, x.values.values.end()});
  CHECK_THAT(read(nd::take_along_axis(x.array, second, 0)), Equals(expected));
}

TEST_CASE("a map of more arrays than the registers hold is right") {
  test::Random random(64);
  const auto three = [](const auto& x) { return x + x + x; };
  for (const test::Layout& layout :
       {test::row_major({40, 52}), test::row_major({1, 2051}), test::Layout{{40, 52}, {1, 40}}}) {
    const auto x = test::sample<double>(random.values(layout.shape), layout);
    const auto y = dense_sample<double>(random, layout.shape);
    CAPTURE(layout);
    CHECK_THAT(read(three(three(x.array + y.array))), Equals((x.values + y.values) * 9));
  }
}

TEMPLATE_TEST_CASE("rows of narrow and wide elements are right in every tier", "", nd::float16,
                   double) {
  test::Random random(65);
  for (const Index columns : {3, 8, 24, 65, 520, 4099, 8192, 8200, 16392, 20001}) {
    const auto x = dense_sample<TestType>(random, {columns < 1000 ? 35 : 2, columns});
    CAPTURE(columns);
    REQUIRE_THAT(read(nd::layer_norm(x.array)),
                 Equals(reference::layer_norm(x.values, {1}), rounding_to<TestType>()));
  }
}

TEST_CASE("rows across memory are right in every tier") {
  test::Random random(66);
  for (const Index length : {3, 8, 9, 32, 33, 512, 513, 2048, 2049}) {
    for (const Index neighbours : {2, 3, 35}) {
      const auto x = dense_sample(random, {2, length, neighbours});
      CAPTURE(length, neighbours);
      REQUIRE_THAT(read(nd::normalize(x.array)),
                   Equals(reference::normalize(x.values, 1), {.relative = 2e-6}));
      REQUIRE_THAT(read(nd::sum(x.array, test::Axes{1}, nd::keepdims)),
                   Equals(reference::sum(x.values, {1})));
    }
  }
}

TEST_CASE("a reduction is right over any number of loops and of chunks") {
  const test::Rows cases[] = {{{3, 2, 3, 2, 3, 2, 5}, {0, 2, 4, 6}},
                              {{3, 2, 3, 2, 3, 2, 3, 2}, {0, 2, 4, 6}},
                              {{70, 2, 3, 2, 3, 2, 3, 2, 8}, {0, 2, 4, 6, 8}},
                              {{900, 2, 3, 2, 3, 2, 2}, {0, 2, 4, 6}},
                              {{200, 3, 49}, {0, 2}},
                              {{200, 3, 52}, {0, 2}},
                              {{70000, 33}, {0}}};
  test::Random random(67);
  for (const auto& [shape, axes] : cases) {
    const auto x = dense_sample(random, shape);
    CAPTURE(shape, axes);
    REQUIRE_THAT(read(nd::sum(x.array, axes, nd::keepdims)),
                 Equals(reference::sum(x.values, axes)));
    REQUIRE_THAT(read(nd::var(x.array, axes, nd::keepdims)),
                 Equals(reference::var(x.values, axes), {.relative = 2e-6}));
  }
}

TEST_CASE("a reduction inside a reduction is right, and stores no array of its results") {
  struct Case {
    Index points;
    Index centres;
    Index depth;
    Index offset;
  };
  test::Random random(68);
  for (const auto& [points, centres, depth, offset] :
       {Case{2100, 64, 8, 0}, Case{2100, 63, 4, 1}, Case{440, 301, 3, 0}, Case{44000, 3, 2, 0}}) {
    const auto p = dense_sample(random, {points, 1, depth}, offset);
    const auto c = dense_sample(random, {centres, depth});
    const Tensor gaps = p.values - c.values;
    const Tensor distances = reference::without_axes(reference::sum(gaps * gaps, {2}), {2});
    const auto nearest = nd::argmin(nd::sum(nd::square(p.array - c.array), -1), 1);
    CAPTURE(points, centres, depth);
    CHECK_THAT(nd::explain(nearest),
               ContainsSubstring("passes: 1\n") && ContainsSubstring("arrays read: 2"));
    CHECK_THAT(read(nearest), Equals(first_minima(distances)));
  }
}

TEST_CASE("a reduction inside a reduction may overwrite its own operand") {
  test::Random random(71);
  const auto x = dense_sample(random, {64, 64, 1});
  const auto m = dense_sample(random, {64, 1, 1, 2});
  const Tensor sums = reference::without_axes(reference::sum(m.values * x.values, {3}), {3});
  x.array.assign(nd::sum(nd::sum(m.array * x.array, -1), -1, nd::keepdims));
  CHECK_THAT(read(x.array), Equals(reference::sum(sums, {2})));
}

TEST_CASE("a reduction of row functions is right in every tier") {
  test::Random random(69);
  for (const Index columns : {3, 384, 1001, 20000, 140000}) {
    const auto a = dense_sample(random, {2, columns});
    const auto b = dense_sample(random, {1, columns});
    const Tensor products = reference::normalize(a.values, 1) * reference::normalize(b.values, 1);
    CAPTURE(columns);
    CHECK_THAT(
        read(nd::cosine_similarity(a.array, b.array)),
        Equals(reference::without_axes(reference::sum(products, {1}), {1}), {.absolute = 1e-6}));
  }
}

// Contracting the product into `x * scale - peak` would leave its rounding error, of about 1e21.
TEST_CASE("a row that is masked throughout has an even softmax") {
  for (const Index columns : {7, 196, 197, 50257, 140001}) {
    const auto scores = test::array(test::filled({1, columns}, -1e30));
    CAPTURE(columns);
    CHECK_THAT(
        read(nd::softmax(scores * 0.1118034F)),
        Equals(test::filled({1, columns}, 1.0 / static_cast<double>(columns)), {.relative = 1e-6}));
  }
}

TEST_CASE("infinities and NaN in one chunk of a long row reach all of its softmax") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const Index columns : {20000, 140000}) {
    const auto softmax_with = [&](double others, double last) {
      Tensor scores = test::filled({1, columns}, others);
      scores.values.back() = last;
      return read(nd::softmax(test::array(scores) * 1.0F));
    };
    const Equals is_undefined(test::filled({1, columns}, test::not_a_number));
    Tensor certain = test::filled({1, columns}, 0);
    certain.values.back() = 1;
    CAPTURE(columns);
    CHECK_THAT(softmax_with(-infinity, -200), Equals(certain));
    CHECK_THAT(softmax_with(-infinity, -infinity), is_undefined);
    CHECK_THAT(softmax_with(1, infinity), is_undefined);
    CHECK_THAT(softmax_with(1, test::not_a_number), is_undefined);
  }
}
