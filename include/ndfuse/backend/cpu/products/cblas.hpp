// The calls into CBLAS, for files that are built with NDFUSE_USE_BLAS. Nothing else in ndfuse
// depends on that macro.
#pragma once

#include <ndfuse/backend/cpu/products/blas.hpp>

#if !defined(NDFUSE_USE_BLAS)

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct NoBlas {
  template <class T, class P>
  static constexpr const Blas* routines() {
    return nullptr;
  }
};

// A function that multiplies matrices takes this as a defaulted template parameter, so that files
// with and without a BLAS get different symbols for it.
using BlasOfThisFile = NoBlas;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#else

#include <mutex>

#include <cblas.h>

#include <ndfuse/backend/cpu/products/blas_mutex.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline BlasThreads cblas_threads() {
#if defined(OPENBLAS_THREAD)
  switch (openblas_get_parallel()) {
    case OPENBLAS_SEQUENTIAL:
      return BlasThreads::none;
    case OPENBLAS_THREAD:
      return openblas_get_num_threads() == 1 ? BlasThreads::pool_of_one : BlasThreads::pool;
    default:
      return BlasThreads::openmp;
  }
#else
  return BlasThreads::unknown;
#endif
}

// Calls whichever of four routines is for T, with the factors 1 and 0 in the form that it takes.
template <class T, class Call, class S, class D, class C, class Z>
void call_blas(const Call& call, S* for_float, D* for_double, C* for_complex64, Z* for_complex128) {
  const T one(1);
  const T zero(0);
  if constexpr (std::same_as<T, float>) {
    call(for_float, one, zero);
  } else if constexpr (std::same_as<T, double>) {
    call(for_double, one, zero);
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    call(for_complex64, &one, &zero);
  } else {
    call(for_complex128, &one, &zero);
  }
}

inline auto cblas_flag(const BlasForm& form) { return form.transposed ? CblasTrans : CblasNoTrans; }

// The vector is b.
template <class T>
void call_gemv(const MatrixLoops& loops, ProductData<T> data) {
  const BlasForm a = loops.form_of_a();
  const auto rows = static_cast<int>(loops.rows.extent);
  const auto depth = static_cast<int>(loops.depth.extent);
  const auto b_step = static_cast<int>(loops.form_of_b().leading);
  const auto c_step = static_cast<int>(loops.form_of_c().leading);
  // With a factor of 0 for c, some gemv would still keep a NaN that it holds.
  for (index_t row = 0; row < rows; ++row) {
    data.c[row * c_step] = {};
  }
  const auto gemv = [&](auto* routine, auto one, auto /*zero*/) {
    routine(CblasRowMajor, cblas_flag(a), a.transposed ? depth : rows, a.transposed ? rows : depth,
            one, data.a, static_cast<int>(a.leading), data.b, b_step, one, data.c, c_step);
  };
  call_blas<T>(gemv, cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv);
}

// One call for each block, of no greater extent than `block`. The matrix c is not transposed.
template <class T>
void call_gemm(const MatrixLoops& loops, ProductData<T> data, index_t block) {
  const BlasForm a = loops.form_of_a();
  const BlasForm b = loops.form_of_b();
  const auto c_leading = static_cast<int>(loops.form_of_c().leading);
  const auto part = [&](const ProductLoop& loop, index_t start) {
    return static_cast<int>(smaller(block, loop.extent - start));
  };
  const auto gemm = [&](auto* routine, auto one, auto zero) {
    for (index_t row = 0; row < loops.rows.extent; row += block) {
      for (index_t column = 0; column < loops.columns.extent; column += block) {
        for (index_t term = 0; term < loops.depth.extent; term += block) {
          const auto at = data + (loops.rows.steps * row + loops.columns.steps * column +
                                  loops.depth.steps * term);
          routine(CblasRowMajor, cblas_flag(a), cblas_flag(b), part(loops.rows, row),
                  part(loops.columns, column), part(loops.depth, term), one, at.a,
                  static_cast<int>(a.leading), at.b, static_cast<int>(b.leading),
                  term == 0 ? zero : one, at.c, c_leading);
        }
      }
    }
  };
  call_blas<T>(gemm, cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
}

template <class T>
void multiply_by_cblas(const MatrixCall& call, ProductData<T> data) {
#if defined(OPENBLAS_THREAD)
  std::unique_lock<std::mutex> turn;
  if (cblas_threads() == BlasThreads::none) {
    turn = std::unique_lock(sequential_blas_mutex());
  }
#endif
  MatrixLoops loops = call.loops;
  if (loops.has_vector() ? loops.columns.extent > 1 : loops.form_of_c().transposed) {
    loops = loops.transposed();
    std::swap(data.a, data.b);
  }
  if (loops.columns.extent == 1) {
    call_gemv(loops, data);
  } else {
    call_gemm(loops, data, *static_cast<const index_t*>(call.settings));
  }
}

struct Cblas {
  template <class T>
  static constexpr Blas table{cblas_threads, each_matrix<T, multiply_by_cblas<T>>};

  template <class T, class P>
  static constexpr const Blas* routines() {
    if constexpr (Inexact<T> && std::same_as<P, Cpu>) {
      return &table<T>;
    } else {
      return nullptr;
    }
  }
};

using BlasOfThisFile = Cblas;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#endif
