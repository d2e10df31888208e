// Statements with several results: nd::eval(a, b) and nd::tie(u, v).assign(a, b).
#include <cstdint>
#include <tuple>
#include <type_traits>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using Catch::Matchers::ContainsSubstring;
using test::Equals;
using test::Index;
using test::read;
using test::Tensor;

// Shapes on both sides of the size at which a statement is planned.
test::Shape small_or_large_matrix() {
  return GENERATE(test::Shape{3, 3}, test::Shape{40, 40}, test::Shape{131, 131});
}

test::Sample<float> in_writable_layout(test::Random& random, const test::Shape& shape) {
  return test::sample(random.values(shape), random.destination(shape));
}

}  // namespace

TEST_CASE("several reductions over the same axes match the reference") {
  test::Random random(161);
  for (const auto& [shape, axes] : random.rows(test::Along::any_axes, 12)) {
    if (test::count(shape) == 0) {
      continue;
    }
    const auto x = test::sample(random, shape);
    CAPTURE(x.layout, axes);
    const auto [low, total, spread] =
        nd::eval(nd::min(x.array, axes), nd::sum(x.array, axes, nd::keepdims),
                 nd::var(x.array, axes, nd::keepdims));
    CHECK_THAT(read(low), Equals(reference::without_axes(reference::min(x.values, axes), axes)));
    CHECK_THAT(read(total), Equals(reference::sum(x.values, axes)));
    CHECK_THAT(read(spread), Equals(reference::var(x.values, axes), {1e-5, 1e-6}));
  }
}

TEST_CASE("a map and the reductions along its rows match the reference") {
  test::Random random(162);
  for (const auto& [shape, axes] : random.rows(test::Along::any_axes, 12)) {
    if (test::count(shape) == 0) {
      continue;
    }
    const auto x = in_writable_layout(random, shape);
    const Tensor peaks = reference::max(x.values, axes);
    const Tensor sums = reference::sum(x.values, axes);
    const test::Destination<float> peak(
        random.destination(reference::without_axes(peaks, axes).shape));
    const test::Destination<float> total(random.destination(sums.shape));
    CAPTURE(x.layout, axes);
    nd::tie(x.array, peak.array(), total.array())
        .assign(x.array - nd::max(x.array, axes, nd::keepdims), nd::max(x.array, axes),
                nd::sum(x.array, axes, nd::keepdims));
    CHECK_THAT(read(x.array), Equals(x.values - peaks));
    CHECK_THAT(peak.values(), Equals(reference::without_axes(peaks, axes)));
    CHECK_THAT(total.values(), Equals(sums));
  }
}

TEST_CASE("maps in any layouts see the old values of their destinations") {
  test::Random random(163);
  for (int round = 0; round < 40; ++round) {
    const test::Shape shape = round % 4 == 0 ? test::Shape{83, 3, 65} : random.shape();
    const auto u = in_writable_layout(random, shape);
    const auto v = round % 8 == 0 ? test::sample(random.values(shape), u.layout)
                                  : in_writable_layout(random, shape);
    CAPTURE(u.layout, v.layout);
    nd::tie(u.array, v.array).assign(u.array + 0.5F * v.array, v.array - 0.5F * u.array);
    CHECK_THAT(read(u.array), Equals(u.values + 0.5 * v.values));
    CHECK_THAT(read(v.array), Equals(v.values - 0.5 * u.values));
  }
}

TEST_CASE("a tie swaps arrays, and reads views that overlap its destinations") {
  test::Random random(164);
  const test::Shape shape = small_or_large_matrix();
  const auto u = test::sample(random.values(shape), test::row_major(shape));
  const auto v = test::sample(random.values(shape), test::row_major(shape));
  const auto transposed = [&](const Tensor& x) { return test::gather(x, {shape, {1, shape[1]}}); };
  nd::tie(u.array, v.array).assign(v.array, u.array);
  CHECK_THAT(read(u.array), Equals(v.values));
  CHECK_THAT(read(v.array), Equals(u.values));

  nd::tie(u.array, v.array).assign(v.array.transpose(), u.array.transpose());
  CHECK_THAT(read(u.array), Equals(transposed(u.values)));
  CHECK_THAT(read(v.array), Equals(transposed(v.values)));

  // These are two passes, and each reads what the other writes.
  const auto row = v.array.slice(0);
  const Tensor old_row = read(row);
  const Tensor old_last = read(u.array.slice(-1));
  nd::tie(u.array, row).assign(row, u.array.slice(-1));
  CHECK_THAT(read(u.array), Equals(reference::broadcast_to(old_row, shape)));
  CHECK_THAT(read(row), Equals(old_last));
}

TEST_CASE("results may differ in type, shape and rank") {
  test::Random random(165);
  const test::Shape shape = small_or_large_matrix();
  const auto x = test::sample(random, shape);
  const auto [positive, same, sums, best, normed, row] =
      nd::eval(x.array > 0, x.array, nd::sum(x.array, 0), nd::argmax(x.array, 1),
               nd::layer_norm(x.array), nd::layer_norm(x.array).slice(1));
  STATIC_CHECK(std::is_same_v<std::remove_const_t<decltype(positive)>, test::Array<bool>>);
  STATIC_CHECK(std::is_same_v<std::remove_const_t<decltype(best)>, test::Array<Index>>);
  CHECK(same.data() == x.array.data());
  CHECK_THAT(read(positive), Equals(read(x.array > 0)));
  CHECK_THAT(read(sums), Equals(reference::without_axes(reference::sum(x.values, {0}), {0})));
  CHECK_THAT(read(best), Equals(read(nd::argmax(x.array, 1))));
  CHECK_THAT(read(normed), Equals(reference::layer_norm(x.values, {1}), {1e-5, 1e-5}));
  CHECK_THAT(read(row), Equals(read(normed.slice(1)), {1e-6, 1e-6}));
}

