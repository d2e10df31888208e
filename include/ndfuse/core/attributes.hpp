// Attributes and pragmas, in each compiler's spelling. NDFUSE_FN alone is for users.
#pragma once

#if defined(__CUDACC__)
/// Marks a function or a lambda as callable on every place.
#define NDFUSE_FN __host__ __device__
// nvcc only warns when such a function calls one that is for the host alone, and then deletes the
// device code around the call. From here to the end of the file, it is an error.
#if defined(__NVCC_DIAG_PRAGMA_SUPPORT__)
#pragma nv_diag_error 20011
#endif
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

// For a variable of which shared libraries must have one between them.
#if defined(__GNUC__) && !defined(_WIN32)
#define NDFUSE_VISIBLE __attribute__((visibility("default")))
#else
#define NDFUSE_VISIBLE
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

// The same for code that only a device runs, which the emulator would take long to compile
// unrolled.
#if defined(__CUDA_ARCH__)
#define NDFUSE_DEVICE_UNROLL _Pragma("unroll")
#else
#define NDFUSE_DEVICE_UNROLL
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
