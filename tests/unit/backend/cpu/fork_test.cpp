#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#include "unit/backend/cpu/thread_count.hpp"

#if defined(_OPENMP) && defined(__unix__)
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace nd = ndfuse;

TEST_CASE("the child of a fork can evaluate after its parent has used threads") {
#if defined(_OPENMP) && defined(__unix__)
  const test::ThreadCount threads(2);
  const auto x = nd::zeros<float>({1 << 20});
  x += 1;

  const pid_t child = fork();
  if (child == 0) {
    alarm(30);  // Ends a child that hangs.
    x += 1;
    _exit(x(0) == 2 && x(x.size() - 1) == 2 ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
#else
  SKIP("this build has no OpenMP, or no fork");
#endif
}
