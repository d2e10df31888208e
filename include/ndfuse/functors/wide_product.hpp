// Products of integers that keep all their bits, for random numbers and for division by a constant.
#pragma once

#include <cstdint>

#include <ndfuse/functors/primitives.hpp>

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#elif defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The 64-bit product of two 32-bit numbers. Given plain C++, nvcc multiplies in 64 bits and then
// wastes an addition on an upper half that is zero.
NDFUSE_FN inline std::uint64_t wide_product(std::uint32_t a, std::uint32_t b) {
#if defined(__CUDA_ARCH__)
  std::uint64_t product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return std::uint64_t{a} * b;
#endif
}

// The same for the lower halves of unsigned lanes, whose products fill the lanes.
template <Simd V>
V wide_product(V a, V b) {
  using T = typename V::value_type;
#if !defined(__CUDACC__)
  if constexpr (sizeof(T) == 8) {
#if defined(__AVX512F__)
    return _mm512_maskz_mul_epu32(0xFF, a, b);
#elif defined(__AVX2__)
    return _mm256_mul_epu32(a, b);
#elif defined(__SSE2__) && !defined(__AVX__)
    return _mm_mul_epu32(a, b);
#endif
  }
#endif
  const V lower(static_cast<T>(largest<T> >> (4 * sizeof(T))));
  return (a & lower) * (b & lower);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
