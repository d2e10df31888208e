// The batch type of the host loops. This is the only header that includes xsimd.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/cpu/portable_batch.hpp>

#if !defined(__CUDACC__)
#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns about the deliberately undefined registers in its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <xsimd/xsimd.hpp>
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

static_assert(XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR >= 1402,
              "ndfuse needs xsimd 14.2 or later");
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Op, class T, std::size_t N, class... Batches>
auto apply_to_lanes(Op op, const PortableBatch<T, N>& first, const Batches&... batches) {
  return lanewise(op, first, batches...);
}

template <class T, std::size_t N>
void store_streaming(T* to, const PortableBatch<T, N>& batch) {
  batch.store_unaligned(to);
}

// Bit i tells whether lane i of a mask is true.
template <class T, std::size_t N>
std::uint64_t lane_bits(const PortableBatch<T, N>& mask) {
  std::uint64_t bits = 0;
  for (std::size_t lane = 0; lane < N; ++lane) {
    bits |= std::uint64_t{mask.lane[lane]} << lane;
  }
  return bits;
}

#if defined(__CUDACC__)

template <class T>
using Batch = PortableBatch<T, 16 / sizeof(T)>;

// 16 bytes, the width at which shuffles are cheapest.
template <class T>
using ShortBatch = Batch<T>;

inline const char* simd_name() { return "portable"; }

inline void finish_streaming() {}

template <class T>
void transpose_block(ShortBatch<T>* rows) {
  for (std::size_t row = 0; row < ShortBatch<T>::size; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      std::swap(rows[row].lane[column], rows[column].lane[row]);
    }
  }
}

#else

template <class T>
using Batch = std::conditional_t<math::Number<T>, xsimd::batch<T>,
                                 PortableBatch<T, sizeof(xsimd::batch<float>) / sizeof(T)>>;

// 16 bytes, the width at which shuffles are cheapest.
template <class T>
using ShortBatch = xsimd::make_sized_batch_t<T, 16 / sizeof(T)>;

inline const char* simd_name() { return xsimd::default_arch::name(); }

template <class Op, math::Simd... Batches>
auto apply_to_lanes(Op op, const Batches&... batches) {
  return op(batches...);
}

template <class T>
std::uint64_t lane_bits(const xsimd::batch_bool<T>& mask) {
  return mask.mask();
}

// Stores around the cache. The address must be aligned to the batch.
template <class T>
void store_streaming(T* to, const xsimd::batch<T>& batch) {
  batch.store(to, xsimd::stream_mode{});
}

// Makes this thread's streaming stores visible in order with its later ones.
inline void finish_streaming() {
#if XSIMD_WITH_SSE2
  _mm_sfence();
#endif
}

// Transposes as many batches as each has lanes, by repeated perfect shuffles.
template <class T>
void transpose_block(ShortBatch<T>* rows) {
  constexpr std::size_t size = ShortBatch<T>::size;
  NDFUSE_UNROLL
  for (std::size_t round = 1; round < size; round *= 2) {
    ShortBatch<T> shuffled[size];
    NDFUSE_UNROLL
    for (std::size_t row = 0; row < size / 2; ++row) {
      shuffled[2 * row] = xsimd::zip_lo(rows[row], rows[row + size / 2]);
      shuffled[2 * row + 1] = xsimd::zip_hi(rows[row], rows[row + size / 2]);
    }
    NDFUSE_UNROLL
    for (std::size_t row = 0; row < size; ++row) {
      rows[row] = shuffled[row];
    }
  }
}

// xsimd has no 16-bit floats. These convert a number of them that is a multiple of 8.
#if defined(__AVX2__) && defined(__F16C__)
inline void convert_in_hardware(float* to, const float16* from, index_t count) {
  for (index_t done = 0; done < count; done += 8) {
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done));
    _mm256_storeu_ps(to + done, _mm256_cvtph_ps(halves));
  }
}

inline void convert_in_hardware(float16* to, const float* from, index_t count) {
  for (index_t done = 0; done < count; done += 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from + done), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + done), halves);
  }
}
#endif

#endif

inline constexpr index_t batch_bytes = size_of<Batch<float>>;

template <class T>
inline constexpr index_t lanes_of = batch_bytes / size_of<T>;

template <class V>
V load_batch(const std::byte* from) {
  return V::load_unaligned(reinterpret_cast<const typename V::value_type*>(from));
}

template <class V>
void store_batch(std::byte* to, const V& batch) {
  batch.store_unaligned(reinterpret_cast<typename V::value_type*>(to));
}

// Starts a line on its way to the L2 cache. The address is an integer because it may lie outside
// any array, which is harmless.
inline void prefetch([[maybe_unused]] std::uintptr_t address) {
#if defined(__GNUC__)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
#endif
}

// Joins the lanes of a batch pairwise.
template <class Combine, class T>
T combine_lanes(Combine combine, const Batch<T>& batch) {
  T lanes[Batch<T>::size];
  batch.store_unaligned(lanes);
#if !defined(__CUDACC__)
  if constexpr (std::floating_point<T>) {
    // Narrowing first takes half the time of shuffling the whole register at each step.
    constexpr std::size_t width = ShortBatch<T>::size;
    const auto part = [&](std::size_t index) {
      return ShortBatch<T>::load_unaligned(lanes + index * width);
    };
    auto joined = part(0);
    if constexpr (Batch<T>::size >= 2 * width) {
      joined = combine(joined, part(1));
    }
    NDFUSE_UNROLL
    for (std::size_t index = 2; index < Batch<T>::size / width; index += 2) {
      joined = combine(joined, combine(part(index), part(index + 1)));
    }
    return xsimd::reduce(combine, joined);
  }
#endif
  for (std::size_t half = Batch<T>::size / 2; half > 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane) {
      lanes[lane] = combine(lanes[lane], lanes[lane + half]);
    }
  }
  return lanes[0];
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
