// Sets the number of OpenMP's threads for a scope, if there is OpenMP.
#pragma once

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace test {

class ThreadCount {
 public:
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

#if defined(_OPENMP)
  explicit ThreadCount(int count) { omp_set_num_threads(count); }
  ~ThreadCount() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
#else
  explicit ThreadCount(int /*count*/) {}
  ~ThreadCount() = default;
#endif
};

}  // namespace test
