// The Fortran routines of LAPACK that ndfuse calls, with 32-bit integers.
//
// <lapacke.h> and other libraries declare the same symbols with other types, and C++ allows a C
// function only one type. So each routine has a name of its own here, and an assembler label says
// which symbol that is.
#pragma once

#include <cstddef>

#include <ndfuse/functors/complex.hpp>

#define NDFUSE_QUOTED(text) #text
#define NDFUSE_EXPANDED_AND_QUOTED(text) NDFUSE_QUOTED(text)

#if defined(__GNUC__)
#define NDFUSE_SYMBOL(name) __asm__(NDFUSE_EXPANDED_AND_QUOTED(__USER_LABEL_PREFIX__) #name)
#define NDFUSE_FORTRAN(Type, name) Type name NDFUSE_SYMBOL(name##_);
#else
#define NDFUSE_FORTRAN(Type, name) \
  extern "C" Type name##_;         \
  inline constexpr auto name = name##_;
#endif

#define NDFUSE_REAL_ROUTINES(Type, name) \
  NDFUSE_FORTRAN(Type<float>, s##name)   \
  NDFUSE_FORTRAN(Type<double>, d##name)
#define NDFUSE_COMPLEX_ROUTINES(Type, name)           \
  NDFUSE_FORTRAN(Type<math::Complex<float>>, c##name) \
  NDFUSE_FORTRAN(Type<math::Complex<double>>, z##name)
#define NDFUSE_ROUTINES(Type, name) \
  NDFUSE_REAL_ROUTINES(Type, name) NDFUSE_COMPLEX_ROUTINES(Type, name)

namespace ndfuse::detail::inline NDFUSE_BUILD::fortran {

// Fortran takes every argument by address. After them all comes the length of each Letter.
using Int = const int&;
using Letter = const char&;
using Length = std::size_t;

template <class T>
using Part = decltype(T::re);

template <class T>
using Gemm = void(Letter transa, Letter transb, Int m, Int n, Int k, const T& alpha, const T* a,
                  Int lda, const T* b, Int ldb, const T& beta, T* c, Int ldc, Length, Length);
NDFUSE_ROUTINES(Gemm, gemm)

template <class T>
using Gesv = void(Int n, Int nrhs, T* a, Int lda, int* ipiv, T* b, Int ldb, int& info);
NDFUSE_ROUTINES(Gesv, gesv)

template <class T>
using Getrf = void(Int m, Int n, T* a, Int lda, int* ipiv, int& info);
NDFUSE_ROUTINES(Getrf, getrf)

template <class T>
using Getrs = void(Letter trans, Int n, Int nrhs, const T* a, Int lda, const int* ipiv, T* b,
                   Int ldb, int& info, Length);
NDFUSE_ROUTINES(Getrs, getrs)

template <class T>
using Getri = void(Int n, T* a, Int lda, const int* ipiv, T* work, Int lwork, int& info);
NDFUSE_ROUTINES(Getri, getri)

template <class T>
using Potrf = void(Letter uplo, Int n, T* a, Int lda, int& info, Length);
NDFUSE_ROUTINES(Potrf, potrf)

template <class T>
using Geqrf = void(Int m, Int n, T* a, Int lda, T* tau, T* work, Int lwork, int& info);
NDFUSE_ROUTINES(Geqrf, geqrf)

template <class T>
using Orgqr = void(Int m, Int n, Int k, T* a, Int lda, const T* tau, T* work, Int lwork, int& info);
NDFUSE_REAL_ROUTINES(Orgqr, orgqr)
NDFUSE_COMPLEX_ROUTINES(Orgqr, ungqr)

template <class T>
using Syevd = void(Letter jobz, Letter uplo, Int n, T* a, Int lda, T* w, T* work, Int lwork,
                   int* iwork, Int liwork, int& info, Length, Length);
NDFUSE_REAL_ROUTINES(Syevd, syevd)

template <class T>
using Heevd = void(Letter jobz, Letter uplo, Int n, T* a, Int lda, Part<T>* w, T* work, Int lwork,
                   Part<T>* rwork, Int lrwork, int* iwork, Int liwork, int& info, Length, Length);
NDFUSE_COMPLEX_ROUTINES(Heevd, heevd)

template <class T>
using RealGeev = void(Letter jobvl, Letter jobvr, Int n, T* a, Int lda, T* wr, T* wi, T* vl,
                      Int ldvl, T* vr, Int ldvr, T* work, Int lwork, int& info, Length, Length);
NDFUSE_REAL_ROUTINES(RealGeev, geev)

template <class T>
using ComplexGeev = void(Letter jobvl, Letter jobvr, Int n, T* a, Int lda, T* w, T* vl, Int ldvl,
                         T* vr, Int ldvr, T* work, Int lwork, Part<T>* rwork, int& info, Length,
                         Length);
NDFUSE_COMPLEX_ROUTINES(ComplexGeev, geev)

template <class T>
using RealGesdd = void(Letter jobz, Int m, Int n, T* a, Int lda, T* s, T* u, Int ldu, T* vt,
                       Int ldvt, T* work, Int lwork, int* iwork, int& info, Length);
NDFUSE_REAL_ROUTINES(RealGesdd, gesdd)

template <class T>
using ComplexGesdd = void(Letter jobz, Int m, Int n, T* a, Int lda, Part<T>* s, T* u, Int ldu,
                          T* vt, Int ldvt, T* work, Int lwork, Part<T>* rwork, int* iwork,
                          int& info, Length);
NDFUSE_COMPLEX_ROUTINES(ComplexGesdd, gesdd)

template <class T>
using RealGelsd = void(Int m, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, T* s, const T& rcond,
                       int& rank, T* work, Int lwork, int* iwork, int& info);
NDFUSE_REAL_ROUTINES(RealGelsd, gelsd)

template <class T>
using ComplexGelsd = void(Int m, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, Part<T>* s,
                          const Part<T>& rcond, int& rank, T* work, Int lwork, Part<T>* rwork,
                          int* iwork, int& info);
NDFUSE_COMPLEX_ROUTINES(ComplexGelsd, gelsd)

// Whether the library is an OpenBLAS that was built without threads. The symbol is weak, so it is
// null with any other library.
#if defined(__GNUC__) && defined(__ELF__)
int openblas_get_parallel() NDFUSE_SYMBOL(openblas_get_parallel)
    __attribute__((weak, visibility("default")));

inline bool is_sequential_openblas() {
  return openblas_get_parallel != nullptr && openblas_get_parallel() == 0;
}
#else
inline bool is_sequential_openblas() { return false; }
#endif

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::fortran

#undef NDFUSE_ROUTINES
#undef NDFUSE_COMPLEX_ROUTINES
#undef NDFUSE_REAL_ROUTINES
#undef NDFUSE_FORTRAN
#undef NDFUSE_SYMBOL
#undef NDFUSE_EXPANDED_AND_QUOTED
#undef NDFUSE_QUOTED
