#include <algorithm>
#include <cstdint>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/shape/overlap.hpp>

#include "support/random.hpp"

namespace {

struct Placed {
  ndfuse::detail::Operand operand{};
  std::vector<bool> bytes = std::vector<bool>(4096);
};

// A small view of elements of any size, with any strides, and the bytes that it covers.
Placed placed_at_random(test::Random& random, std::byte* memory) {
  Placed placed;
  auto& operand = placed.operand;
  test::Layout layout{{}, {}, 0};
  const test::Index start = random.between(2000, 2060);
  operand.data = memory + start;
  operand.item_size = random.between(1, 6);
  operand.rank = static_cast<int>(random.between(0, 3));
  for (int axis = 0; axis < operand.rank; ++axis) {
    operand.extents[axis] = layout.shape.emplace_back(random.between(2, 4));
    operand.strides[axis] = layout.strides.emplace_back(random.between(-20, 20));
  }
  for (const test::Index position : test::positions(layout)) {
    std::fill_n(placed.bytes.begin() + start + position * operand.item_size, operand.item_size,
                true);
  }
  return placed;
}

}  // namespace

TEST_CASE("two views share memory just when a byte is in both") {
  std::vector<std::byte> memory(4096);
  test::Random random(61);
  int sharing = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Placed a = placed_at_random(random, memory.data());
    const Placed b = placed_at_random(random, memory.data());
    bool shared = false;
    for (std::size_t byte = 0; byte < memory.size(); ++byte) {
      shared = shared || (a.bytes[byte] && b.bytes[byte]);
    }
    sharing += int{shared};
    REQUIRE(ndfuse::detail::may_share_memory(a.operand, b.operand) == shared);
  }
  CHECK((sharing > 200 && sharing < 800));
}
