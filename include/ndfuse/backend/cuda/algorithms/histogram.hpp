// Finds the range of some integers, and counts how often each appears. Both use atomic operations
// on integers, which give the same result in any order.
#pragma once

#include <ndfuse/backend/cuda/algorithms/parts.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

using AtomicCount = unsigned long long;

// The least key has its bits inverted, so that both bounds start from 0 and only grow.
struct KeyBounds {
  AtomicCount least_inverted;
  AtomicCount greatest;

  friend __device__ KeyBounds operator+(KeyBounds a, KeyBounds b) {
    return {larger(a.least_inverted, b.least_inverted), larger(a.greatest, b.greatest)};
  }
};

template <class T>
struct FindBounds {
  using Shared = KeyBounds[block_warps];

  const T* elements;
  Parts parts;
  KeyBounds* bounds;

  __device__ void operator()(index_t block, Shared& shared) const {
    T least = largest<T>;
    T greatest = lowest<T>;
    visit_part(elements, parts[block], [&](index_t /*position*/, T element) {
      least = smaller(least, element);
      greatest = larger(greatest, element);
    });
    const math::OrderKey<T> key_of{};
    const KeyBounds found =
        block_sum(KeyBounds{~AtomicCount{key_of(least)}, key_of(greatest)}, shared).total;
    if (thread_number() == 0) {
      atomicMax(&bounds->least_inverted, found.least_inverted);
      atomicMax(&bounds->greatest, found.greatest);
    }
  }
};

template <class T>
Extremes<T> find_extremes(const T* elements, index_t size, const Cuda& place) {
  using Key = math::key_t<T>;
  const Scratch<KeyBounds> bounds(1, place);
  const Parts parts = Parts::to_fill(place, 1, size);
  clear(bounds.data(), 1, place);
  launch_blocks(parts.per_row, FindBounds<T>{elements, parts, bounds.data()}, place);
  const KeyBounds found = read_back(bounds.data(), place);
  const math::OrderKey<T> key_of{};
  return {key_of.element(static_cast<Key>(~found.least_inverted)),
          key_of.element(static_cast<Key>(found.greatest))};
}

// A block counts in shared memory. If the bins do not fit there, bin b may use slot b % 4096, and
// the first bin to ask for a slot owns it. The other bins are counted directly in global memory. A
// frequent bin is likely to own its slot, so threads seldom queue for one global address.
template <class T>
struct CountBins {
  static constexpr unsigned slots = 4096;

  struct Shared {
    unsigned counts[slots];
    unsigned owners[slots];  // b / 4096 + 1, or 0 for none yet.
  };

  const T* elements;
  T first_bin;
  index_t bins;
  Parts parts;
  AtomicCount* counts;

  __device__ void operator()(index_t block, Shared& shared) const {
    const auto used = static_cast<unsigned>(smaller<index_t>(bins, slots));
    for (unsigned slot = threadIdx.x; slot < used; slot += block_threads) {
      shared.counts[slot] = 0;
      shared.owners[slot] = bins <= slots ? 1 : 0;
    }
    __syncthreads();
    visit_part(elements, parts[block], [&](index_t /*position*/, T element) {
      const auto bin = static_cast<std::uint64_t>(element) - static_cast<std::uint64_t>(first_bin);
      const auto slot = static_cast<unsigned>(bin % slots);
      if (bins <= slots || owns(shared.owners[slot], static_cast<unsigned>(bin / slots + 1))) {
        atomicAdd(&shared.counts[slot], 1U);
      } else {
        atomicAdd(&counts[bin], AtomicCount{1});
      }
    });
    __syncthreads();
    for (unsigned slot = threadIdx.x; slot < used; slot += block_threads) {
      if (shared.counts[slot] != 0) {
        atomicAdd(&counts[index_t{shared.owners[slot] - 1} * slots + slot],
                  AtomicCount{shared.counts[slot]});
      }
    }
  }

 private:
  __device__ static bool owns(unsigned& owner, unsigned claim) {
    const unsigned before = atomicCAS(&owner, 0U, claim);
    return before == 0 || before == claim;
  }
};

template <class T>
void count_bins(const T* elements, index_t size, T first_bin, index_t* counts, index_t bins,
                const Cuda& place) {
  // A block's counts have 32 bits.
  const index_t least_parts = divide_up(size, index_t{1} << 31);
  const Parts parts =
      Parts::of(size, larger(Parts::to_fill(place, 1, size).per_row, least_parts), stream_tile);
  launch_blocks(
      parts.per_row,
      CountBins<T>{elements, first_bin, bins, parts, reinterpret_cast<AtomicCount*>(counts)},
      place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
