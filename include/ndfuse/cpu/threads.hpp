// Splits work over OpenMP threads, or runs it in place when the file is built without OpenMP.
#pragma once

#include <exception>

#include <ndfuse/core/integers.hpp>
#include <ndfuse/cpu/forks.hpp>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The least work worth a thread, in elements times the kernels that each goes through. It is about
// 20 microseconds, several times the cost of waking a team that is still spinning.
inline constexpr index_t work_per_thread = index_t{1} << 17;

inline int threads_for([[maybe_unused]] index_t work) {
#if defined(_OPENMP)
  if (work >= 2 * work_per_thread && omp_in_parallel() == 0 && !threads_were_lost) {
    return static_cast<int>(smaller<index_t>(omp_get_max_threads(), work / work_per_thread));
  }
#endif
  return 1;
}

// Calls body(begin, end) on one contiguous share of 0..count per thread. The first exception
// reaches the caller.
template <class Body>
void parallel_for(index_t count, [[maybe_unused]] int threads, const Body& body) {
#if defined(_OPENMP)
  if (threads > 1 && count > 1 && !threads_were_lost) {
    watch_for_forks();
    const index_t shares = smaller<index_t>(threads, count);
    std::exception_ptr error;
#pragma omp parallel for schedule(static) num_threads(threads)
    for (index_t share = 0; share < shares; ++share) {
      try {
        const auto edge = [&](index_t at) {
          return count / shares * at + smaller(at, count % shares);
        };
        body(edge(share), edge(share + 1));
      } catch (...) {
#pragma omp critical(ndfuse_error)
        error = error ? error : std::current_exception();
      }
    }
    if (error) {
      std::rethrow_exception(error);
    }
    return;
  }
#endif
  body(0, count);
}

// The same for items whose cost is unknown: a thousand bodies that each feel all the others are
// worth threads, and a thousand additions are not. The first few items are timed to tell which.
template <class Body>
void parallel_for_any_cost(index_t count, const Body& body) {
#if defined(_OPENMP)
  if (count > 1 && omp_get_max_threads() > 1 && omp_in_parallel() == 0) {
    constexpr double seconds_per_thread = 20e-6;
    const index_t sample =
        count < 1024 ? 1 + count / 64 : smaller<index_t>(count / 1024 * 16, 4096);
    const double start = omp_get_wtime();
    body(0, sample);
    const double rest = (omp_get_wtime() - start) * static_cast<double>(count - sample) /
                        static_cast<double>(sample);
    const double threads = smaller<double>(rest / seconds_per_thread, omp_get_max_threads());
    parallel_for(count - sample, static_cast<int>(threads),
                 [&](index_t begin, index_t end) { body(sample + begin, sample + end); });
    return;
  }
#endif
  body(0, count);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
