// Attributes and pragmas, in each compiler's spelling. Only NDFUSE_FN is meant for users.
#pragma once

#if defined(__CUDACC__)
/// Marks a function or a lambda as callable on every place.
#define NDFUSE_FN __host__ __device__
// When such a function calls a host-only function, nvcc merely warns, and then deletes the device
// code around the call. This makes that warning an error for the rest of the translation unit.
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

// In a shared library, `noplt` saves each call a jump.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define NDFUSE_NOINLINE __attribute__((noinline, noplt))
#define NDFUSE_COLD __attribute__((noinline, cold))
#elif defined(__GNUC__)
#define NDFUSE_NOINLINE __attribute__((noinline))
#define NDFUSE_COLD __attribute__((noinline, cold))
#else
#define NDFUSE_NOINLINE __declspec(noinline)
#define NDFUSE_COLD __declspec(noinline)
#endif

// Ends the declaration of a function that users may guess and that does not exist. Calling it is an
// error that gives the advice. Where that cannot be the error's text, its note shows the line.
#if defined(__has_attribute) && !defined(__CUDACC__)
#if __has_attribute(unavailable)
#define NDFUSE_HAS_UNAVAILABLE
#endif
#endif
#if defined(NDFUSE_HAS_UNAVAILABLE)
#define NDFUSE_REFUSED(advice) __attribute__((unavailable("ndfuse: " advice)))
#else
#define NDFUSE_REFUSED(advice) = delete
#endif

// Marks a class whose values are pointless to discard, but may be assigned. nvcc would warn of each
// assignment, since it takes the reference that operator= returns for a discarded value.
#if defined(__NVCC__)
#define NDFUSE_NODISCARD_ASSIGNABLE
#else
#define NDFUSE_NODISCARD_ASSIGNABLE [[nodiscard]]
#endif

// Marks a global variable that must have one instance across all the shared libraries of a process.
#if defined(__GNUC__) && !defined(_WIN32)
#define NDFUSE_VISIBLE __attribute__((visibility("default")))
#else
#define NDFUSE_VISIBLE
#endif

// Inlines every call inside a kernel. It is off under AddressSanitizer, where it would only
// multiply the compile time.
#if defined(__GNUC__) && !defined(__SANITIZE_ADDRESS__)
#define NDFUSE_FLATTEN __attribute__((flatten))
#else
#define NDFUSE_FLATTEN
#endif

// Marks planning code, which runs once per call and loops over a few axes, to be compiled for size.
// Unrolling and vectorising those loops would double the time to compile a small file, and gain
// nothing.
#if defined(__clang__)
#define NDFUSE_COMPACT __attribute__((noinline, minsize))
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define NDFUSE_COMPACT                     \
  __attribute__((noinline, noplt, flatten, \
                 optimize("O2,no-tree-vectorize,no-peel-loops,no-unswitch-loops,no-split-loops")))
#else
#define NDFUSE_COMPACT NDFUSE_NOINLINE
#endif

// Marks a rarely taken path, which stays out of line on the host. It may be inlined on a device,
// where a call would force its arguments out of registers.
#if defined(__CUDA_ARCH__)
#define NDFUSE_RARE
#else
#define NDFUSE_RARE NDFUSE_COLD
#endif

// Unrolls a loop with a small constant trip count, even at -O2, so that an array that the loop
// indexes can live in registers.
#if defined(__CUDA_ARCH__)
#define NDFUSE_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__CUDACC__)
#define NDFUSE_UNROLL _Pragma("GCC unroll 16")
#else
#define NDFUSE_UNROLL
#endif

// Unrolls a loop only in real device code. The CUDA emulator would take long to compile the
// unrolled form.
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

// Tells the compiler that no iteration of the next loop reads what another writes. It also forbids
// unrolling, because a short loop that is unrolled before it is vectorised loses that promise.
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

// A statement after which the compiler knows nothing of where an integer or a pointer came from.
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
#define NDFUSE_HIDE_ORIGIN(variable) __asm__("" : "+r"(variable))
#else
#define NDFUSE_HIDE_ORIGIN(variable) static_cast<void>(variable)
#endif
