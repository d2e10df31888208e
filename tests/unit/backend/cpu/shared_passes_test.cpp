// Passes that have several targets or nested reductions: their memory, and the bits of their
// results.
#include <algorithm>
#include <cstddef>
#include <string>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"
#include "unit/backend/cpu/heap.hpp"
#include "unit/backend/cpu/thread_count.hpp"

namespace {

namespace reference = test::reference;
using Catch::Matchers::ContainsSubstring;
using test::Equals;
using test::Index;
using test::read;

// Sums of these values round, so their bits depend on the order of the additions.
constexpr test::Grid rounding_grid{.low = -3, .high = 5, .step = 1.0 / (1 << 20)};

nd::NDArray<float> rounding_values(test::Random& random, const test::Shape& shape) {
  return test::array(random.values(shape, rounding_grid));
}

template <class Function>
std::size_t bytes_allocated_by(const Function& function) {
  const auto usual_limit = nd::set_memory_cache_limit(0);
  const std::size_t before = test::heap.bytes;
  function();
  nd::set_memory_cache_limit(usual_limit);
  return test::heap.bytes - before;
}

bool is_nested(const std::string& explanation) {
  return explanation.find("nested reductions") != std::string::npos;
}

// Checks outer(inner) against the same with `inner` stored. Returns whether it was nested.
template <class Inner, class Outer>
bool has_bits_of_stored(const Inner& inner, const Outer& outer) {
  const auto expected = nd::eval(outer(nd::eval(inner)));
  for (const int count : {3, 1}) {
    const test::ThreadCount threads(count);
    CAPTURE(count);
    CHECK(std::ranges::equal(nd::eval(outer(inner)), expected));
  }
  const test::ThreadCount threads(1);
  return is_nested(nd::explain(outer(inner)));
}

}  // namespace

TEST_CASE("the nearest centres are found with no array of distances") {
  struct Case {
    Index points;
    Index centres;
    Index depth;
  };
  const auto [points, centres, depth] =
      GENERATE(Case{3001, 100, 2}, Case{40'001, 7, 3}, Case{1030, 257, 128}, Case{5, 70'001, 3});
  CAPTURE(points, centres, depth);
  test::Random random(171);
  const auto p = rounding_values(random, {points, 1, depth});
  const auto q = rounding_values(random, {1, centres, depth});
  const auto distances = nd::sum(nd::square(p - q), -1);
  const auto stored = nd::eval(distances);
  const auto nearest = nd::empty<Index>(nd::DDim{points});
  const auto least = nd::empty<float>(nd::DDim{points});
  const auto check_results = [&, size = centres] {
    bool agree = true;
    for (Index point = 0; point < nearest.size(); ++point) {
      const float* const row = stored.data() + point * size;
      const float* const best = std::min_element(row, row + size);
      agree = agree && nearest(point) == best - row && least(point) == *best;
    }
    CHECK(agree);
  };
  const std::size_t half_of_stored = static_cast<std::size_t>(stored.size()) * sizeof(float) / 2;

  const test::ThreadCount one(1);
  CHECK_THAT(nd::explain(nd::min(distances, 1)), ContainsSubstring("passes: 1\ntemporaries: 0\n"));
  CHECK(bytes_allocated_by([&] { nearest.assign(nd::argmin(distances, 1)); }) < half_of_stored);
  CHECK(bytes_allocated_by([&] { least.assign(nd::min(distances, 1)); }) < half_of_stored);
  check_results();

  const auto both = [&] {
    nd::tie(nearest, least).assign(nd::argmin(distances, 1), nd::min(distances, 1));
  };
  CHECK(bytes_allocated_by(both) < half_of_stored);
  const test::ThreadCount three(3);
  nd::tie(nearest, least).assign(0, 0);
  both();
  check_results();
}

TEST_CASE("a nested reduction gives the bits of a stored one") {
  test::Random random(172);
  int nested = 0;
  constexpr int rounds = 40;
  for (int round = 0; round < rounds; ++round) {
    const Index extents[] = {2, 3, 7, 20, 65, 300, 1100, 9000};
    test::Shape shape{1, 1, 1, 1};
    while (test::count(shape) < 60'000 || test::count(shape) > 300'000) {
      for (Index& extent : shape) {
        extent = random.one_in(5) ? 1 : extents[random.between(0, 7)];
      }
    }
    const auto layout = round % 3 == 0 ? random.source(shape) : test::row_major(shape);
    const auto x = test::sample(random.values(shape, rounding_grid), layout).array;
    const nd::DDim first{random.one_in(2) ? 3 : random.between(0, 3)};
    const auto second = random.axes(3, test::Along::any_axes);
    CAPTURE(layout, first, second);
    const auto sums = nd::sum(x, first);
    nested += int{has_bits_of_stored(sums, [](const auto& s) { return s * 2; })};
    nested += int{has_bits_of_stored(sums, [&](const auto& s) { return nd::sum(s, second); })};
    nested += int{has_bits_of_stored(nd::sum(x, first, nd::keepdims),
                                     [&](const auto& s) { return nd::var(s, second) * 2; })};
    nested += int{has_bits_of_stored(sums, [](const auto& s) { return nd::layer_norm(s); })};
  }
  CHECK(nested > rounds);
}

