// Moves lanes between batches.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

#include <ndfuse/backend/cpu/simd/simd.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Pattern, class V, std::size_t... Lane>
V shuffle_lanes(const V& a, const V& b, std::index_sequence<Lane...> /*lanes*/) {
  using T = typename V::value_type;
#if !defined(__CUDACC__) && (defined(__clang__) || __GNUC__ >= 12)
  // Not xsimd::shuffle, which in 14.2 takes some patterns for a zip that they are not.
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

// Within each span, the even or the odd groups of the first batch and then those of the second.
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
    // First within 16 bytes and then between them, since x86 does each in one instruction.
    constexpr std::size_t short_size = 16 / sizeof(typename V::value_type);
    constexpr std::size_t span = Rows <= short_size ? short_size : V::size;
    constexpr std::size_t group = Rows <= short_size ? 1 : short_size;
    return combine(shuffle_lanes<Unzip<V::size, span, group, false>>(a, b),
                   shuffle_lanes<Unzip<V::size, span, group, true>>(a, b));
  }
}

// Lane i of the result joins the lanes of rows[i], pairwise and in the same order for every i.
// Lanes from `count` on repeat earlier ones. Rows share the shuffles, so each costs about two.
template <class Combine, class V>
NDFUSE_FLATTEN NDFUSE_NOINLINE V join_rows(Combine combine, const V* rows, index_t count) {
  return join_some_rows<V::size>(combine, rows, count);
}

// A batch whose lane i is lane Pattern::source(i) of the first `Count` batches laid end to end.
template <class Pattern, std::size_t Count, class V>
struct Gather {
  // The first shuffle draws on two batches, and each further one on one more.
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

// One channel of interleaved pixels, as the Gs of RGBRGB.
template <std::size_t Channels, std::size_t Channel>
struct OneChannel {
  static constexpr std::size_t source(std::size_t lane) { return lane * Channels + Channel; }
};

// One batch of the pixels that a batch of each channel makes.
template <std::size_t Size, std::size_t Channels, std::size_t Part>
struct Interleaved {
  static constexpr std::size_t source(std::size_t lane) {
    return (Part * Size + lane) % Channels * Size + (Part * Size + lane) / Channels;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
