// Loads and stores that convert between a batch and narrower elements in memory, so that
// the conversion is part of a segment's loop. xsimd has neither 16-bit floats nor widening loads.
// A conversion that has no specialisation here becomes a call node, which runs as a separate loop
// through a buffer.
#pragma once

#include <bit>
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
  static __m512i to_upper_halves(Bits bits) {
#if defined(__AVX512BW__)
    const __m512i sources =
        _mm512_set_epi32(15 << 16, 14 << 16, 13 << 16, 12 << 16, 11 << 16, 10 << 16, 9 << 16,
                         8 << 16, 7 << 16, 6 << 16, 5 << 16, 4 << 16, 3 << 16, 2 << 16, 1 << 16, 0);
    return _mm512_maskz_permutexvar_epi16(0xAAAA'AAAA, sources, _mm512_castsi256_si512(bits));
#else
    return _mm512_maskz_slli_epi32(all, _mm512_maskz_cvtepu16_epi32(all, bits), 16);
#endif
  }
  static __m512 to_floats(Bits bits) { return _mm512_maskz_cvtph_ps(all, bits); }
  static Bits from_floats(__m512 x) {
    return _mm512_maskz_cvtps_ph(all, x, _MM_FROUND_TO_NEAREST_INT);
  }
#else
  using Bits = __m128i;

  static __m256i from_bytes(const std::byte* from) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
  }
  static __m256i to_upper_halves(Bits bits) {
    // A byte of the pattern that has its top bit set gives 0.
    const __m256i sources = _mm256_setr_epi32(0x0100'8080, 0x0302'8080, 0x0504'8080, 0x0706'8080,
                                              0x0908'8080, 0x0B0A'8080, 0x0D0C'8080, 0x0F0E'8080);
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(bits), sources);
  }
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

template <Integer Byte>
  requires(sizeof(Byte) == 1)
struct Storage<std::int32_t, Byte> {
  static Batch<std::int32_t> load(const std::byte* from) {
    const Batch<std::int32_t> bytes(HalfBatch::from_bytes(from));
    return std::is_signed_v<Byte> ? (bytes << 24) >> 24 : bytes;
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
    return xsimd::bitwise_cast<float>(Words(HalfBatch::to_upper_halves(HalfBatch::load(from))));
  }

  // AVX-512's own conversion flushes subnormals to zero, so a batch that has one is rounded with
  // integer arithmetic.
  static void store(std::byte* to, const Batch<float>& batch) {
#if defined(__AVX512BF16__) && defined(__AVX512VBMI2__) && defined(__AVX512DQ__)
    constexpr int subnormal = 0x20;
    if (_mm512_fpclass_ps_mask(batch, subnormal) == 0) [[likely]] {
      HalfBatch::store(to, std::bit_cast<HalfBatch::Bits>(_mm512_cvtneps_pbh(batch)));
      return;
    }
#endif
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
