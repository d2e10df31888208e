// The mutex of an OpenBLAS that was built without threads.
#pragma once

#include <mutex>

#include <ndfuse/core/attributes.hpp>

#if !defined(_WIN32)
#include <pthread.h>
#endif

// Files that are built with and without exceptions have this namespace in common.
namespace ndfuse_process_wide {

// Such a library has no locks by default, and two calls at once spoil each other's buffers. So the
// user's threads take turns in it. A fork waits for its turn too, or the child would inherit the
// mutex locked. The function is visible so that shared libraries have one mutex between them.
NDFUSE_VISIBLE inline std::mutex& sequential_blas_mutex() {
  static std::mutex mutex;
#if !defined(_WIN32)
  const auto unlock = [] { mutex.unlock(); };
  [[maybe_unused]] static const int status = pthread_atfork([] { mutex.lock(); }, unlock, unlock);
#endif
  return mutex;
}

}  // namespace ndfuse_process_wide

namespace ndfuse::detail {
using ndfuse_process_wide::sequential_blas_mutex;
}  // namespace ndfuse::detail
