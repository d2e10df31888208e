// Runs its arguments, if any, as a command, provided that there is a CUDA device.
#include <cstdio>

#include <unistd.h>

#include "device.hpp"

int main(int argc, char** argv) {
  if (!test::has_device()) {
    return test::skipped;
  }
  if (argc < 2) {
    return 0;
  }
  execvp(argv[1], argv + 1);
  std::perror(argv[1]);
  return 1;
}
