// What every header needs: the basic constants, and the name of the build configuration.
#pragma once

#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#error "ndfuse needs C++20: compile with -std=c++20 or later"
#endif

#include <cstdint>

#include <ndfuse/core/attributes.hpp>
#include <ndfuse/core/version.hpp>

#if defined(__AVX512VBMI2__) && defined(__AVX512BF16__)
#define NDFUSE_BUILD_ISA avx512bf16
#elif defined(__AVX512VBMI2__)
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
#elif defined(NDFUSE_EMULATE_CUDA)
#define NDFUSE_BUILD_COMPILER _emulator
#else
#define NDFUSE_BUILD_COMPILER
#endif

// NDFUSE_COMPILED marks a function that is not a template and is too large to compile in every
// file. Its header declares it, and also includes the file that defines it unless
// NDFUSE_PRECOMPILED is defined. In that mode, only <ndfuse/implementation.hpp> includes the
// definition.
#if defined(NDFUSE_PRECOMPILED)
#define NDFUSE_COMPILED
#define NDFUSE_BUILD_MODE _precompiled
#else
#define NDFUSE_COMPILED inline
#define NDFUSE_BUILD_MODE
#endif

#define NDFUSE_PASTE_TOKENS(a, b, c, d, e, f) build_##a##b##c##d##e##f
#define NDFUSE_PASTE(a, b, c, d, e, f) NDFUSE_PASTE_TOKENS(a, b, c, d, e, f)

// The inline namespace of all code that runs a kernel. The linker keeps one copy of each inline
// function, so without it a file built for SSE2 could end up calling another file's AVX loop. It
// names what changes the generated code, and no library that a file may or may not link.
#define NDFUSE_BUILD                                                                        \
  NDFUSE_PASTE(NDFUSE_BUILD_ISA, NDFUSE_BUILD_FMA, NDFUSE_BUILD_MATH, NDFUSE_BUILD_THREADS, \
               NDFUSE_BUILD_COMPILER, NDFUSE_BUILD_MODE)

namespace ndfuse {

/// The type of every extent, stride and index.
using index_t = std::int64_t;

/// The most axes that an array can have.
inline constexpr int max_rank = 12;

/// The `static_rank` of a shape, array or expression whose rank is known only at run time.
inline constexpr int dynamic_rank = -1;

inline namespace NDFUSE_BUILD {}

namespace detail {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool address_sanitizer_is_on = true;
#elif defined(__has_feature)
inline constexpr bool address_sanitizer_is_on = __has_feature(address_sanitizer);
#else
inline constexpr bool address_sanitizer_is_on = false;
#endif

}  // namespace detail

// This namespace holds the private types that users' values have or derive from. It holds no
// functions, so argument-dependent lookup never makes a function of `detail` compete with a user's
// own.
namespace detail::sealed {}

namespace detail::inline NDFUSE_BUILD {

// NDArray must be the same type in every build configuration, so it is outside NDFUSE_BUILD. A
// member that runs a kernel takes this tag as a defaulted template parameter, which gives it a
// separate symbol in each configuration.
struct Build {};

#if !defined(NDFUSE_PRECOMPILED)
inline constexpr bool is_precompiled = false;
#else
inline constexpr bool is_precompiled = true;

// Every file refers to this function, which the implementation file defines in the namespace of its
// own configuration. If their flags differ, the linker reports it as undefined, and its name tells
// the user what to do.
void compile_ndfuse_implementation_hpp_with_the_same_flags_as_this_file();

#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
[[gnu::used]] inline void (*const implementation_check)() =
    compile_ndfuse_implementation_hpp_with_the_same_flags_as_this_file;
#endif
#endif

}  // namespace detail::inline NDFUSE_BUILD
}  // namespace ndfuse
