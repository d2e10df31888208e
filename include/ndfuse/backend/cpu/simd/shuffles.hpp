// Shuffles, which move lanes between batches. They reduce the lanes of many rows at once, and split
// and interleave the channels of pixels.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>

#include <ndfuse/backend/cpu/simd/simd.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Pattern, class V, std::size_t... Lane>
V shuffle_lanes(const V& a, const V& b, std::index_sequence<Lane...> /*lanes*/) {
  using T = typename V::value_type;
#if !defined(__CUDACC__) && (defined(__clang__) || __GNUC__ >= 12)
  // This avoids xsimd::shuffle, which in version 14.2 mistakes some other patterns for a zip.
  if constexpr (math::Simd<V>) {
    using Vector [[gnu::vector_size(sizeof(V))]] = T;
    const Vector mixed = __builtin_shufflevector(
        __builtin_bit_cast(Vector, a), __builtin_bit_cast(Vector, b), Pattern::source(Lane)...);
    return __builtin_bit_cast(V, mixed);
  }
#endif
  T both[2 * V::size];
  a.store_unaligned(both);
  b.store_unaligned(both + V::size);
  const T mixed[] = {both[Pattern::source(Lane)]...};
  return V::load_unaligned(mixed);
}

// Lane i of the result is lane Pattern::source(i) of `a` followed by `b`.
template <class Pattern, class V>
V shuffle_lanes(const V& a, const V& b) {
  return shuffle_lanes<Pattern>(a, b, std::make_index_sequence<V::size>{});
}

// A shuffle pattern that picks the even groups of lanes, or the odd ones. Each span of `Span` lanes
// in the result has those of the first batch and then those of the second. With one span and groups
// of one lane, the even pattern turns [a0 a1 a2 a3] and [b0 b1 b2 b3] into [a0 a2 b0 b2].
template <std::size_t Size, std::size_t Span, std::size_t Group, bool Odd>
struct Unzip {
  static constexpr std::size_t source(std::size_t lane) {
    const std::size_t batch = lane % Span / (Span / 2);
    const std::size_t place = lane % (Span / 2);
    return batch * Size + lane / Span * Span + (place / Group * 2 + Odd) * Group + place % Group;
  }
};

template <std::size_t Rows, class Combine, class V>
V join_some_rows(Combine combine, const V* rows, index_t count) {
  if constexpr (Rows == 1) {
    return rows[0];
  } else {
    constexpr auto half = static_cast<index_t>(Rows / 2);
    const V a = join_some_rows<Rows / 2>(combine, rows, count);
    const V b = count > half ? join_some_rows<Rows / 2>(combine, rows + half, count - half) : a;
    // Shuffle within 16-byte blocks first, and then whole blocks, since x86 does each of those in
    // one instruction.
    constexpr std::size_t short_size = 16 / sizeof(typename V::value_type);
    constexpr std::size_t span = Rows <= short_size ? short_size : V::size;
    constexpr std::size_t group = Rows <= short_size ? 1 : short_size;
    return combine(shuffle_lanes<Unzip<V::size, span, group, false>>(a, b),
                   shuffle_lanes<Unzip<V::size, span, group, true>>(a, b));
  }
}

// Reduces the lanes of `count` batches at once: lane i of the result combines all the lanes of
// rows[i], pairwise and in the same order for every i. Lanes from `count` on repeat earlier ones.
// Each level combines the even lanes of two batches with their odd lanes, so a row costs about two
// shuffles. Summing four rows of four lanes:
//
//   [a0 a1 a2 a3]  [b0 b1 b2 b3]      [c0 c1 c2 c3]  [d0 d1 d2 d3]
//     [a0+a1 a2+a3 b0+b1 b2+b3]         [c0+c1 c2+c3 d0+d1 d2+d3]
//                    [sum(a) sum(b) sum(c) sum(d)]
template <class Combine, class V>
NDFUSE_FLATTEN NDFUSE_NOINLINE V join_rows(Combine combine, const V* rows, index_t count) {
  // A full batch of short rows has little else to do, so it is spared the tests of the count.
  if constexpr (V::size <= 16) {
    if (count == index_t{V::size}) {
      return join_some_rows<V::size>(combine, rows, V::size);
    }
  }
  return join_some_rows<V::size>(combine, rows, count);
}

// Transposes `Count` batches, which lie `Apart` from each other, in each span of their lanes. The
// groups of lanes in a span move as wholes.
template <std::size_t Count, std::size_t Apart, std::size_t Group, class V>
void transpose_groups(V* rows) {
  NDFUSE_UNROLL
  for (std::size_t round = 1; round < Count; round *= 2) {
    V unzipped[Count];
    NDFUSE_UNROLL
    for (std::size_t pair = 0; pair < Count / 2; ++pair) {
      const V a = rows[2 * pair * Apart];
      const V b = rows[(2 * pair + 1) * Apart];
      unzipped[pair] = shuffle_lanes<Unzip<V::size, Count * Group, Group, false>>(a, b);
      unzipped[pair + Count / 2] = shuffle_lanes<Unzip<V::size, Count * Group, Group, true>>(a, b);
    }
    NDFUSE_UNROLL
    for (std::size_t row = 0; row < Count; ++row) {
      rows[row * Apart] = unzipped[row];
    }
  }
}

// Transposes as many batches as a batch has lanes: within each 16-byte block, and then the blocks.
template <class V>
void transpose_batches(V* rows) {
  constexpr std::size_t block = 16 / sizeof(typename V::value_type);
  NDFUSE_UNROLL
  for (std::size_t first = 0; first < V::size; first += block) {
    transpose_groups<block, 1, 1>(rows + first);
  }
  if constexpr (V::size > block) {
    NDFUSE_UNROLL
    for (std::size_t first = 0; first < block; ++first) {
      transpose_groups<V::size / block, block, block>(rows + first);
    }
  }
}

// A batch whose lane i is lane Pattern::source(i) of the first `Count` batches laid end to end.
template <class Pattern, std::size_t Count, class V>
struct Gather {
  // The first shuffle takes lanes from two batches, and each later one brings in one more batch.
  static constexpr std::size_t source(std::size_t lane) {
    const std::size_t from = Pattern::source(lane);
    if (from / V::size == Count - 1) {
      return V::size + from % V::size;
    }
    return Count == 2 ? from % V::size : lane;
  }

  static V from(const V* batches) {
    if constexpr (Count == 1) {
      return batches[0];
    } else {
      return shuffle_lanes<Gather>(Gather<Pattern, Count - 1, V>::from(batches),
                                   batches[Count - 1]);
    }
  }
};

// A shuffle pattern that picks one channel of interleaved pixels, such as each G of RGBRGB.
template <std::size_t Channels, std::size_t Channel>
struct OneChannel {
  static constexpr std::size_t source(std::size_t lane) { return lane * Channels + Channel; }
};

// The opposite pattern. Interleaving one batch of each channel gives `Channels` batches of pixels,
// and this picks the one numbered `Part`.
template <std::size_t Size, std::size_t Channels, std::size_t Part>
struct Interleaved {
  static constexpr std::size_t source(std::size_t lane) {
    return (Part * Size + lane) % Channels * Size + (Part * Size + lane) / Channels;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
