// A program that uses the linalg component, and calls LAPACK through its own headers too.
#include <exception>
#include <iostream>

#include <ndfuse/linalg.hpp>

// These come second here, and first in system_macros.cpp.
#include <cblas.h>
#include <lapacke.h>

namespace nd = ndfuse;

int main() try {
  const auto a = nd::eye<double>(12);
  a(0, 1) = 2;
  const auto b = nd::ones<double>({12});
  const auto x = nd::linalg::solve(a, b);

  int pivots[12];
  LAPACKE_dgesv(LAPACK_ROW_MAJOR, 12, 1, a.data(), 12, pivots, b.data(), 1);
  return x(0) == -1 && b(0) == -1 && cblas_ddot(12, x.data(), 1, b.data(), 1) == 12 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
