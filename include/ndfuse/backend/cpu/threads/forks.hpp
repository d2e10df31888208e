// GNU OpenMP waits for ever in the child of a fork, for the threads that its parent had started.
// Python's multiprocessing makes such children, so they work on one thread.
#pragma once

#include <atomic>

#if __has_include(<pthread.h>) && !defined(_WIN32)
#include <pthread.h>
#define NDFUSE_WATCHES_FORKS 1
#else
#define NDFUSE_WATCHES_FORKS 0
#endif

namespace ndfuse::detail {

// It is visible so that shared libraries have one between them, as they have one OpenMP.
#if NDFUSE_WATCHES_FORKS
__attribute__((visibility("default")))
#endif
inline std::atomic<bool>
    threads_were_lost = false;

// Call it before starting threads. A child that was forked earlier can still start its own.
inline void watch_for_forks() {
#if NDFUSE_WATCHES_FORKS
  [[maybe_unused]] static const int status =
      pthread_atfork(nullptr, nullptr, [] { threads_were_lost = true; });
#endif
}

}  // namespace ndfuse::detail

#undef NDFUSE_WATCHES_FORKS
