// The launches and the memory of statements with several results.
#include <cstddef>

#include <catch2/generators/catch_generators.hpp>
#include <cuda_emulator.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace {

namespace reference = test::reference;
using test::Equals;
using test::Index;
using test::read;

template <class Action>
cuda_emulator::Counters counters_of(Action action) {
  nd::synchronize(nd::Cuda{});
  cuda_emulator::reset_counters();
  action();
  nd::synchronize(nd::Cuda{});
  return cuda_emulator::counters();
}

test::Sample<float> contiguous(test::Random& random, const test::Shape& shape) {
  return test::sample(random.values(shape), test::row_major(shape));
}

}  // namespace

TEST_CASE("maps that overwrite each other's operands are one launch that reads each array once") {
  test::Random random(181);
  constexpr Index size = 4096;
  const auto u = contiguous(random, {size});
  const auto v = contiguous(random, {size});
  const auto cost = counters_of([&] {
    nd::tie(u.array, v.array).assign(u.array + 0.5F * v.array, v.array - 0.5F * u.array);
  });
  CHECK(cost.launches == 1);
  CHECK(cost.allocations == 0);
  CHECK(cost.accesses_16_bytes == std::size_t{4} * size / 4);
  CHECK_THAT(read(u.array), Equals(u.values + 0.5 * v.values));
  CHECK_THAT(read(v.array), Equals(v.values - 0.5 * u.values));
}

TEST_CASE("reductions of one array are one launch, and one more to merge long rows") {
  test::Random random(182);
  const Index columns = GENERATE(256, 20'000);
  const auto x = contiguous(random, {3, columns});
  const auto means = nd::empty<float>(nd::DDim{3}, nd::Cuda{});
  const auto variances = nd::empty_like(means);
  const auto best = nd::empty_like<Index>(means);
  const auto cost = counters_of([&] {
    nd::tie(means, variances, best)
        .assign(nd::mean(x.array, 1), nd::var(x.array, 1), nd::argmax(x.array, 1));
  });
  CHECK(cost.launches == (columns == 256 ? 1 : 2));
  CHECK(cost.accesses_16_bytes <= static_cast<std::size_t>(3 * columns / 4 + 100));
  CHECK_THAT(read(means), Equals(reference::without_axes(reference::mean(x.values, {1}), {1}),
                                 {.absolute = 1e-6}));
  CHECK_THAT(read(means), Equals(read(nd::mean(x.array, 1))));
  CHECK_THAT(read(variances), Equals(read(nd::var(x.array, 1))));
  CHECK_THAT(read(best), Equals(read(nd::argmax(x.array, 1))));
}

TEST_CASE("a map and the reduction that it uses are one launch that reads the array once") {
  test::Random random(183);
  const auto x = contiguous(random, {5, 512});
  const auto peaks = nd::empty<float>(nd::DDim{5}, nd::Cuda{});
  const auto cost = counters_of([&] {
    nd::tie(x.array, peaks)
        .assign(x.array - nd::max(x.array, 1, nd::keepdims), nd::max(x.array, 1));
  });
  CHECK(cost.launches == 1);
  CHECK(cost.accesses_16_bytes == std::size_t{2} * 5 * 512 / 4);
  CHECK_THAT(read(x.array), Equals(x.values - reference::max(x.values, {1})));
  CHECK_THAT(read(peaks), Equals(reference::without_axes(reference::max(x.values, {1}), {1})));
}

TEST_CASE("the nearest centres and their distances take no array of all the distances") {
  test::Random random(184);
  const auto p = contiguous(random, {2100, 1, 2});
  const auto q = contiguous(random, {1, 64, 2});
  const auto distances = nd::sum(nd::square(p.array - q.array), -1);
  const auto nearest = nd::empty<Index>(nd::DDim{2100}, nd::Cuda{});
  const auto least = nd::empty_like<float>(nearest);
  const auto cost = counters_of(
      [&] { nd::tie(nearest, least).assign(nd::argmin(distances, 1), nd::min(distances, 1)); });
  CHECK(cost.allocated_bytes == 0);
  const test::Tensor gaps = p.values - q.values;
  const test::Tensor expected = reference::min(reference::sum(gaps * gaps, {2}), {1});
  CHECK_THAT(read(least), Equals(reference::without_axes(expected, {1, 2})));
  CHECK_THAT(read(nearest), Equals(read(nd::argmin(distances, 1))));
}
