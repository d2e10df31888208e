// The kernels of Generator's choice and shuffle. As in random.hpp, every place gives the same bits.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/functors/random/random.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The exponential distribution of mean 1. It never gives 0.
template <std::same_as<double> T>
struct Exponential {
  using Output = T;
  static constexpr int per_block = 2;

  NDFUSE_FN double operator()(const RandomBlock& block, int index) const {
    // 52 bits make a number from 1 up to 2, and so an odd multiple of 2^-53 between 0 and 1.
    const auto bits = std::bit_cast<std::uint64_t>(1.0) | block.part<std::uint64_t>(index) >> 12U;
    return -portable_log(std::bit_cast<double>(bits) - (1 - 0x1p-53));
  }
};

// Fills an array with uniform indices below `count`. With `shrinks`, the index at position i is at
// least i, as a shuffle needs. One work item fills four.
//
// By Lemire's method, an index is the upper half of a 32-bit word times the number of choices. A
// few words would make some indices likelier than others. In place of such a word, and of every
// word where there are 2^32 choices or more, the index takes a whole block of its own.
struct DrawIndices {
  static constexpr int per_item = 4;

  index_t* indices;
  index_t size;
  index_t count;
  bool shrinks;
  std::uint64_t seed;
  std::uint64_t draw;
  const std::uint64_t* draw_offset;  // As in Draw.

  NDFUSE_FN void operator()(index_t item) const {
    const std::uint64_t number = draw_offset == nullptr ? draw : draw + *draw_offset;
    const RandomBlock block = philox(seed, number, static_cast<std::uint64_t>(item));
    NDFUSE_UNROLL
    for (int word = 0; word < per_item; ++word) {
      if (const index_t position = item * per_item + word; position < size) {
        indices[position] = index_at(position, block.words[word], number);
      }
    }
  }

  [[nodiscard]] NDFUSE_FN index_t index_at(index_t position, std::uint32_t word,
                                           std::uint64_t number) const {
    const index_t least = shrinks ? position : 0;
    const auto choices = static_cast<std::uint64_t>(count - least);
    const std::uint64_t scaled = word * choices;
    if ((scaled & 0xFFFF'FFFFU) < choices) [[unlikely]] {
      return least + static_cast<index_t>(checked_draw(scaled, choices, seed, number, position));
    }
    return least + static_cast<index_t>(scaled >> 32U);
  }

 private:
  NDFUSE_RARE NDFUSE_FN static std::uint64_t checked_draw(std::uint64_t scaled,
                                                          std::uint64_t choices, std::uint64_t key,
                                                          std::uint64_t number, index_t position) {
    constexpr std::uint64_t words = std::uint64_t{1} << 32U;
    if (choices < words && scaled % words >= words % choices) {
      return scaled / words;
    }
    const std::uint64_t spare = (std::uint64_t{1} << 63U) + static_cast<std::uint64_t>(position);
    return Integers<std::uint64_t>{0, choices}(philox(key, number, spare), 0);
  }
};

// Finds what Fisher and Yates's shuffle of 0, 1, 2 and so on would give, without making its swaps,
// so that all the results can be found at once and the numbers need not be stored.
//
// Step i swaps position i with a target at or after i, and what it finds there is result i. That is
// the target's own number, unless an earlier step s had the same target. Then it is what position s
// held before step s, which is found in the same way. For the targets [2, 2, 2]:
//
//   step 0 finds 2 there, and leaves 0;  step 1 finds 0, and leaves 1;  step 2 finds 1
struct ResolveSwaps {
  const index_t* targets;  // In a stable order by value.
  const index_t* steps;    // The step of each of those.
  index_t size;
  index_t* results;

  NDFUSE_FN void operator()(index_t item) const {
    index_t position = targets[item];
    for (index_t entry = item; entry > 0 && targets[entry - 1] == position;) {
      position = steps[entry - 1];
      entry = entries_before(position);
    }
    results[steps[item]] = position;
  }

 private:
  // How many entries have a lower target than this step's own position, or have that target and an
  // earlier step.
  [[nodiscard]] NDFUSE_FN index_t entries_before(index_t step) const {
    index_t low = 0;
    for (index_t high = size; low < high;) {
      const index_t middle = low + (high - low) / 2;
      if (targets[middle] < step || (targets[middle] == step && steps[middle] < step)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
