// Keeps a compiler from contracting two ops of a formula into one fused multiply-add.
//
// Each operator that the user writes rounds once. Contracted, `a * a - b * b` rounds only one of
// its products and is not 0 for equal a and b, and `x * s - max(x * s)` can be far from 0. Within
// one op, the compiler may contract what it likes.
//
// On the host, the evaluator puts an optimisation barrier, `rounded`, after every op. A device's
// assembler would contract across such a barrier, so there sums and products use the intrinsics
// with an explicit rounding mode, such as __fmul_rn, which it never contracts.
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

// Returns the number or batch unchanged, but hides from the compiler how it was computed. It emits
// no instruction. It would keep a scalar loop from being vectorised, so the evaluator calls it and
// the ops do not.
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
