// The batch type of the host loops. This is the only header that includes xsimd.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <ndfuse/backend/cpu/simd/portable_batch.hpp>
#include <ndfuse/core/dtype.hpp>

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

#if XSIMD_WITH_NEON64 && !XSIMD_WITH_SVE
// For floats on AArch64, xsimd uses the division and the square root of 32-bit Arm, which refine an
// estimate. They round wrongly, and give NaN for 0 / 1e-45 and for the root of infinity. Replacing
// them here also fixes those of xsimd's own functions that divide.
namespace xsimd::kernel {

template <>
XSIMD_INLINE batch<float> div<default_arch>(const batch<float>& a, const batch<float>& b,
                                            requires_arch<neon>) noexcept {
  return vdivq_f32(a, b);
}

template <>
XSIMD_INLINE batch<float> sqrt<default_arch>(const batch<float>& x, requires_arch<neon>) noexcept {
  return vsqrtq_f32(x);
}

}  // namespace xsimd::kernel
#endif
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

template <class T, std::size_t N>
T sum_of_lanes(const PortableBatch<T, N>& batch) {
  T sum = batch.lane[0];
  for (std::size_t lane = 1; lane < N; ++lane) {
    sum += batch.lane[lane];
  }
  return sum;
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

// A batch of 16 bytes, the width at which shuffles are cheapest.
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

// A batch of 16 bytes, the width at which shuffles are cheapest.
template <class T>
using ShortBatch = xsimd::make_sized_batch_t<T, 16 / sizeof(T)>;

inline const char* simd_name() { return xsimd::default_arch::name(); }

template <class Op, math::Simd... Batches>
auto apply_to_lanes(Op op, const Batches&... batches) {
  return op(batches...);
}

template <class T, class Arch>
std::uint64_t lane_bits(const xsimd::batch_bool<T, Arch>& mask) {
  return mask.mask();
}

template <class T>
T sum_of_lanes(const xsimd::batch<T>& batch) {
  return xsimd::reduce_add(batch);
}

// A non-temporal store, which bypasses the cache. The address must be aligned to the batch.
template <class T>
void store_streaming(T* to, const xsimd::batch<T>& batch) {
  batch.store(to, xsimd::stream_mode{});
}

// A fence that orders this thread's non-temporal stores before its later stores.
inline void finish_streaming() {
#if XSIMD_WITH_SSE2
  _mm_sfence();
#endif
}

// Transposes a square block in place, by repeated perfect shuffles. The block has as many batches
// as a batch has lanes.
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

template <class T>
inline constexpr auto lane_numbers = [] {
  std::array<T, Batch<T>::size> numbers{};
  for (std::size_t lane = 0; lane < numbers.size(); ++lane) {
    numbers[lane] = static_cast<T>(lane);
  }
  return numbers;
}();

// The batch [0, 1, 2, ...].
template <class V>
V numbered_lanes() {
  return V::load_unaligned(lane_numbers<typename V::value_type>.data());
}

// Prefetches a cache line into L2. The address is an integer because it may lie outside any array,
// which is harmless.
inline void prefetch([[maybe_unused]] std::uintptr_t address) {
#if defined(__GNUC__)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
#endif
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
