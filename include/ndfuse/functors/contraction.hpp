// Keeps a compiler from contracting two ops of a formula into one fused multiply-add.
//
// Each operator that the user writes rounds once. Contracted, `a * a - b * b` rounds only one of
// its products and is not 0 for equal a and b, and `x * s - max(x * s)` can be far from 0. Within
// one op, the compiler may contract what it likes.
//
// A host compiler is stopped by a barrier, which each engine puts after every op. A device's
// assembler would contract across that barrier, so there sums and products use the instructions
// that name their rounding, which it leaves alone.
#pragma once

#include <ndfuse/functors/primitives.hpp>

// The assembly constraint for a floating-point register, where the compiler could contract.
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
#if defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__)
#define NDFUSE_FLOAT_REGISTER "+v"
#elif defined(__aarch64__)
#define NDFUSE_FLOAT_REGISTER "+w"
#elif defined(__FP_FAST_FMA) || defined(__FP_FAST_FMAF)
#define NDFUSE_FLOAT_REGISTER "+m"
#endif
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The same number or batch, though the compiler no longer knows how it was computed. It takes no
// instruction. A loop of numbers that has it is not vectorised, so it is not part of the ops.
template <class V>
NDFUSE_FN V rounded(V value) {
#if defined(NDFUSE_FLOAT_REGISTER)
  if constexpr (std::floating_point<V>) {
    __asm__("" : NDFUSE_FLOAT_REGISTER(value));
  } else if constexpr (std::floating_point<typename ElementOf<V>::type>) {
    auto whole = value.data;
    __asm__("" : NDFUSE_FLOAT_REGISTER(whole));
    value.data = whole;
  }
#endif
  return value;
}

template <std::floating_point T>
NDFUSE_FN T uncontracted_sum(T a, T b) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<T, float>) {
    return __fadd_rn(a, b);
  } else {
    return __dadd_rn(a, b);
  }
#else
  return a + b;
#endif
}

template <std::floating_point T>
NDFUSE_FN T uncontracted_product(T a, T b) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<T, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  return a * b;
#endif
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
