// Loads and stores of the first few lanes of a batch, and moves of lanes that a mask chooses.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include <ndfuse/backend/cpu/simd/shuffles.hpp>

#if defined(__AVX512F__) && !defined(__CUDACC__)
#define NDFUSE_HAS_MASKS
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A bit for each of the first `count` lanes, where there may be none or more than a batch has.
template <class T>
std::uint64_t first_lane_bits(index_t count) {
  static_assert(lanes_of<T> < 64);
  return (std::uint64_t{1} << larger<index_t>(smaller(count, lanes_of<T>), 0)) - 1;
}

// Whether the functions below take 16-bit elements well. They all take those of 32 and 64 bits.
#if defined(__AVX512VBMI2__) && !defined(__CUDACC__)
inline constexpr bool has_partial_16_bits = true;
#else
inline constexpr bool has_partial_16_bits = false;
#endif

// The lanes from `count` on are those of `padding`, and their memory is not read.
template <std::integral T>
Batch<T> load_first(const T* from, index_t count, Batch<T> padding) {
#if defined(NDFUSE_HAS_MASKS)
  const std::uint64_t used = first_lane_bits<T>(count);
  if constexpr (sizeof(T) == 2) {
    return _mm512_mask_loadu_epi16(padding, static_cast<__mmask32>(used), from);
  } else if constexpr (sizeof(T) == 4) {
    return _mm512_mask_loadu_epi32(padding, static_cast<__mmask16>(used), from);
  } else {
    return _mm512_mask_loadu_epi64(padding, static_cast<__mmask8>(used), from);
  }
#else
  if (count >= lanes_of<T>) {
    return Batch<T>::load_unaligned(from);
  }
  if (count <= 0) {
    return padding;
  }
  T lanes[to_size(lanes_of<T>)];
  padding.store_unaligned(lanes);
  std::memcpy(lanes, from, to_size(count) * sizeof(T));
  return Batch<T>::load_unaligned(lanes);
#endif
}

template <std::integral T>
void store_first(T* to, index_t count, Batch<T> batch) {
#if defined(NDFUSE_HAS_MASKS)
  const std::uint64_t used = first_lane_bits<T>(count);
  if constexpr (sizeof(T) == 2) {
    _mm512_mask_storeu_epi16(to, static_cast<__mmask32>(used), batch);
  } else if constexpr (sizeof(T) == 4) {
    _mm512_mask_storeu_epi32(to, static_cast<__mmask16>(used), batch);
  } else {
    _mm512_mask_storeu_epi64(to, static_cast<__mmask8>(used), batch);
  }
#else
  if (count >= lanes_of<T>) {
    batch.store_unaligned(to);
  } else if (count > 0) {
    T lanes[to_size(lanes_of<T>)];
    batch.store_unaligned(lanes);
    std::memcpy(to, lanes, to_size(count) * sizeof(T));
  }
#endif
}

#if defined(__AVX2__) && !defined(__CUDACC__)

inline constexpr bool can_partition_lanes = true;

// For each choice among `Lanes` lanes, a permutation of eight parts that puts the chosen lanes
// first. Each byte names the source of one part.
template <unsigned Lanes>
inline constexpr auto partitions = [] {
  constexpr unsigned parts = 8 / Lanes;
  std::array<std::uint64_t, (1U << Lanes)> table{};
  for (unsigned chosen = 0; chosen < table.size(); ++chosen) {
    unsigned shift = 0;
    for (const unsigned wanted : {1U, 0U}) {
      for (unsigned part = 0; part < 8; ++part) {
        if ((chosen >> (part / parts) & 1U) == wanted) {
          table[chosen] |= std::uint64_t{part} << shift;
          shift += 8;
        }
      }
    }
  }
  return table;
}();

// A shuffle pattern that reverses the lanes.
template <std::size_t Size>
struct Backward {
  static constexpr std::size_t source(std::size_t lane) { return Size - 1 - lane; }
};

// Moves the lanes whose bit is set to the start, in their order, and the others to the end.
template <std::integral T>
Batch<T> partition_lanes(Batch<T> batch, std::uint64_t chosen) {
  [[maybe_unused]] const auto sources = [&]<class V>(const V& /*batch*/) {
    return _mm_loadl_epi64(
        reinterpret_cast<const __m128i*>(&partitions<unsigned{V::size}>[chosen]));
  };
#if defined(NDFUSE_HAS_MASKS)
  [[maybe_unused]] const auto backward = [](Batch<T> x) {
    return shuffle_lanes<Backward<Batch<T>::size>>(x, x);
  };
  if constexpr (sizeof(T) == 2) {
    const auto mask = static_cast<__mmask32>(chosen);
    return _mm512_mask_compress_epi16(backward(_mm512_maskz_compress_epi16(~mask, batch)), mask,
                                      batch);
  } else if constexpr (sizeof(T) == 4) {
    const auto mask = static_cast<__mmask16>(chosen);
    return _mm512_mask_compress_epi32(
        backward(_mm512_maskz_compress_epi32(_mm512_knot(mask), batch)), mask, batch);
  } else {
    return _mm512_maskz_permutexvar_epi64(0xFF, _mm512_maskz_cvtepu8_epi64(0xFF, sources(batch)),
                                          batch);
  }
#else
  return _mm256_permutevar8x32_epi32(batch, _mm256_cvtepu8_epi32(sources(batch)));
#endif
}

#else

inline constexpr bool can_partition_lanes = false;

template <std::integral T>
Batch<T> partition_lanes(Batch<T> batch, std::uint64_t chosen) = delete;

#endif

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#undef NDFUSE_HAS_MASKS
