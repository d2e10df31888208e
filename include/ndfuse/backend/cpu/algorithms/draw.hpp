// Fills an array with random numbers, many blocks of the stream at a time.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cpu/simd/vector_loop.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>
#include <ndfuse/functors/random/sampling.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline constexpr index_t blocks_in_group = 32;

// The same word of each block lies in one row, so that a batch holds that word of many blocks.
template <class V>
class RandomGroup {
 public:
  NDFUSE_NOINLINE NDFUSE_FLATTEN RandomGroup(std::uint64_t seed, std::uint64_t draw,
                                             index_t first_block) {
    vector_loop<blocks_in_group>(blocks_in_group, [&](index_t index) {
      words_[0][index] = static_cast<std::uint64_t>(first_block + index);
    });
    for (index_t first = 0; first < blocks_in_group; first += index_t{V::size}) {
      const V block = V::load_unaligned(words_[0] + first);
      V words[] = {block, block >> 32, V(draw), V(draw >> 32U)};
      math::philox_rounds(seed, words);
      NDFUSE_UNROLL
      for (int word = 0; word < 4; ++word) {
        words[word].store_unaligned(words_[word] + first);
      }
    }
  }

  [[nodiscard]] math::RandomBlock operator[](index_t index) const {
    const auto word = [&](int which) { return static_cast<std::uint32_t>(words_[which][index]); };
    return {{word(0), word(1), word(2), word(3)}};
  }

 private:
  std::uint64_t words_[4][blocks_in_group];
};

template <class Distribution, class V = Batch<std::uint64_t>>
NDFUSE_FLATTEN void draw_blocks(const math::Draw<Distribution> draw, index_t begin, index_t end) {
  constexpr int per_block = Distribution::per_block;
  // The array may end inside its last block.
  for (; begin + blocks_in_group <= smaller(end, draw.size / per_block); begin += blocks_in_group) {
    const RandomGroup<V> group(draw.seed, draw.draw, begin);
    auto* const elements = draw.elements + begin * per_block;
    vector_loop<blocks_in_group>(blocks_in_group, [&](index_t block) {
      NDFUSE_UNROLL
      for (int index = 0; index < per_block; ++index) {
        math::store_lane(elements + block * per_block + index,
                         draw.distribution(group[block], index));
      }
    });
  }
  for (; begin < end; ++begin) {
    draw(begin);
  }
}

// This overload gives the same elements as calling the draw for each item would. Batches of two
// would be no quicker than that.
template <class Distribution>
  requires(!math::Draw<Distribution>::fills_blocks && lanes_of<std::uint64_t> > 2)
void run_items(index_t count, index_t cost, const math::Draw<Distribution>& draw) {
  run_item_ranges(count, cost / 4,
                  [&](index_t begin, index_t end) { draw_blocks(draw, begin, end); });
}

template <class V>
NDFUSE_FLATTEN void draw_index_blocks(const math::DrawIndices draw, index_t begin, index_t end) {
  constexpr int per_block = math::DrawIndices::per_item;
  for (; begin + blocks_in_group <= smaller(end, draw.size / per_block); begin += blocks_in_group) {
    const RandomGroup<V> group(draw.seed, draw.draw, begin);
    for (index_t block = 0; block < blocks_in_group; ++block) {
      NDFUSE_UNROLL
      for (int word = 0; word < per_block; ++word) {
        const index_t position = (begin + block) * per_block + word;
        draw.indices[position] = draw.index_at(position, group[block].words[word], draw.draw);
      }
    }
  }
  for (; begin < end; ++begin) {
    draw(begin);
  }
}

// The same for the indices of a sample.
template <class Word = std::uint64_t>
  requires(lanes_of<Word> > 2)
void run_items(index_t count, index_t cost, const math::DrawIndices& draw) {
  run_item_ranges(count, cost / 4, [&](index_t begin, index_t end) {
    draw_index_blocks<Batch<Word>>(draw, begin, end);
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
