// The batch type of the host loops. This is the only header that includes xsimd.
#pragma once

#include <cstddef>

#include <ndfuse/core/dtype.hpp>

#if defined(__CUDACC__)
#include <ndfuse/cpu/portable_batch.hpp>
#else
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

#if defined(__CUDACC__)

template <class T>
using Batch = PortableBatch<T>;

// 16 bytes, the width at which shuffles are cheapest.
template <class T>
using ShortBatch = PortableBatch<T>;

inline const char* simd_name() { return "portable"; }

template <class Op, class... Batches>
auto apply_to_lanes(Op op, const Batches&... batches) {
  return lanewise(op, batches...);
}

template <class T>
void store_streaming(T* to, const Batch<T>& batch) {
  batch.store_unaligned(to);
}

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
using Batch = xsimd::batch<T>;

// 16 bytes, the width at which shuffles are cheapest.
template <class T>
using ShortBatch = xsimd::make_sized_batch_t<T, 16 / sizeof(T)>;

inline const char* simd_name() { return xsimd::default_arch::name(); }

template <class Op, class... Batches>
auto apply_to_lanes(Op op, const Batches&... batches) {
  return op(batches...);
}

// Stores around the cache. The address must be aligned to the batch.
template <class T>
void store_streaming(T* to, const Batch<T>& batch) {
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
