// Expressions of Vec, Mat and struct elements.
#include <cstdint>
#include <limits>
#include <string>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

using Triple = nd::Vec<float, 3>;

test::Shape with_triples(test::Shape shape) {
  shape.push_back(3);
  return shape;
}

// An odd size, and an alignment that is not a word's.
struct Pixel {
  std::uint16_t red;
  std::uint16_t green;
  std::uint16_t blue;

  friend bool operator==(const Pixel&, const Pixel&) = default;
};

}  // namespace

TEST_CASE("arithmetic on vectors is that of their components") {
  test::Random random(62);
  for (int trial = 0; trial < 12; ++trial) {
    const test::Shape shape = random.shape_of_rank(trial % 4);
    const test::Tensor values = random.values(with_triples(shape));
    const auto scale = test::sample(random, random.broadcastable(shape));
    const auto v = nd::as_elements<Triple>(test::array(values));

    v += nd::full({}, Triple{1, 2, 3}, test::Place{}) * (scale.array + 1);

    test::Tensor column = scale.values;
    column.shape.push_back(1);
    CHECK_THAT(test::read(nd::as_scalars(v)),
               test::Equals(values + test::Tensor({3}, {1, 2, 3}) * (column + 1)));
  }
}

TEST_CASE("a vector divided by its length is one pass") {
  const auto v = nd::as_elements<Triple>(test::array({2, 3}, {3, 0, 4, 0, -3e25, 4e25}));
  const auto unit = v / nd::length(v);
  CHECK_THAT(test::read(nd::as_scalars(unit)),
             test::Equals({2, 3}, {0.6, 0, 0.8, 0, -0.6, 0.8}, {.relative = 3e-7}));
  CHECK_THAT(nd::explain(unit), Catch::Matchers::ContainsSubstring("passes: 1\ntemporaries: 0"));
}

TEST_CASE("a condition on numbers chooses between whole vectors") {
  const auto chosen = nd::where(test::array({2}, {1, -1}) > 0, Triple{1, 2, 3}, 7);
  CHECK_THAT(test::read(nd::as_scalars(chosen)), test::Equals({2, 3}, {1, 2, 3, 7, 7, 7}));
}

TEST_CASE("a Vec of 16-bit floats keeps the sign of a NaN in a kernel") {
  using Halves = nd::Vec<nd::float16, 2>;
  const nd::float16 nan = std::numeric_limits<nd::float16>::quiet_NaN();
  const auto v = nd::full({1}, Halves{nan, -nan}, test::Place{});
  const auto signs = [] NDFUSE_FN(const Halves& x) {
    const Halves ones{1, 1};
    return nd::Mat<bool, 5, 2>{nd::signbit(x), nd::signbit(-x), nd::signbit(nd::abs(x)),
                               nd::signbit(nd::copysign(ones, x)),
                               nd::signbit(nd::where(true, x, ones))};
  };
  CHECK_THAT(test::read(nd::as_scalars(nd::map(signs, v))),
             test::Equals({1, 5, 2}, {0, 1, 1, 0, 0, 0, 0, 1, 0, 1}));
}

TEST_CASE("a reduction of vectors is a vector") {
  const auto v = nd::as_elements<Triple>(test::array({2, 1, 3}, {1, 2, 3, 10, 20, 30}));
  CHECK(nd::sum(v) == Triple{11, 22, 33});
  CHECK_THAT(test::read(nd::as_scalars(nd::sum(v, -1))),
             test::Equals({2, 3}, {1, 2, 3, 10, 20, 30}));
}

TEST_CASE("arrays of matrices and vectors multiply element by element") {
  const auto v = nd::as_elements<Triple>(test::array({2, 3}, {1, 2, 3, 4, 5, 6}));
  const nd::Mat<float, 3, 3> turn{{0, -1, 0}, {1, 0, 0}, {0, 0, 2}};
  // The result overlaps the operand in reverse.
  v.assign(nd::matmul(turn, nd::flip(v, 0)));
  CHECK_THAT(test::read(nd::as_scalars(v)), test::Equals({2, 3}, {-5, 4, 12, -2, 1, 6}));
}

TEST_CASE("structs are filled, copied and moved between places") {
  const test::Array<Pixel> image = nd::full({2, 37}, Pixel{1, 2, 3}, test::Place{});
  image.slice(1, nd::range(0, nd::none, 2)).fill({4, 5, 6});
  const auto copy = image.transpose().clone().to(nd::Cpu{});
  CHECK(copy(36, 1) == Pixel{4, 5, 6});
  CHECK(copy(35, 1) == Pixel{1, 2, 3});
  CHECK(copy(36, 0) == Pixel{1, 2, 3});
}
