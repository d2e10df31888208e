// Splits work over OpenMP threads, or runs it in place when the file is built without OpenMP.
#pragma once

#include <exception>

#include <ndfuse/core/integers.hpp>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The least work worth a thread, in elements times the kernels that each goes through. It is about
// 20 microseconds, several times the cost of waking a team that is still spinning.
inline constexpr index_t work_per_thread = index_t{1} << 17;

inline int threads_for([[maybe_unused]] index_t work) {
#if defined(_OPENMP)
  if (work >= 2 * work_per_thread && omp_in_parallel() == 0) {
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
  if (threads > 1 && count > 1) {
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

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
