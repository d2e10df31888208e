// Splits work over OpenMP threads, or runs it on the calling thread when the file is built without
// OpenMP.
#pragma once

#include <atomic>
#include <exception>
#include <utility>

#include <ndfuse/backend/cpu/threads/floating_mode.hpp>
#include <ndfuse/backend/cpu/threads/forks.hpp>
#include <ndfuse/core/exceptions.hpp>
#include <ndfuse/core/integers.hpp>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The least work that is worth a thread, counted as elements times the kernels that each goes
// through. It takes about 20 microseconds, several times the cost of waking a team of threads that
// is still spinning.
inline constexpr index_t work_per_thread = index_t{1} << 17;

inline int threads_for([[maybe_unused]] index_t work) {
#if defined(_OPENMP)
  if (work >= 2 * work_per_thread && omp_in_parallel() == 0 && !threads_were_lost) {
    return static_cast<int>(smaller<index_t>(omp_get_max_threads(), work / work_per_thread));
  }
#endif
  return 1;
}

// Holds each thread until all have allocated their scratch memory, so that nothing has been written
// if one of them runs out. Each thread has its own object, and they share `cancelled`.
class AllocationBarrier {
 public:
  AllocationBarrier() = default;  // A barrier that never blocks.
  explicit AllocationBarrier(std::atomic<bool>* cancelled) : cancelled_(cancelled) {}

  // Waits for the other threads. Returns false if one of them has cancelled.
  bool wait() {
    const std::atomic<bool>* const cancelled = std::exchange(cancelled_, nullptr);
#if defined(_OPENMP)
    if (cancelled != nullptr) {
#pragma omp barrier
    }
#endif
    return cancelled == nullptr || !*cancelled;
  }

  // Tells the other threads to stop, unless this thread has already passed the barrier.
  void cancel() {
    if (cancelled_ != nullptr) {
      *cancelled_ = true;
      wait();
    }
  }

 private:
  std::atomic<bool>* cancelled_ = nullptr;
};

// Splits 0..count into one contiguous range per thread, and calls body(begin, end, barrier) on
// each. The body must allocate, then wait at the barrier, and only then write. If `may_allocate` is
// false, the barrier does not block. The first exception is rethrown in the caller.
template <class Body>
void parallel_for_with_barrier(index_t count, [[maybe_unused]] int threads,
                               [[maybe_unused]] bool may_allocate, const Body& body) {
#if defined(_OPENMP)
  if (threads > 1 && count > 1 && !threads_were_lost) {
    SharedFloatingMode mode;
    std::exception_ptr error;
    std::atomic<bool> cancelled = false;
#pragma omp parallel num_threads(threads)
    {
      const SharedFloatingMode::Scope in_callers_mode(mode);
      const index_t shares = omp_get_num_threads();
      const index_t share = omp_get_thread_num();
      const auto edge = [&](index_t at) {
        return count / shares * at + smaller(at, count % shares);
      };
      AllocationBarrier barrier(may_allocate ? &cancelled : nullptr);
      const std::exception_ptr failure = capture_exception([&] {
        if (share < count) {
          body(edge(share), edge(share + 1), barrier);
        }
        barrier.wait();
      });
      if (failure) {
#pragma omp critical(ndfuse_error)
        error = error ? error : failure;
        barrier.cancel();
      }
    }
    if (error) {
      std::rethrow_exception(error);
    }
    return;
  }
#endif
  AllocationBarrier none;
  body(0, count, none);
}

// Like `parallel_for_with_barrier`, for a body(begin, end) that needs no barrier.
template <class Body>
void parallel_for(index_t count, int threads, const Body& body) {
  parallel_for_with_barrier(
      count, threads, false,
      [&](index_t begin, index_t end, AllocationBarrier& /*barrier*/) { body(begin, end); });
}

// A parallel loop over items whose cost is unknown. A thousand particles that each interact with
// all the others are worth threads, and a thousand additions are not. So the first few items are
// timed, and the time decides how many threads take the rest.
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
