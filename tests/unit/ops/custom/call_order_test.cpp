// On Cpu, for_each and for_each_index make their calls one after another, in row-major order. The
// kernels here are for the host, whatever the place under test.
#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "support/arrays.hpp"

TEST_CASE("for_each counts exactly into what its kernel captures") {
  constexpr int size = 1'000'000;
  const auto labels = nd::empty<int>({size});
  for (int position = 0; position < size; ++position) {
    labels(position) = position / 3 % 10;
  }
  std::array<long, 10> expected{};
  for (const int label : labels) {
    ++expected.at(static_cast<std::size_t>(label));
  }

  long counts[10]{};
  nd::for_each([&](int label) { ++counts[label]; }, labels);
  CHECK(std::ranges::equal(counts, expected));
  nd::for_each_index({size}, nd::Cpu{}, [&](nd::index_t i) { --counts[labels(i)]; });
  CHECK(std::ranges::count(counts, 0) == 10);

  int total = 0;
  nd::for_each([&](int label) { total += label; }, labels);
  CHECK(total == std::accumulate(labels.begin(), labels.end(), 0));
}

TEST_CASE("for_each goes in row-major order, whatever the order of memory") {
  test::Random random(66);
  for (int trial = 0; trial < 40; ++trial) {
    const test::Shape shape = random.shape();
    const test::Layout layout = random.source(shape);
    std::vector<test::Index> buffer(static_cast<std::size_t>(test::reach(layout)));
    std::iota(buffer.begin(), buffer.end(), 0);
    const auto view = nd::wrap(buffer.data() + layout.offset, layout.shape, layout.strides);

    std::vector<test::Index> seen;
    nd::for_each([&](test::Index position) { seen.push_back(position); }, view);
    CHECK(seen == test::positions(layout));
  }
}

TEST_CASE("a kernel that runs in order may be mutable") {
  const auto grid = nd::zeros<int>({2, 3});
  nd::for_each([next = 0](int& cell) mutable { cell = next++; }, grid.transpose());
  CHECK(std::ranges::equal(grid, std::array{0, 2, 4, 1, 3, 5}));

  nd::for_each_index({2, 3}, nd::Cpu{}, [&grid, next = 0](nd::index_t i, nd::index_t j) mutable {
    grid(i, j) = next++;
  });
  CHECK(std::ranges::equal(grid, std::array{0, 1, 2, 3, 4, 5}));
}
