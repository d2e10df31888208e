// Makes libstdc++'s constexpr code, such as std::complex, std::gcd and std::sort, work in kernels.
//
// That code calls a few routines that nvcc's device library lacks: those that operators on C's
// _Complex types turn into, and some of GCC's built-in functions. nvcc then deletes the code around
// the call, with no warning, so that `z = z * z` would do nothing. These are the missing routines,
// under the names that nvcc calls.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ndfuse/functors/complex.hpp>

#if defined(__CUDA_ARCH__) && defined(__GLIBCXX__)

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Native>
NDFUSE_FN auto from_native(Native z) {
  return math::Complex<std::remove_cvref_t<decltype(__real__ z)>>(__real__ z, __imag__ z);
}

template <class Native, class T>
NDFUSE_FN Native to_native(math::Complex<T> z) {
  Native native;
  __real__ native = static_cast<std::remove_cvref_t<decltype(__real__ native)>>(z.re);
  __imag__ native = static_cast<std::remove_cvref_t<decltype(__imag__ native)>>(z.im);
  return native;
}

// Where the device code of several files is linked, they must be inline; and then marked as used,
// or nvcc would discard them before it has made the calls. Otherwise each file has its own.
#if defined(__CUDACC_RDC__)
#define NDFUSE_ROUTINE extern "C" __attribute__((used)) inline NDFUSE_FN
#else
#define NDFUSE_ROUTINE extern "C" NDFUSE_FN
#endif

#define NDFUSE_BINARY_ROUTINE(T, name, op)                                                    \
  NDFUSE_ROUTINE __complex__ T __c99_complex_##T##_##name(__complex__ T a, __complex__ T b) { \
    return to_native<__complex__ T>(from_native(a) op from_native(b));                        \
  }

#define NDFUSE_COMPLEX_ROUTINES(T, Other)                                      \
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

NDFUSE_COMPLEX_ROUTINES(float, double)
NDFUSE_COMPLEX_ROUTINES(double, float)

NDFUSE_ROUTINE int __builtin_ctz(unsigned x) noexcept { return __ffs(static_cast<int>(x)) - 1; }

NDFUSE_ROUTINE int __builtin_ctzll(unsigned long long x) noexcept {
  return __ffsll(static_cast<long long>(x)) - 1;
}

NDFUSE_ROUTINE int __builtin_ctzl(unsigned long x) noexcept { return __builtin_ctzll(x); }
NDFUSE_ROUTINE int __builtin_clzl(unsigned long x) noexcept { return __builtin_clzll(x); }
NDFUSE_ROUTINE int __builtin_popcountl(unsigned long x) noexcept { return __builtin_popcountll(x); }

NDFUSE_ROUTINE void* __builtin_memmove(void* to, const void* from, std::size_t count) noexcept {
  const bool forwards =
      reinterpret_cast<std::uintptr_t>(to) < reinterpret_cast<std::uintptr_t>(from);
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t index = forwards ? step : count - 1 - step;
    static_cast<unsigned char*>(to)[index] = static_cast<const unsigned char*>(from)[index];
  }
  return to;
}

NDFUSE_ROUTINE int __builtin_memcmp(const void* a, const void* b, std::size_t count) noexcept {
  int difference = 0;
  for (std::size_t index = 0; index < count && difference == 0; ++index) {
    difference =
        static_cast<const unsigned char*>(a)[index] - static_cast<const unsigned char*>(b)[index];
  }
  return difference;
}

NDFUSE_ROUTINE void* __builtin_memchr(const void* text, int sought, std::size_t count) noexcept {
  auto* const bytes = static_cast<unsigned char*>(const_cast<void*>(text));
  for (std::size_t index = 0; index < count; ++index) {
    if (bytes[index] == static_cast<unsigned char>(sought)) {
      return bytes + index;
    }
  }
  return nullptr;
}

NDFUSE_ROUTINE std::size_t __builtin_strlen(const char* text) noexcept {
  std::size_t length = 0;
  while (text[length] != 0) {
    ++length;
  }
  return length;
}

#undef NDFUSE_COMPLEX_ROUTINES
#undef NDFUSE_BINARY_ROUTINE
#undef NDFUSE_ROUTINE

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine

#endif
