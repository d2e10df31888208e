// CUB's stable radix sort of unsigned keys. It is the only use of CUB, whose kernels the emulator
// cannot run: there, std::stable_sort stands in for it.
#pragma once

#include <cstdint>
#include <utility>

#include <ndfuse/backend/cuda/algorithms/block.hpp>

#if defined(__CUDACC__)
#include <cub/device/device_radix_sort.cuh>
#else
#include <algorithm>
#include <numeric>
#include <vector>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// Two arrays of one size. A sort goes back and forth between them, and leaves `current` naming the
// one that has its result.
template <class T>
struct Alternating {
  T* current;
  T* spare;
};

#if defined(__CUDACC__)

// `sort(memory, bytes)` is a call of CUB's, which without memory says how much it needs.
template <class Sort>
void call_cub(Sort sort, const Cuda& place) {
  const cuda_runtime::DeviceScope scope(place.device);
  std::size_t bytes = 0;
  cuda_runtime::check(sort(nullptr, bytes), "cub::DeviceRadixSort");
  const Scratch<std::byte> memory(larger<index_t>(to_index(bytes), 1), place);
  cuda_runtime::check(sort(memory.data(), bytes), "cub::DeviceRadixSort");
}

// By the lowest `bits` bits, of which there is at least one.
template <class Key>
void radix_sort(Alternating<Key>& keys, index_t count, int bits, const Cuda& place) {
  cub::DoubleBuffer<Key> sides(keys.current, keys.spare);
  const auto sort = [&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(memory, bytes, sides, static_cast<std::uint32_t>(count),
                                          0, bits, cuda_runtime::stream_of(place));
  };
  call_cub(sort, place);
  keys = {sides.Current(), sides.Alternate()};
}

// Each label moves with its key.
template <class Key>
void radix_sort(Alternating<Key>& keys, Alternating<unsigned>& labels, index_t count, int bits,
                const Cuda& place) {
  cub::DoubleBuffer<Key> key_sides(keys.current, keys.spare);
  cub::DoubleBuffer<unsigned> label_sides(labels.current, labels.spare);
  const auto sort = [&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, key_sides, label_sides,
                                           static_cast<std::uint32_t>(count), 0, bits,
                                           cuda_runtime::stream_of(place));
  };
  call_cub(sort, place);
  keys = {key_sides.Current(), key_sides.Alternate()};
  labels = {label_sides.Current(), label_sides.Alternate()};
}

#else

template <class Key>
void radix_sort(Alternating<Key>& keys, Alternating<unsigned>& labels, index_t count, int bits,
                const Cuda& place) {
  const auto sort = [=](index_t /*item*/) {
    const Key mask = largest<Key> >> (8 * size_of<Key> - bits);
    std::vector<index_t> order(to_size(count));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](index_t from) { return keys.current[from] & mask; });
    std::ranges::transform(order, keys.spare, [&](index_t from) { return keys.current[from]; });
    if (labels.current != nullptr) {
      std::ranges::transform(order, labels.spare,
                             [&](index_t from) { return labels.current[from]; });
    }
  };
  launch_for_each(1, sort, place);
  std::swap(keys.current, keys.spare);
  std::swap(labels.current, labels.spare);
}

template <class Key>
void radix_sort(Alternating<Key>& keys, index_t count, int bits, const Cuda& place) {
  Alternating<unsigned> no_labels{};
  radix_sort(keys, no_labels, count, bits, place);
}

#endif

// How many bits the numbers below `count` need, and at least one.
inline int bits_below(index_t count) { return larger(bits_for(count), 1); }

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
