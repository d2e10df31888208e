// Products by CBLAS, in files that are built with NDFUSE_USE_BLAS.
#pragma once

#if defined(NDFUSE_USE_BLAS)

#include <mutex>

#include <cblas.h>
#if !defined(_WIN32)
#include <pthread.h>
#endif

#include <ndfuse/backend/cpu/threads/floating_mode.hpp>
#include <ndfuse/backend/cpu/threads/threads.hpp>
#include <ndfuse/plan/gemm.hpp>

namespace ndfuse::detail {

#if defined(OPENBLAS_THREAD)
// An OpenBLAS that was built without threads has no locks by default, and two calls at once spoil
// each other's buffers. So the user's threads take turns in it. A fork waits for its turn too, or
// the child would inherit the mutex locked. The function is visible so that shared libraries have
// one mutex between them.
#if !defined(_WIN32)
__attribute__((visibility("default")))
#endif
inline std::mutex& sequential_blas_mutex() {
  static std::mutex mutex;
#if !defined(_WIN32)
  const auto unlock = [] { mutex.unlock(); };
  [[maybe_unused]] static const int status = pthread_atfork([] { mutex.lock(); }, unlock, unlock);
#endif
  return mutex;
}
#endif

inline namespace NDFUSE_BUILD {

// Whether the BLAS does all its work on the thread that calls it.
inline bool blas_stays_on_caller() {
#if defined(OPENBLAS_THREAD)
  return openblas_get_parallel() == OPENBLAS_SEQUENTIAL ||
         (openblas_get_parallel() == OPENBLAS_THREAD && openblas_get_num_threads() == 1);
#else
  return false;
#endif
}

// The BLAS's own threads would not follow the caller's floating-point mode. If they are OpenMP's,
// they may have been lost in a fork; OpenBLAS's own pool starts again after one.
inline bool can_call_blas() {
#if defined(OPENBLAS_THREAD)
  const bool may_use_openmp = openblas_get_parallel() == OPENBLAS_OPENMP;
#else
  const bool may_use_openmp = true;
#endif
  return blas_stays_on_caller() ||
         (!(may_use_openmp && threads_were_lost) && has_default_floating_mode());
}

// Whether OpenBLAS has a pool of threads of its own while OpenMP's are in use. After a job each
// pool spins on the cores that the other needs next, which costs milliseconds. The size of that
// pool belongs to the whole process, so ndfuse never changes it, and makes no call that would wake
// it.
inline bool blas_pool_competes() {
#if defined(OPENBLAS_THREAD) && defined(_OPENMP)
  return openblas_get_parallel() == OPENBLAS_THREAD && openblas_get_num_threads() > 1 &&
         ((omp_get_max_threads() > 1 && !threads_were_lost) || omp_in_parallel() != 0);
#else
  return false;
#endif
}

// OpenBLAS leaves its pool asleep for a product with no greater extent than this.
template <class T>
inline constexpr int blas_serial_extent = ComplexNumber<T> ? 32 : 64;

// Calls work(true) if OpenMP's threads should share the calls to BLAS, and otherwise work(false).
// An OpenBLAS on OpenMP starts no threads inside a parallel region.
template <class Work>
void with_blas_threads(const Work& work) {
#if defined(OPENBLAS_THREAD)
  if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) {
    const std::scoped_lock lock(sequential_blas_mutex());
    work(false);
    return;
  }
  work(openblas_get_parallel() == OPENBLAS_OPENMP || blas_stays_on_caller() ||
       blas_pool_competes());
#else
  work(false);
#endif
}

inline bool fits_blas_integers(const MatrixLoops& loops) {
  bool fits = true;
  for (const index_t size :
       {loops.rows.extent, loops.columns.extent, loops.depth.extent, loops.form_of_a().leading,
        loops.form_of_b().leading, loops.form_of_c().leading}) {
    fits = fits && size <= largest<int>;
  }
  return fits;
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

// For loops that have a BLAS form and fit its integers. A product of matrices goes in blocks with
// no greater extent than `block`.
template <class T>
void multiply_by_blas(MatrixLoops loops, ProductData<lane_t<T>> data, index_t block) {
  if (loops.has_vector() ? loops.columns.extent > 1 : loops.form_of_c().transposed) {
    transpose_product(loops, data);
  }
  const BlasForm a = loops.form_of_a();
  const BlasForm b = loops.form_of_b();
  const auto flag = [](const BlasForm& form) {
    return form.transposed ? CblasTrans : CblasNoTrans;
  };
  const auto rows = static_cast<int>(loops.rows.extent);
  const auto columns = static_cast<int>(loops.columns.extent);
  const auto depth = static_cast<int>(loops.depth.extent);
  const auto a_leading = static_cast<int>(a.leading);
  const auto b_leading = static_cast<int>(b.leading);
  const auto c_leading = static_cast<int>(loops.form_of_c().leading);
  if (columns == 1) {
    // Some gemv multiply what c holds by the 0, which keeps a NaN.
    for (index_t row = 0; row < rows; ++row) {
      data.c[row * c_leading] = {};
    }
    const auto gemv = [&](auto* routine, auto one, auto /*zero*/) {
      routine(CblasRowMajor, flag(a), a.transposed ? depth : rows, a.transposed ? rows : depth, one,
              data.a, a_leading, data.b, b_leading, one, data.c, c_leading);
    };
    call_blas<T>(gemv, cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv);
  } else {
    const auto gemm = [&](auto* routine, auto one, auto zero) {
      const auto part = [&](index_t extent, index_t start) {
        return static_cast<int>(smaller(block, extent - start));
      };
      for (index_t row = 0; row < rows; row += block) {
        for (index_t column = 0; column < columns; column += block) {
          for (index_t term = 0; term < depth; term += block) {
            const auto at = data + (loops.rows.steps * row + loops.columns.steps * column +
                                    loops.depth.steps * term);
            routine(CblasRowMajor, flag(a), flag(b), part(rows, row), part(columns, column),
                    part(depth, term), one, at.a, a_leading, at.b, b_leading,
                    term == 0 ? zero : one, at.c, c_leading);
          }
        }
      }
    };
    call_blas<T>(gemm, cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail

#endif
