// Makes the arithmetic of std::complex work in users' kernels.
//
// libstdc++ builds std::complex on C's _Complex types. nvcc turns each operator on those into a
// call of a routine that its device library lacks, and then deletes the code around the call, with
// no warning: `z = z * z` would do nothing. These are those routines, under the names that nvcc
// calls.
#pragma once

#include <ndfuse/math/complex.hpp>

#if defined(__CUDA_ARCH__) && defined(__GLIBCXX__)

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Native>
__device__ auto from_native(Native z) {
  return math::Complex<std::remove_cvref_t<decltype(__real__ z)>>(__real__ z, __imag__ z);
}

template <class Native, class T>
__device__ Native to_native(math::Complex<T> z) {
  Native native;
  __real__ native = static_cast<std::remove_cvref_t<decltype(__real__ native)>>(z.re);
  __imag__ native = static_cast<std::remove_cvref_t<decltype(__imag__ native)>>(z.im);
  return native;
}

// Where the device code of several files is linked, they must be inline; and then marked as used,
// or nvcc would discard them before it has made the calls. Otherwise each file has its own.
#if defined(__CUDACC_RDC__)
#define NDFUSE_ROUTINE extern "C" __attribute__((used)) inline __device__
#else
#define NDFUSE_ROUTINE extern "C" __device__
#endif

#define NDFUSE_BINARY_ROUTINE(T, name, op)                                                    \
  NDFUSE_ROUTINE __complex__ T __c99_complex_##T##_##name(__complex__ T a, __complex__ T b) { \
    return to_native<__complex__ T>(from_native(a) op from_native(b));                        \
  }

#define NDFUSE_ROUTINES(T, Other)                                              \
  NDFUSE_BINARY_ROUTINE(T, add, +)                                             \
  NDFUSE_BINARY_ROUTINE(T, subtract, -)                                        \
  NDFUSE_BINARY_ROUTINE(T, multiply, *)                                        \
  NDFUSE_BINARY_ROUTINE(T, divide, /)                                          \
  NDFUSE_ROUTINE __complex__ T __c99_##T##_to_c##T(T x) {                      \
    return to_native<__complex__ T>(math::Complex<T>(x));                      \
  }                                                                            \
  NDFUSE_ROUTINE __complex__ T __c99_c##Other##_to_c##T(__complex__ Other z) { \
    return to_native<__complex__ T>(from_native(z));                           \
  }

NDFUSE_ROUTINES(float, double)
NDFUSE_ROUTINES(double, float)

#undef NDFUSE_ROUTINES
#undef NDFUSE_BINARY_ROUTINE
#undef NDFUSE_ROUTINE

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine

#endif
