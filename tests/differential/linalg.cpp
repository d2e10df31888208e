#include <ndfuse/linalg.hpp>

#include "call.hpp"

void differential::add_linalg() {
  namespace la = nd::linalg;
  // The unit tests have double and complex64.
  const auto both = Types<float, complex128>{};
  const auto promoted = both + Types<int32_t, float16>{};

  GIVES("linalg.solve", promoted, la::solve(x, like(x, c, 1)));
  GIVES("linalg.inv", promoted, la::inv(x));
  GIVES("linalg.det", promoted, la::det(x));
  ENTRY("linalg.slogdet", both, const auto all = la::slogdet(x); c.give(all.sign, all.logabsdet));
  GIVES("linalg.cholesky", both, la::cholesky(x, {.upper = c.flag(1)}));
  ENTRY(
      "linalg.qr", both,
      const auto all = la::qr(x, {.mode = c.flag(1) ? la::QrMode::complete : la::QrMode::reduced});
      c.give(all.q, all.r));
  ENTRY("linalg.eigh", both, const auto all = la::eigh(x, {.upper = c.flag(1)});
        c.give(all.eigenvalues, all.eigenvectors));
  GIVES("linalg.eigvalsh", both, la::eigvalsh(x, {.upper = c.flag(1)}));
  ENTRY("linalg.eig", both, const auto all = la::eig(x); c.give(all.eigenvalues, all.eigenvectors));
  GIVES("linalg.eigvals", both, la::eigvals(x));
  ENTRY("linalg.svd", both, const auto all = la::svd(x, {.full_matrices = c.flag(1)});
        c.give(all.u, all.s, all.vh));
  GIVES("linalg.svdvals", both, la::svdvals(x));
  GIVES("linalg.pinv", both, la::pinv(x, {.rtol = c.real(1)}), la::pinv(x, c.array<double>(2)));
  GIVES("linalg.matrix_rank", both, la::matrix_rank(x), la::matrix_rank(x, c.array<double>(1)));
  ENTRY("linalg.lstsq", both, const auto all = la::lstsq(x, like(x, c, 1), {.rcond = c.real(2)});
        c.give(all.solution, all.residuals, all.rank, all.singular_values));
  GIVES("linalg.matrix_power", Types<float>{} + Types<int64_t>{},
        la::matrix_power(x, c.integer(1)));
  GIVES("linalg.matrix_norm", Types<float>{} + Types<complex128>{},
        la::matrix_norm(x, {.ord = c.real(1), .keepdims = c.flag(2)}),
        la::matrix_norm(x, {.ord = la::Ord::nuc}), la::matrix_norm(x, {.ord = la::Ord::fro}),
        la::matrix_norm(x));
  GIVES("linalg.trace", Types<float>{} + Types<int32_t>{}, la::trace(x, c.integer(1)));
  GIVES("linalg.vector_norm", Types<float>{} + Types<complex128>{},
        la::vector_norm(x, {.axis = c.list(1), .ord = c.real(2), .keepdims = c.flag(3)}));
}
