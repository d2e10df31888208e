// Row functions and reductions inside larger expressions, and inside one another.
#include <cstdint>

#include "support/arrays.hpp"
#include "support/reference.hpp"
#include "unit/ops/nn/norms.hpp"

namespace {

namespace reference = test::reference;
using test::Along;
using test::assigned;
using test::centred;
using test::Equals;
using test::read;
using test::sample;

// Keeps a row of nearly equal values from magnifying the rounding of an earlier step.
constexpr double damping = 0.125;

int rank_of(const test::Rows& rows) { return static_cast<int>(rows.shape.size()); }

// Usually the axis of the rows, which fuses; otherwise any axis, which may not.
int second_axis(test::Random& random, const test::Rows& rows) {
  return random.one_in(2) ? rows.axes.back() : random.axes(rank_of(rows), Along::one_axis)[0];
}

}  // namespace

TEST_CASE("normalize of layer_norm of a sum agrees with the reference") {
  test::Random random(11);
  for (const auto& rows : random.rows(Along::last_axes, 200)) {
    const int first = rows.axes.front();
    const int axis = second_axis(random, rows);
    const test::Shape row(rows.shape.begin() + first, rows.shape.end());
    const auto x = sample(random, rows.shape);
    const auto r = sample(random, random.broadcastable(rows.shape));
    const auto w = sample(random, row, {.low = -0.5, .high = 0.5});
    // The bias outweighs the rest, so that no row is close to zero.
    const auto b = sample(random, row, {.low = 3, .high = 4});
    CAPTURE(x.layout, r.layout, w.layout, b.layout, first, axis);
    const auto inner = reference::layer_norm(x.values + r.values, rows.axes) * w.values + b.values;
    const auto fused =
        nd::normalize(nd::layer_norm(x.array + r.array, w.array, b.array), {.axis = axis});
    REQUIRE_THAT(assigned(random, fused),
                 Equals(reference::normalize(inner, axis), {.relative = 1e-5}));
  }
}

TEST_CASE("a norm written from mean and sqrt agrees with the reference") {
  test::Random random(12);
  for (const auto& rows : random.rows(Along::any_axes, 200)) {
    const auto x = sample(random, rows.shape);
    const auto other = random.one_in(2) ? rows.axes : random.axes(rank_of(rows), Along::any_axes);
    CAPTURE(x.layout, rows.axes, other);
    const auto offsets = x.array - nd::mean(x.array, rows.axes, nd::keepdims);
    const auto y = offsets / nd::sqrt(nd::mean(offsets * offsets, other, nd::keepdims) + damping);
    const auto expected = x.values - reference::mean(x.values, rows.axes);
    REQUIRE_THAT(
        assigned(random, y),
        Equals(expected / reference::sqrt(reference::mean(expected * expected, other) + damping),
               centred));
  }
}

TEST_CASE("a reduction of another shape broadcasts into an expression") {
  test::Random random(13);
  for (int round = 0; round < 200; ++round) {
    const test::Shape shape = random.shape();
    const auto x = sample(random, shape);
    const auto y = sample(random, random.broadcastable(shape));
    const auto axes = random.axes(y.array.rank(), Along::any_axes);
    CAPTURE(x.layout, y.layout, axes);
    REQUIRE_THAT(assigned(random, x.array - nd::mean(y.array, axes, nd::keepdims)),
                 Equals(x.values - reference::mean(y.values, axes), centred));
  }
}

TEST_CASE("a reduction that drops its axis lines up from the end") {
  const auto x = test::array({2, 2}, {1, 3, 10, 30});
  CHECK_THAT(read(x - nd::mean(x, nd::DDim{1})), Equals({2, 2}, {-1, -17, 8, 10}));
}

TEST_CASE("subtracting a mean in place reads the input first") {
  test::Random random(14);
  for (const auto& rows : random.rows(Along::any_axes, 120)) {
    const auto layout = random.destination(rows.shape);
    auto x = sample(random.values(rows.shape), layout);
    CAPTURE(x.layout, rows.axes);
    x.array -= nd::mean(x.array, rows.axes, nd::keepdims);
    REQUIRE_THAT(read(x.array), Equals(x.values - reference::mean(x.values, rows.axes), centred));
  }
}

TEST_CASE("a masked softmax feeds a weighted sum, in mixed types") {
  test::Random random(15);
  for (const auto& rows : random.rows(Along::one_axis, 150)) {
    const int axis = rows.axes[0];
    const auto x = sample(random, rows.shape);
    const auto mask = sample<std::int8_t>(random, random.broadcastable(rows.shape), {-9, 2, 1});
    const auto v = sample<double>(random, random.broadcastable(rows.shape), {.low = 1});
    const auto summed = random.one_in(2) ? rows.axes : random.axes(rank_of(rows), Along::any_axes);
    CAPTURE(x.layout, mask.layout, v.layout, axis, summed);
    const auto weights = nd::softmax(x.array * 0.5 + mask.array, axis);
    const auto expected = reference::softmax(x.values * 0.5 + mask.values, axis) * v.values;
    REQUIRE_THAT(assigned(random, nd::sum(weights * v.array, summed, nd::keepdims)),
                 Equals(reference::sum(expected, summed), {.relative = 2e-6}));
  }
}

TEST_CASE("row functions of different shapes and axes meet in one expression") {
  test::Random random(16);
  for (int round = 0; round < 200; ++round) {
    const test::Shape shape = random.shape(1);
    test::Shape smaller = random.broadcastable(shape);
    smaller.resize(smaller.empty() ? 1 : smaller.size(), 1);
    const auto x = sample(random, shape);
    // Now and then the two differ in nothing but p.
    const auto y = random.one_in(4) ? x : sample(random, smaller);
    const int x_axis = random.axes(x.array.rank(), Along::one_axis)[0];
    const int y_axis = random.axes(y.array.rank(), Along::one_axis)[0];
    CAPTURE(x.layout, y.layout, x_axis, y_axis);
    REQUIRE_THAT(
        assigned(random, nd::normalize(x.array, {.axis = x_axis}) -
                             nd::normalize(y.array, {.axis = y_axis, .p = 1})),
        Equals(reference::normalize(x.values, x_axis) - reference::normalize(y.values, y_axis, 1),
               {.absolute = 1e-6}));
  }
}
