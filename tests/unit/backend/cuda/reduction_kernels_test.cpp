// The reductions that have kernels of their own: packs across memory, and three sums in one fold.
#include <cstdint>
#include <limits>
#include <string>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using test::Equals;
using test::Index;
using test::read;
using test::Shape;
using test::Tensor;

template <class Formula>
bool takes_packs_across(const Formula& formula) {
  return nd::explain(formula).find("packs in registers, across") != std::string::npos;
}

Tensor cosines_of(const Tensor& a, const Tensor& b) {
  const Tensor products = reference::normalize(a, 1, 2, 0) * reference::normalize(b, 1, 2, 0);
  return reference::without_axes(reference::sum(products, {1}), {1});
}

}  // namespace

TEST_CASE("packs across memory are right at the edges of their chunks and blocks") {
  struct Case {
    test::Layout layout;
    int axis;
    bool has_packs;
  };
  const Case cases[] = {
      {test::row_major({256, 4096}), 0, true},   // The fewest elements, in one whole chunk.
      {test::row_major({255, 4096}), 0, false},  // Too few elements.
      {test::row_major({257, 4100}), 0, true},   // Two chunks, and a block with one pack.
      {test::row_major({257, 4098}), 0, false},  // Half a pack is left over.
      {test::row_major({262147, 4}), 0, true},   // One pack, which a whole block shares.
      {test::row_major({43691, 24}), 0, true},   // Groups that span parts of several warps.
      {test::row_major({3, 349528}), 0, true},   // A thread has the whole of its rows.
      {{{2, 3, 3, 33, 1768}, {600000, 180000, 59000, 1772, 1}}, 3, true},  // Many outer loops.
  };
  test::Random random(81);
  for (const auto& [layout, axis, has_packs] : cases) {
    const auto x = test::sample(random.values(layout.shape, {-4, 4, 0.25}), layout);
    const auto sums = nd::sum(x.array, test::Axes{axis}, nd::keepdims);
    CAPTURE(layout);
    CHECK(takes_packs_across(sums) == has_packs);
    CHECK_THAT(read(sums), Equals(reference::sum(x.values, {axis})));
  }
}

TEST_CASE("packs across memory take broadcast operands, and misaligned ones to the same bits") {
  test::Random random(82);
  const Shape shape{300, 3504};
  const Tensor values = random.values(shape, {0.1, 4, 0.1});
  for (const Shape& other : {Shape{300, 1}, Shape{3504}}) {
    const auto factor = test::sample(random.values(other, {1, 4, 1}), test::row_major(other));
    const auto mean_from = [&](Index offset) {
      const auto x = test::sample(values, {shape, {3504, 1}, offset});
      const auto means = nd::mean(x.array * factor.array, 0, nd::keepdims);
      CHECK(takes_packs_across(means));
      return test::assigned(random, means);
    };
    const Tensor aligned = mean_from(0);
    CAPTURE(other);
    CHECK_THAT(aligned, Equals(reference::mean(values * factor.values, {0}), {.relative = 1e-6}));
    CHECK_THAT(mean_from(1), Equals(aligned));
  }
}

TEMPLATE_TEST_CASE("packs across memory find the largest of narrow and wide elements", "",
                   std::int8_t, double) {
  test::Random random(83);
  const Shape shape{259, 4112};
  // They are all negative, so a missing element that counted as zero would show.
  const Tensor values = random.values(shape, {-120, -1, 1});
  const auto largest = nd::max(test::array<TestType>(values), 0, nd::keepdims);
  CHECK(takes_packs_across(largest));
  CHECK_THAT(read(largest), Equals(reference::max(values, {0})));
}

TEMPLATE_TEST_CASE("cosines are right where the plain products overflow or underflow", "", float,
                   double) {
  using Limits = std::numeric_limits<TestType>;
  const double huge = static_cast<double>(Limits::max()) / 8;
  const double tiny = static_cast<double>(Limits::min()) * 64;
  const Tensor a_scales({7, 1}, {1, huge, tiny, huge, tiny, 1, 1});
  const Tensor b_scales({7, 1}, {1, huge, tiny, tiny, 1, huge, 1});
  test::Random random(84);
  for (const Index columns : {3, 384, 2051, 8200}) {
    const Tensor a = random.values({7, columns});
    const Tensor b = random.values({7, columns});
    const auto cosines = nd::cosine_similarity(test::array<TestType>(a * a_scales),
                                               test::array<TestType>(b * b_scales), {.eps = 0});
    CAPTURE(columns);
    CHECK_THAT(read(cosines),
               Equals(cosines_of(a, b), {.absolute = 8 * static_cast<double>(Limits::epsilon())}));
  }
}

TEST_CASE("a row of zeros or with a NaN changes the cosine of no other row") {
  const auto a = test::array({4, 2}, {3, 4, 0, 0, test::not_a_number, 1, 4, -3});
  const auto b = test::array({1, 2}, {3, 4});
  CHECK_THAT(read(nd::cosine_similarity(a, b)),
             Equals(Tensor({4}, {1, 0, test::not_a_number, 0}), {.absolute = 1e-7}));
}

TEST_CASE("one fold serves the products of rows with any norm") {
  test::Random random(85);
  const auto a = test::sample(random, {5, 100});
  const auto b = test::sample(random, {5, 100});
  const Tensor products =
      reference::normalize(a.values, 1, 1) * reference::normalize(b.values, 1, 3);
  const auto sums = nd::sum(nd::normalize(a.array, {.p = 1}) * nd::normalize(b.array, {.p = 3}),
                            test::Axes{1}, nd::keepdims);
  CHECK_THAT(read(sums), Equals(reference::sum(products, {1}), {.absolute = 1e-6}));
}
