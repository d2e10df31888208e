#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <string>
#include <utility>

#include "support/random.hpp"

namespace test {
namespace {

// Small enough for the CUDA emulator, and large enough to take several tiles.
constexpr Index most_elements = 20'000;

std::uint64_t seed_from_environment() {
  const char* text = std::getenv("NDFUSE_TEST_SEED");
  return text == nullptr ? 0 : std::stoull(text);
}

std::size_t to_size(Index value) { return static_cast<std::size_t>(value); }

}  // namespace

Random::Random(std::uint64_t seed) : engine_(seed + 1000 * seed_from_environment()) {}

// The standard distributions differ between libraries.
Index Random::between(Index low, Index high) {
  return low + static_cast<Index>(engine_() % (static_cast<std::uint64_t>(high - low) + 1));
}

bool Random::one_in(Index chances) { return between(1, chances) == 1; }

Index Random::extent() {
  if (one_in(50)) {
    return 0;
  }
  if (one_in(2)) {
    return between(1, 7);
  }
  const Index unit = one_in(3) ? 64 : 16;
  const Index multiple = unit * between(1, 4);
  return one_in(4) ? between(8, 40) : multiple + between(-1, 1);
}

Shape Random::shape(int least_rank) {
  return shape_of_rank(static_cast<int>(one_in(12) ? between(6, 12) : between(least_rank, 5)));
}

Shape Random::shape_of_rank(int rank) {
  Shape extents(to_size(rank));
  std::ranges::generate(extents, [&] { return rank > 5 ? between(1, 3) : extent(); });
  const auto nonempty_count = [&] {
    Shape nonempty = extents;
    std::ranges::replace(nonempty, 0, 1);
    return count(nonempty);
  };
  const Index budget = one_in(6) ? most_elements : most_elements / 10;
  while (nonempty_count() > budget) {
    const Index shorter = between(1, 3);
    extents[to_size(between(0, rank - 1))] = shorter;
  }
  return extents;
}

Shape Random::broadcastable(Shape shape) {
  if (one_in(3)) {
    return shape;
  }
  if (one_in(2)) {
    shape.erase(shape.begin(), shape.begin() + between(0, std::ssize(shape)));
  }
  for (Index& length : shape) {
    length = one_in(3) ? 1 : length;
  }
  return shape;
}

Axes Random::axes(int rank, Along along) {
  const Index chosen = rank == 0 ? 0 : between(0, rank - 1);
  Axes result;
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == chosen || (along == Along::last_axes && axis > chosen) ||
        (along == Along::any_axes && one_in(3))) {
      result.push_back(axis);
    }
  }
  return result;
}

std::vector<Rows> Random::rows(Along along, int small_count) {
  std::vector<Rows> cases;
  for (int index = 0; index < small_count; ++index) {
    const Shape extents = shape(along == Along::any_axes ? 0 : 1);
    cases.push_back({extents, axes(static_cast<int>(extents.size()), along)});
  }
  for (const Index edge : {1024, 8192, 16384, 32768}) {
    cases.push_back({{edge == 1024 ? 9 : 2, edge - between(0, 1)}, {1}});
    cases.push_back({{edge == 1024 ? 9 : 2, edge + between(1, 17)}, {1}});
  }
  cases.push_back({{2, 131072 + between(1, 99)}, {1}});
  cases.push_back({{5003, 3}, {1}});
  if (along != Along::last_axes) {
    cases.push_back({{8193, 3}, {0}});
    cases.push_back({{2, 1025, 17}, {1}});
    cases.push_back({{2051, 65}, {0}});
    cases.push_back({{3, 8193}, {0}});
  }
  if (along != Along::one_axis) {
    cases.push_back({{2, 67, 131}, {1, 2}});
    cases.push_back({{363, 365}, {0, 1}});
  }
  if (along == Along::any_axes) {
    cases.push_back({{130, 3, 129}, {0, 2}});
  }
  return cases;
}

Layout Random::destination(const Shape& shape) {
  Layout layout = row_major(shape);
  layout.offset = one_in(3) ? between(1, 17) : 0;
  if (one_in(3)) {
    return layout;
  }
  std::vector<std::size_t> innermost_first(shape.size());
  std::iota(innermost_first.rbegin(), innermost_first.rend(), 0);
  if (one_in(2)) {
    for (Index last = std::ssize(shape) - 1; last > 0; --last) {
      std::swap(innermost_first[to_size(last)], innermost_first[to_size(between(0, last))]);
    }
  }
  int gaps_left = 2;  // Each multiplies the size of the buffer.
  Index stride = 1;
  for (const std::size_t axis : innermost_first) {
    if (gaps_left > 0 && one_in(3)) {
      --gaps_left;
      stride = one_in(2) ? stride * between(2, 3) : stride + between(1, 4);
    }
    const Index length = std::max<Index>(shape[axis], 1);
    const bool reversed = one_in(5);
    layout.strides[axis] = reversed ? -stride : stride;
    layout.offset += reversed ? (length - 1) * stride : 0;
    stride *= length;
  }
  return layout;
}

Layout Random::source(const Shape& shape) {
  Layout layout = destination(shape);
  if (!shape.empty() && one_in(8)) {
    layout.strides[to_size(between(0, std::ssize(shape) - 1))] = 0;
  }
  return layout;
}

Tensor Random::values(const Shape& shape, Grid grid) {
  Tensor tensor = filled(shape, 0);
  const auto low = static_cast<Index>(grid.low / grid.step);
  const auto high = static_cast<Index>(grid.high / grid.step);
  for (double& value : tensor.values) {
    while (value == 0) {
      value = static_cast<double>(between(low, high)) * grid.step;
    }
  }
  return tensor;
}

}  // namespace test
