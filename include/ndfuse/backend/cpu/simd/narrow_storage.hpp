// Loads and stores that convert between floats in a batch and narrower elements in memory, so that
// the conversion is part of a segment's loop. xsimd has neither 16-bit floats nor widening loads.
// A conversion that has no specialisation here becomes a call node, which runs as a separate loop
// through a buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ndfuse/backend/cpu/simd/shuffles.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// How a batch of T is read from and written to elements of type Stored.
template <class T, class Stored>
struct Storage {};

template <class T>
struct Storage<T, T> {
  static Batch<T> load(const std::byte* from) { return load_batch<Batch<T>>(from); }
  static void store(std::byte* to, const Batch<T>& batch) { store_batch(to, batch); }
};

template <class Stored, class T>
concept LoadsAs = !std::same_as<Stored, T> && requires { &Storage<T, Stored>::load; };

template <class T, class Stored>
concept StoresAs = !std::same_as<Stored, T> && requires { &Storage<T, Stored>::store; };

#if defined(__AVX2__) && defined(__F16C__) && !defined(__CUDACC__)

// A half-width register of 16-bit values, and its conversions to and from full batches. The masked
// intrinsics are used because GCC 12 warns about its own definitions of the plain ones.
struct HalfBatch {
#if defined(__AVX512F__)
  using Bits = __m256i;
  static constexpr __mmask16 all = 0xFFFF;

  static __m512i from_bytes(const std::byte* from) {
    return _mm512_maskz_cvtepu8_epi32(all, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
  static __m512i to_words(Bits bits) { return _mm512_maskz_cvtepu16_epi32(all, bits); }
  static __m512 to_floats(Bits bits) { return _mm512_maskz_cvtph_ps(all, bits); }
  static Bits from_floats(__m512 x) {
    return _mm512_maskz_cvtps_ph(all, x, _MM_FROUND_TO_NEAREST_INT);
  }
#else
  using Bits = __m128i;

  static __m256i from_bytes(const std::byte* from) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
  }
  static __m256i to_words(Bits bits) { return _mm256_cvtepu16_epi32(bits); }
  static __m256 to_floats(Bits bits) { return _mm256_cvtph_ps(bits); }
  static Bits from_floats(__m256 x) { return _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT); }
#endif

  static Bits load(const std::byte* from) {
    Bits bits;
    std::memcpy(&bits, from, sizeof bits);
    return bits;
  }

  static void store(std::byte* to, Bits bits) { std::memcpy(to, &bits, sizeof bits); }
};

template <>
struct Storage<float, std::uint8_t> {
  static Batch<float> load(const std::byte* from) {
    return xsimd::to_float(Batch<std::int32_t>(HalfBatch::from_bytes(from)));
  }
};

template <>
struct Storage<float, float16> {
  static Batch<float> load(const std::byte* from) {
    return HalfBatch::to_floats(HalfBatch::load(from));
  }

  static void store(std::byte* to, const Batch<float>& batch) {
    HalfBatch::store(to, HalfBatch::from_floats(batch));
  }
};

template <>
struct Storage<float, bfloat16> {
  using Words = Batch<std::uint32_t>;

  static Batch<float> load(const std::byte* from) {
    return xsimd::bitwise_cast<float>(Words(HalfBatch::to_words(HalfBatch::load(from))) << 16);
  }

  // This rounds with integer arithmetic, because AVX-512's own conversion flushes subnormals to
  // zero.
  static void store(std::byte* to, const Batch<float>& batch) {
    const auto bits = xsimd::bitwise_cast<std::uint32_t>(batch);
    const Words rounded = select(xsimd::batch_bool_cast<std::uint32_t>(xsimd::isnan(batch)),
                                 bits | 0x40'0000U, bits + 0x7FFFU + (bits >> 16 & 1U));
    const auto halves = xsimd::bitwise_cast<std::uint16_t>(rounded);
    const auto upper = shuffle_lanes<OneChannel<2, 1>>(halves, halves);
    std::memcpy(to, &upper.data, sizeof(HalfBatch::Bits));
  }
};

#endif

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