TEST_CASE("a tie converts and broadcasts numbers, arrays and reductions") {
  test::Random random(166);
  const test::Shape shape = small_or_large_matrix();
  const auto x = test::sample(random, shape);
  const test::Destination<double> wide(random.destination(shape));
  const test::Destination<std::int8_t> counts(random.destination(shape));
  const test::Destination<float> first(random.destination(shape));
  const test::Destination<float> second(random.destination(shape));
  const auto none = nd::empty<float>(nd::DDim{0, 4}, test::Place{});
  const auto sums = nd::sum(x.array, 0);
  nd::tie(wide.array(), counts.array(), first.array(), second.array(), none)
      .assign(x.array, 7, sums, sums, 1);
  const Tensor expected = reference::broadcast_to(reference::sum(x.values, {0}), shape);
  CHECK_THAT(wide.values(), Equals(x.values));
  CHECK_THAT(counts.values(), Equals(test::filled(shape, 7)));
  CHECK_THAT(first.values(), Equals(expected));
  CHECK_THAT(second.values(), Equals(expected));
}

TEST_CASE("a tie writes Vec elements") {
  using Vec3 = nd::Vec<float, 3>;
  test::Random random(167);
  const Index count = GENERATE(5, 3000);
  const auto x = test::sample(random.values({count, 3}), test::row_major({count, 3}));
  const auto v = test::sample(random.values({count, 3}), test::row_major({count, 3}));
  const auto positions = nd::as_elements<Vec3>(x.array);
  const auto velocities = nd::as_elements<Vec3>(v.array);
  nd::tie(positions, velocities).assign(positions + 0.5F * velocities, Vec3{1, 2, 3});
  CHECK_THAT(read(x.array), Equals(x.values + 0.5 * v.values));
  CHECK_THAT(read(v.array), Equals(reference::broadcast_to(Tensor({3}, {1, 2, 3}), {count, 3})));
}

TEST_CASE("results over one domain are one pass") {
  const auto x = nd::ones<float>(nd::DDim{200, 96}, test::Place{});
  const nd::DDim rows{1};
  const std::string text =
      nd::explain(nd::min(x, rows), nd::sum(x, rows, nd::keepdims), nd::var(x, rows, nd::keepdims));
  CHECK_THAT(text, ContainsSubstring("(200), float32 (200, 1), float32 (200, 1)\n"
                                     "passes: 1\ntemporaries: 0\n") &&
                       ContainsSubstring("arrays read: 1, fused reductions: 0, results: 3"));
  CHECK_THAT(
      nd::explain(nd::min(x, 0), nd::sum(x, rows, nd::keepdims), nd::var(x, rows, nd::keepdims)),
      ContainsSubstring("passes: 2\ntemporaries: 0\n"));
  CHECK_THAT(nd::explain(x - nd::max(x, rows, nd::keepdims), nd::max(x, rows),
                         nd::sum(x, rows, nd::keepdims)),
             ContainsSubstring("passes: 1\ntemporaries: 0\n"));
  CHECK_THAT(nd::explain(x + 0.5F * x, x - 0.5F * x),
             ContainsSubstring("passes: 1\ntemporaries: 0\n"));
}

TEST_CASE("a tie that fails changes no array") {
  const auto u = test::array({2, 2}, {1, 2, 3, 4});
  const auto v = test::array({2, 2}, {5, 6, 7, 8});
  const auto three = test::array({3}, {0, 0, 0});
  CHECK_ERROR(nd::tie(u, v).assign(v, three), nd::ShapeError, "tie", "(3)", "(2, 2)");
  CHECK_ERROR(nd::tie(u, u.transpose()).assign(v, v), nd::Error, "tie", "0 and 1", "share");
  CHECK_ERROR(nd::tie(u, test::Array<float>()).assign(v, v.slice(0, 0)), nd::Error, "tie");
  CHECK_ERROR(nd::tie(u, u.transpose().reshape({4})), nd::Error, "tie", "copy");
  CHECK_THAT(read(u), Equals({2, 2}, {1, 2, 3, 4}));
  CHECK_THAT(read(v), Equals({2, 2}, {5, 6, 7, 8}));

  // Two columns of one matrix share no element.
  nd::tie(u.slice(nd::all, 0), u.slice(nd::all, 1))
      .assign(u.slice(nd::all, 1), u.slice(nd::all, 0));
  CHECK_THAT(read(u), Equals({2, 2}, {2, 1, 4, 3}));
}

TEST_CASE("a tie makes the formulas of its destinations stale") {
  const auto u = test::array({2}, {1, 2});
  const auto v = test::array({2}, {3, 4});
  const auto from_u = u + 0.5F * u;
  const auto from_v = v - 0.5F * v;
  nd::tie(u, v).assign(from_u, from_v);
  CHECK_ERROR(nd::eval(u + 0.5F * u, from_v), nd::Error, "eval", "nd::eval");
  CHECK_ERROR(nd::tie(u, v).assign(from_u, v - 0.5F * v), nd::Error, "tie", "nd::eval");
  CHECK_THAT(read(u), Equals({2}, {1.5, 3}));
  CHECK_THAT(read(v), Equals({2}, {1.5, 2}));
}
