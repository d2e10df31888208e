// Sorts and selects unsigned keys in place, by a quicksort that works on whole batches.
#pragma once

#include <bit>
#include <cstdint>

#include <ndfuse/backend/cpu/algorithms/sorting_network.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Moves the keys below a pivot to the front, a batch at a time (Bramas, 2017). A block from each
// end is set aside first, which leaves two gaps:
//
//   | below | gap |    unread    | gap | not below |
//
// Each batch is partitioned within its register and stored whole into both gaps, and each side
// keeps only its own lanes. The next block is read from beside the smaller gap, so neither closes.
template <class Key>
class BatchPartition {
 public:
  BatchPartition(Key* keys, index_t count, Key pivot)
      : pivot_(pivot), below_end_(keys), others_(keys + count) {}

  // Returns the end of the keys that are below the pivot. There must be two blocks of keys.
  Key* run() {
    const Key* unread = below_end_ + block_size;
    const Key* unread_end = others_ - block_size;
    const Block first(below_end_);
    const Block last(unread_end);
    while (unread_end - unread >= block_size) {
      if (unread - below_end_ <= block_size) {
        unread += block_size;
        place(Block(unread - block_size), block_size);
      } else {
        unread_end -= block_size;
        place(Block(unread_end), block_size);
      }
    }
    place(Block(unread), unread_end - unread);
    place(first, block_size);
    place(last, block_size);
    return below_end_;
  }

 private:
  using V = Batch<Key>;

  static constexpr index_t lanes = lanes_of<Key>;
  static constexpr index_t batches = 8;
  static constexpr index_t block_size = batches * lanes;
  static_assert(2 * block_size <= most_keys_in_network<Key>);

  struct Block {
    explicit Block(const Key* keys) {
      NDFUSE_UNROLL
      for (index_t batch = 0; batch < batches; ++batch) {
        at[batch] = V::load_unaligned(keys + batch * lanes);
      }
    }

    V at[to_size(batches)];
  };

  // Places the first `count` keys of the block. Its other lanes land between the two sides.
  void place(const Block& block, index_t count) {
    NDFUSE_UNROLL
    for (index_t batch = 0; batch < batches; ++batch) {
      const std::uint64_t used = first_lane_bits<Key>(count - batch * lanes);
      const std::uint64_t below = lane_bits(block.at[batch] < pivot_) & used;
      const V parted =
          partition_lanes<Key>(block.at[batch], below | (first_lane_bits<Key>(lanes) ^ used));
      parted.store_unaligned(below_end_);
      parted.store_unaligned(others_ - lanes);
      below_end_ += std::popcount(below);
      others_ -= std::popcount(used) - std::popcount(below);
    }
  }

  V pivot_;
  Key* below_end_;
  Key* others_;
};

// Returns how many keys are below the pivot, which it moves to the front.
template <class Key>
NDFUSE_NOINLINE NDFUSE_FLATTEN index_t partition_keys(Key* keys, index_t count, Key pivot) {
  if constexpr (can_partition_lanes) {
    return BatchPartition<Key>(keys, count, pivot).run() - keys;
  } else {
    // Lomuto's method, in which every key is swapped so that there is no branch.
    index_t below = 0;
    for (index_t index = 0; index < count; ++index) {
      const Key key = keys[index];
      keys[index] = keys[below];
      keys[below] = key;
      below += index_t{key < pivot};
    }
    return below;
  }
}

// Some keys that are still to be put in order. Every split narrows their bounds, which is how a run
// of equal keys is recognised. If sampled pivots fail for too long, the bounds are halved instead,
// so no input takes quadratic time.
template <class Key>
struct UnsortedKeys {
  Key* keys;
  index_t count;
  Key least = 0;
  Key greatest = largest<Key>;
  int samplings_left = 2 * static_cast<int>(std::bit_width(to_size(count)));

  [[nodiscard]] bool needs_split() const {
    return count > most_keys_in_network<Key> && least != greatest;
  }

  // Returns the smaller keys, of which there are about `rank`, and keeps the others.
  UnsortedKeys split(index_t rank) {
    const auto middle = static_cast<Key>(least + (greatest - least) / 2);
    const Key guess = --samplings_left >= 0 ? estimate(rank) : middle;
    const Key pivot = larger(guess, static_cast<Key>(least + 1));
    const UnsortedKeys below{keys, partition_keys(keys, count, pivot), least,
                             static_cast<Key>(pivot - 1), samplings_left};
    keys += below.count;
    count -= below.count;
    least = pivot;
    return below;
  }

  // For keys that need no split.
  void finish() const {
    if (count > 1 && least != greatest) {
      sort_few_keys(keys, count);
    }
  }

 private:
  // The key of about this rank, from a sample. The sample has one key of each of its stretches of
  // the keys, at an irregular place, so that no period in the input misleads it.
  [[nodiscard]] NDFUSE_NOINLINE Key estimate(index_t rank) const {
    constexpr index_t most = smaller<index_t>(64, most_keys_in_network<Key>);
    const index_t size = count < 4096 ? 16 : most;
    const index_t stretch = count < 4096 ? count / 16 : count / most;
    Key sample[to_size(most)];
    for (index_t index = 0; index < size; ++index) {
      const index_t jitter = (index * index * 157 + stretch) % 256;
      sample[index] = keys[index * stretch + stretch * jitter / 256];
    }
    sort_few_keys(sample, size);
    return sample[smaller(rank / stretch, size - 1)];
  }
};

template <class Key>
void sort_unsorted(UnsortedKeys<Key> rest) {
  while (rest.needs_split()) {
    sort_unsorted(rest.split(rest.count / 2));
  }
  rest.finish();
}

template <class Key>
NDFUSE_NOINLINE void sort_keys(Key* keys, index_t count) {
  if (count > most_keys_in_network<Key>) {
    sort_unsorted<Key>({keys, count});
  } else if (count > 1) {
    sort_few_keys(keys, count);
  }
}

// Puts the key of this rank in its place, with none larger before it and none smaller after it.
template <class Key>
NDFUSE_NOINLINE void select_key(Key* keys, index_t count, index_t rank) {
  UnsortedKeys<Key> rest{keys, count};
  while (rest.needs_split()) {
    // Aiming a little toward the middle makes it likely that the shorter side is the one to keep.
    const index_t wanted = keys + rank - rest.keys;
    const UnsortedKeys<Key> below = rest.split(wanted + (rest.count / 2 - wanted) / 4);
    if (wanted < below.count) {
      rest = below;
    }
  }
  rest.finish();
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
