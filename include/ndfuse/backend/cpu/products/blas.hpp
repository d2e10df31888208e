// A BLAS as the host's products see it, and when it is safe and worthwhile to call one.
//
// Nothing here depends on NDFUSE_USE_BLAS. A file that has a BLAS passes a table of its routines
// with each product (cblas.hpp), so one compiled copy of this code serves files of both kinds.
#pragma once

#include <cstdint>

#include <ndfuse/backend/cpu/products/shares.hpp>
#include <ndfuse/backend/cpu/threads/floating_mode.hpp>
#include <ndfuse/functors/primitives.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

enum class BlasThreads : std::uint8_t {
  unknown,
  none,         // It was built without threads, and takes one call at a time.
  pool_of_one,  // It has a pool of its own, which is set to do all the work on the caller.
  pool,
  openmp,
};

// The routines for one type of element.
struct Blas {
  BlasThreads (*threads)();
  // For loops that have a BLAS form and fit its integers. The settings are an index_t: a product of
  // matrices goes in blocks with no greater extent than that.
  MatrixRoutine multiply;
};

// OpenBLAS leaves its pool asleep for a product with no greater extent than this.
template <class T>
inline constexpr int blas_serial_extent = ComplexNumber<T> ? 32 : 64;

// The BLAS's own threads would not follow the caller's floating-point mode. If they are OpenMP's,
// they may have been lost in a fork; OpenBLAS's own pool starts again after one.
inline bool can_call_blas(BlasThreads threads) {
  if (threads == BlasThreads::none || threads == BlasThreads::pool_of_one) {
    return true;
  }
  return (threads == BlasThreads::pool || !threads_were_lost) && has_default_floating_mode();
}

// Whether OpenBLAS has a pool of threads of its own while OpenMP's are in use. After a job each
// pool spins on the cores that the other needs next, which costs milliseconds. The size of that
// pool belongs to the whole process, so ndfuse never changes it, and makes no call that would wake
// it.
inline bool blas_pool_competes([[maybe_unused]] BlasThreads threads) {
#if defined(_OPENMP)
  return threads == BlasThreads::pool &&
         ((omp_get_max_threads() > 1 && !threads_were_lost) || omp_in_parallel() != 0);
#else
  return false;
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

// Whether the plan's BLAS should take it, with copies of any matrices that have no BlasForm.
template <Inexact T>
NDFUSE_COMPACT bool wants_blas(const ProductPlan& plan) {
  const MatrixLoops& loops = plan.matrix;
  if (loops.needs_reduction() || (loops.has_vector() && !loops.has_blas_form())) {
    return false;
  }
  // A BLAS prepares each call at length. That pays sooner if the built-in kernels lack FMA.
  const index_t longest =
      larger(larger(loops.rows.extent, loops.columns.extent), loops.depth.extent);
  if (plan.stack.count > 1 && longest <= (math::has_fma ? 64 : 12)) {
    return false;
  }
  // A product that would go to the BLAS in blocks is quicker in the built-in kernels, if they have
  // FMA or only wait for memory.
  const BlasThreads threads = plan.blas->threads();
  if (longest > blas_serial_extent<T> &&
      (loops.has_vector() || (std::floating_point<T> && math::has_fma)) &&
      blas_pool_competes(threads)) {
    return false;
  }
  return fits_blas_integers(loops) && can_call_blas(threads);
}

// OpenMP's threads share the calls if each call then stays on its thread. An OpenBLAS on OpenMP
// starts no threads inside a parallel region.
template <Inexact T>
void multiply_by_blas(const ProductPlan& plan) {
  const BlasThreads threads = plan.blas->threads();
  const bool competes = blas_pool_competes(threads);
  const index_t block = competes ? blas_serial_extent<T> : largest<int>;
  share_product(plan, {.routine = plan.blas->multiply,
                       .settings = &block,
                       .item_size = size_of<T>,
                       .row_unit = 8,
                       .column_unit = 16,
                       .takes_threads = competes || threads == BlasThreads::openmp ||
                                        threads == BlasThreads::pool_of_one});
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
