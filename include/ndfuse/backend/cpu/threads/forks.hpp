// Detects that the process is the child of a fork.
//
// After a fork, GNU OpenMP waits for ever for the threads that the parent had started, whether for
// ndfuse, the user or another library. So if the parent had threads, the child runs on one thread.
#pragma once

#include <atomic>

#include <ndfuse/core/memory/allocation.hpp>

#if __has_include(<pthread.h>) && !defined(_WIN32)
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <pthread.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace ndfuse::detail {

// All shared libraries of a process use one instance of this flag, as they use one OpenMP runtime.
NDFUSE_VISIBLE inline std::atomic<bool> threads_were_lost = false;

// Only glibc can tell that a process has never had a second thread. A child inherits the answer.
inline bool may_have_had_threads() {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded == 0;
#else
  return true;
#endif
}

// Whether the process was forked and has run no new program since. Only Linux can tell.
inline bool is_forked() {
  unsigned flags = 0;
#if defined(__linux__)
  if (std::FILE* const file = std::fopen("/proc/self/stat", "re")) {
    // This is left uninitialised on purpose. Zeroing it could use AVX instructions, and this
    // function runs at load time on any processor, whatever its file was built for.
    char line[256];
    // The flags are the seventh field after the program's name, which is in parentheses.
    const char* field =
        std::fgets(line, sizeof line, file) != nullptr ? std::strrchr(line, ')') : nullptr;
    for (int skipped = 0; skipped < 7 && field != nullptr; ++skipped) {
      field = std::strchr(field + 1, ' ');
    }
    flags = field != nullptr ? static_cast<unsigned>(std::strtoul(field, nullptr, 10)) : 0;
    static_cast<void>(std::fclose(file));
  }
#endif
  constexpr unsigned forked_without_exec = 0x40;  // The kernel's PF_FORKNOEXEC.
  return (flags & forked_without_exec) != 0;
}

inline bool watch_for_forks() noexcept {
  // A worker of Python's multiprocessing may load an extension only after the fork.
  if (may_have_had_threads() && is_forked()) {
    threads_were_lost = true;
  }
  static std::atomic<bool> parent_had_threads = false;
  const auto before = [] { parent_had_threads = may_have_had_threads(); };
  const auto in_child = [] {
    threads_were_lost = threads_were_lost || parent_had_threads;
    Allocation::unlock_orphans();
  };
  return pthread_atfork(before, nullptr, in_child) == 0;
}

// The fork handlers are registered when the program or library is loaded, since a fork may come
// before any call of ndfuse.
inline const bool watches_for_forks = watch_for_forks();

}  // namespace ndfuse::detail

#else

namespace ndfuse::detail {

inline constexpr bool threads_were_lost = false;

}  // namespace ndfuse::detail

#endif