TEST_CASE("a nested reduction is written to any layout, and over its own operand") {
  test::Random random(173);
  const auto x = test::sample(random.values({99, 90, 5}), test::row_major({99, 90, 5}));
  const nd::DDim last{2};
  const auto expected = 2 * reference::without_axes(reference::sum(x.values, {2}), {2});
  for (int round = 0; round < 10; ++round) {
    CHECK_THAT(test::assigned(random, nd::sum(x.array, last) * 2), Equals(expected));
  }
  const auto turned = nd::flip(x.array.slice(nd::all, nd::all, 0));
  turned.assign(nd::sum(x.array, last) * 2);
  CHECK_THAT(read(turned), Equals(expected));

  const auto m = test::sample(random.values({9000, 5}), test::row_major({9000, 5}));
  const auto y = test::sample(random.values({9000, 1}), test::row_major({9000, 1}));
  y.array.assign(nd::sum(m.array * y.array, 1, nd::keepdims) * 2);
  CHECK_THAT(read(y.array), Equals(2 * reference::sum(m.values * y.values, {1})));
}

TEST_CASE("a reduction that is broadcast or shared is stored, not nested") {
  const auto x = nd::ones<float>(nd::DDim{300, 300, 3});
  const auto sums = nd::sum(x, 2);
  const test::ThreadCount one(1);
  CHECK(is_nested(nd::explain(sums * 2)));
  CHECK_FALSE(is_nested(nd::explain(sums * x.slice(nd::all, nd::all, 0).reshape({300, 1, 300}))));
  CHECK_THAT(nd::explain(sums - nd::mean(sums, 0)), ContainsSubstring("passes: 3\n"));
}

TEST_CASE("results of one pass have the bits that each has alone, on any number of threads") {
  test::Random random(174);
  const test::Shape shape =
      GENERATE(test::Shape{700, 500}, test::Shape{9, 40'000}, test::Shape{50'000, 7});
  const auto x = rounding_values(random, shape);
  const auto check_same = [](const auto&... formulas) {
    CHECK_THAT(nd::explain(formulas...), ContainsSubstring("passes: 1\ntemporaries: 0\n"));
    for (const int count : {1, 3}) {
      const test::ThreadCount threads(count);
      std::apply(
          [&](const auto&... results) {
            CHECK((std::ranges::equal(results, nd::eval(formulas)) && ...));
          },
          nd::eval(formulas...));
    }
  };
  CAPTURE(shape);
  check_same(nd::mean(x, 1), nd::var(x, 1), x * 2);
  check_same(nd::sum(x, 0), nd::max(x, 0));
  check_same(nd::layer_norm(x), x * 2, x * 2, nd::max(x * 2, 1));

  const auto on_threads = [&](int count) {
    const test::ThreadCount threads(count);
    const auto [means, variances, doubled] = nd::eval(nd::mean(x, 0), nd::var(x, 0), x * 2);
    return read(nd::concatenate({means, variances}));
  };
  CHECK_THAT(on_threads(3), Equals(on_threads(1)));
}

TEST_CASE("a step that overwrites its own operands takes no temporary") {
  const Index size = GENERATE(2000, 100'000);
  const auto array_bytes = static_cast<std::size_t>(size) * sizeof(float);
  const auto u = nd::full(nd::DDim{size}, 1.0F);
  const auto v = nd::full(nd::DDim{size}, 4.0F);
  const auto step = [&] { nd::tie(u, v).assign(u + 0.5F * v, v - 0.5F * u); };
  step();
  CHECK(bytes_allocated_by(step) < array_bytes);
  CHECK(bytes_allocated_by([&] { nd::tie(u, v).assign(v, u); }) < array_bytes);
  CHECK(std::ranges::count(u, 2.0F) == size);
  CHECK(std::ranges::count(v, 4.75F) == size);
}

TEST_CASE("a function that captures a destination of a tie sees its old values") {
  const Index size = GENERATE(10, 10'000);
  const auto u = nd::full(nd::DDim{size}, 1.0F);
  const auto v = nd::full(nd::DDim{size}, 4.0F);
  const auto plus_first = [first = u.data()](float element) { return element + *first; };
  nd::tie(u, v).assign(v, nd::map(plus_first, v));
  CHECK(std::ranges::count(u, 4.0F) == size);
  CHECK(std::ranges::count(v, 5.0F) == size);
}
