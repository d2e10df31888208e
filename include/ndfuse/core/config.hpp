// Compiler attributes, and the name of the build configuration.
#pragma once

#include <cstdint>

#if defined(__CUDACC__)
/// Marks a function or a lambda as callable on every place.
#define NDFUSE_FN __host__ __device__
#else
#define NDFUSE_FN
#endif

// Marks host code that an NDFUSE_FN template calls when it is instantiated for the host. nvcc would
// warn about each such call unless the callee is constexpr, and silencing that warning would hide
// the real mistakes too.
#if defined(__CUDACC__)
#define NDFUSE_HOST_CALLEE constexpr
#else
#define NDFUSE_HOST_CALLEE
#endif

#if defined(__GNUC__)
#define NDFUSE_NOINLINE __attribute__((noinline))
#define NDFUSE_COLD __attribute__((noinline, cold))
#else
#define NDFUSE_NOINLINE __declspec(noinline)
#define NDFUSE_COLD __declspec(noinline)
#endif

// Inlines all that a kernel calls. With AddressSanitizer that would only multiply the compile time.
#if defined(__GNUC__) && !defined(__SANITIZE_ADDRESS__)
#define NDFUSE_FLATTEN __attribute__((flatten))
#else
#define NDFUSE_FLATTEN
#endif

// For planning, which runs once a call and loops over a few axes. Unrolling and vectorising those
// loops would double the time to compile a small file, and gain nothing.
#if defined(__clang__)
#define NDFUSE_COMPACT __attribute__((noinline, minsize))
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define NDFUSE_COMPACT              \
  __attribute__((noinline, flatten, \
                 optimize("O2,no-tree-vectorize,no-peel-loops,no-unswitch-loops,no-split-loops")))
#else
#define NDFUSE_COMPACT NDFUSE_NOINLINE
#endif

// A rare path stays out of line on the host. On a device the call would force its arguments out of
// registers.
#if defined(__CUDA_ARCH__)
#define NDFUSE_RARE
#else
#define NDFUSE_RARE NDFUSE_COLD
#endif

// Unrolls a loop of a few constant steps at -O2 too, so that the array it indexes is registers.
#if defined(__CUDA_ARCH__)
#define NDFUSE_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define NDFUSE_UNROLL _Pragma("GCC unroll 16")
#else
#define NDFUSE_UNROLL
#endif

#if defined(__CUDA_ARCH__)
#define NDFUSE_NO_UNROLL _Pragma("unroll 1")
#else
#define NDFUSE_NO_UNROLL
#endif

// Keeps a host loop with a small bound from being written out in full, which only adds code.
#if defined(__GNUC__) && !defined(__CUDACC__)
#define NDFUSE_ROLLED _Pragma("GCC unroll 1")
#else
#define NDFUSE_ROLLED
#endif

// Tells the compiler that no turn of the next loop reads what another writes. Unrolling a short
// loop before it is vectorised would lose that.
#if defined(__CUDACC__) || !defined(__GNUC__) || defined(__clang__)
#define NDFUSE_INDEPENDENT
#else
#define NDFUSE_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

// A statement that stops the compiler from turning the branch around it into arithmetic.
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
#define NDFUSE_KEEP_BRANCH __asm__ volatile("")
#else
#define NDFUSE_KEEP_BRANCH static_cast<void>(0)
#endif

#if defined(__AVX512VBMI2__)
#define NDFUSE_BUILD_ISA avx512vbmi2
#elif defined(__AVX512VBMI__)
#define NDFUSE_BUILD_ISA avx512vbmi
#elif defined(__AVX512VNNI__)
#define NDFUSE_BUILD_ISA avx512vnni
#elif defined(__AVX512BW__)
#define NDFUSE_BUILD_ISA avx512bw
#elif defined(__AVX512DQ__)
#define NDFUSE_BUILD_ISA avx512dq
#elif defined(__AVX512F__)
#define NDFUSE_BUILD_ISA avx512f
#elif defined(__AVX2__)
#define NDFUSE_BUILD_ISA avx2
#elif defined(__AVX__)
#define NDFUSE_BUILD_ISA avx
#elif defined(__SSE4_2__)
#define NDFUSE_BUILD_ISA sse42
#elif defined(__SSE4_1__)
#define NDFUSE_BUILD_ISA sse41
#elif defined(__SSSE3__)
#define NDFUSE_BUILD_ISA ssse3
#elif defined(__SSE3__)
#define NDFUSE_BUILD_ISA sse3
#elif defined(__ARM_FEATURE_SVE)
#define NDFUSE_BUILD_ISA sve
#else
#define NDFUSE_BUILD_ISA baseline
#endif

#if defined(__FMA__)
#define NDFUSE_BUILD_FMA _fma
#else
#define NDFUSE_BUILD_FMA
#endif

#if defined(__FAST_MATH__)
#define NDFUSE_BUILD_MATH _fastmath
#else
#define NDFUSE_BUILD_MATH
#endif

#if defined(_OPENMP)
#define NDFUSE_BUILD_THREADS _openmp
#else
#define NDFUSE_BUILD_THREADS
#endif

#if defined(__CUDACC__)
#define NDFUSE_BUILD_COMPILER _nvcc
#else
#define NDFUSE_BUILD_COMPILER
#endif

#if defined(NDFUSE_USE_BLAS)
#define NDFUSE_BUILD_BLAS _blas
#else
#define NDFUSE_BUILD_BLAS
#endif

#define NDFUSE_PASTE_TOKENS(a, b, c, d, e, f) build_##a##b##c##d##e##f
#define NDFUSE_PASTE(a, b, c, d, e, f) NDFUSE_PASTE_TOKENS(a, b, c, d, e, f)

// The inline namespace of all code that runs a kernel. The linker keeps one copy of each inline
// function, so without it a file built for SSE2 could end up calling another file's AVX loop.
#define NDFUSE_BUILD                                                                        \
  NDFUSE_PASTE(NDFUSE_BUILD_ISA, NDFUSE_BUILD_FMA, NDFUSE_BUILD_MATH, NDFUSE_BUILD_THREADS, \
               NDFUSE_BUILD_COMPILER, NDFUSE_BUILD_BLAS)

namespace ndfuse {

/// The type of every extent, stride and index.
using index_t = std::int64_t;

/// The most axes that an array can have.
inline constexpr int max_rank = 12;

/// The `static_rank` of a shape, array or expression whose rank is known only at run time.
inline constexpr int dynamic_rank = -1;

inline namespace NDFUSE_BUILD {}

namespace detail::inline NDFUSE_BUILD {

// NDArray is one type in every configuration, so a member that runs a kernel takes this tag as a
// defaulted template parameter to get a symbol of its own.
struct Build {};

}  // namespace detail::inline NDFUSE_BUILD
}  // namespace ndfuse
