#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#include "unit/backend/cpu/thread_count.hpp"

#if defined(_OPENMP) && defined(__unix__)
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace nd = ndfuse;

#if defined(_OPENMP) && defined(__unix__)
namespace {

void check_that_a_child_evaluates() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);  // Ends a child that hangs.
    const auto x = nd::zeros<float>({1 << 20});
    x += 2;
    _exit(x(0) == 2 && x(-1) == 2 ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

}  // namespace
#endif

// CTest runs each case in a new process, so ndfuse has started no thread before this fork.
TEST_CASE("the child of a fork can evaluate after the user's own parallel region") {
#if defined(_OPENMP) && defined(__unix__)
  const test::ThreadCount threads(2);
  int arrived = 0;
#pragma omp parallel reduction(+ : arrived)
  ++arrived;
  CHECK(arrived == 2);
  check_that_a_child_evaluates();
#else
  SKIP("this build has no OpenMP, or no fork");
#endif
}

TEST_CASE("the child of a fork can evaluate after its parent has used threads") {
#if defined(_OPENMP) && defined(__unix__)
  const test::ThreadCount threads(2);
  nd::zeros<float>({1 << 20}) += 1;
  check_that_a_child_evaluates();
#else
  SKIP("this build has no OpenMP, or no fork");
#endif
}
