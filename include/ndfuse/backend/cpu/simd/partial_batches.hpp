// Loads and stores of the first few lanes of a batch, and moves of lanes that a mask chooses.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include <ndfuse/backend/cpu/simd/simd.hpp>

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

// The lanes from `count` on are those of `padding`, and their memory is not read. An element takes
// 4 or 8 bytes.
template <class T>
Batch<T> load_first(const T* from, index_t count, Batch<T> padding) {
#if defined(NDFUSE_HAS_MASKS)
  const auto words = static_cast<__mmask16>(first_lane_bits<float>(count * (size_of<T> / 4)));
  const Batch<std::int32_t> loaded =
      _mm512_mask_loadu_epi32(xsimd::bitwise_cast<std::int32_t>(padding), words, from);
  return xsimd::bitwise_cast<T>(loaded);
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

template <class T>
void store_first(T* to, index_t count, Batch<T> batch) {
#if defined(NDFUSE_HAS_MASKS)
  const auto words = static_cast<__mmask16>(first_lane_bits<float>(count * (size_of<T> / 4)));
  _mm512_mask_storeu_epi32(to, words, xsimd::bitwise_cast<std::int32_t>(batch));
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

// Moves the lanes whose bit is set to the start, in their order, and the others to the end.
template <std::integral T>
Batch<T> partition_lanes(Batch<T> batch, std::uint64_t chosen) {
  if constexpr (lanes_of<T> <= 8) {
    const auto& table = partitions<unsigned{lanes_of<T>}>;
    const __m128i sources = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&table[chosen]));
#if defined(NDFUSE_HAS_MASKS)
    return _mm512_maskz_permutexvar_epi64(0xFF, _mm512_maskz_cvtepu8_epi64(0xFF, sources), batch);
  } else {
    const auto mask = static_cast<__mmask16>(chosen);
    const __m512i backward = _mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i others = _mm512_maskz_compress_epi32(_mm512_knot(mask), batch);
    return _mm512_mask_compress_epi32(_mm512_maskz_permutexvar_epi32(0xFFFF, backward, others),
                                      mask, batch);
#else
    return _mm256_permutevar8x32_epi32(batch, _mm256_cvtepu8_epi32(sources));
#endif
  }
}

#else

inline constexpr bool can_partition_lanes = false;

template <std::integral T>
Batch<T> partition_lanes(Batch<T> batch, std::uint64_t chosen) = delete;

#endif

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#undef NDFUSE_HAS_MASKS
