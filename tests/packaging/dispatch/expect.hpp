#pragma once

#include <cstdio>
#include <cstdlib>

inline void expect(bool holds, const char* claim) {
  if (!holds) {
    std::fprintf(stderr, "FAILED: %s\n", claim);
    std::_Exit(EXIT_FAILURE);
  }
}
