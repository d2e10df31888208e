// The record of the solvers and decompositions.
#include <complex>

#include <ndfuse/linalg.hpp>

#include "packaging/api/record.hpp"

namespace record::solvers {

using Matrix = Array<float, 2>;
using Vector = Array<float, 1>;
using Number = Array<float, 0>;
using Rank2 = nd::Dim<2>;
extern Array<std::complex<double>, 3> stack;
extern nd::linalg::LinAlgError error;

GIVES(nd::linalg::solve(x, v), Vector);
GIVES(nd::linalg::solve(x + x, x), Matrix);
GIVES(nd::linalg::solve(stack, n), Array<std::complex<double>, 3>);
GIVES(nd::linalg::solve(dynamic, v), Array<float, any_rank>);
GIVES(nd::linalg::inv(n), Array<double, 2>);
GIVES(nd::linalg::det(x), Number);
GIVES(nd::linalg::slogdet(x), nd::linalg::SlogdetResult<float, nd::Dim<0>>);
GIVES(nd::linalg::slogdet(stack).sign, Array<std::complex<double>, 1>);
GIVES(nd::linalg::slogdet(stack).logabsdet, Array<double, 1>);
GIVES(nd::linalg::matrix_power(n, 3), Array<int, 2>);

GIVES(nd::linalg::lstsq(x, v), nd::linalg::LstsqResult<float, nd::Dim<1>, nd::Dim<0>>);
GIVES(nd::linalg::lstsq(x, x, nd::linalg::LstsqOptions{.rcond = 1e-3}).solution, Matrix);
GIVES(nd::linalg::lstsq(x, v).residuals, Vector);
GIVES(nd::linalg::lstsq(stack, v).rank, Array<index_t, 1>);
GIVES(nd::linalg::lstsq(stack, x).singular_values, Array<double, 2>);
GIVES(nd::linalg::pinv(x, nd::linalg::ToleranceOptions{.atol = 0, .rtol = 1e-3}), Matrix);
GIVES(nd::linalg::pinv(stack, v), Array<std::complex<double>, 3>);
GIVES(nd::linalg::matrix_rank(x, {.rtol = 1e-3}), Array<index_t, 0>);
GIVES(nd::linalg::matrix_rank(stack, v), Array<index_t, 1>);

GIVES(nd::linalg::cholesky(x, nd::linalg::TriangleOptions{.upper = true}), Matrix);
GIVES(nd::linalg::qr(x), nd::linalg::QrResult<float, Rank2>);
GIVES(nd::linalg::qr(x, nd::linalg::QrOptions{.mode = nd::linalg::QrMode::reduced}).q, Matrix);
GIVES(nd::linalg::qr(x, {.mode = nd::linalg::QrMode::complete}).r, Matrix);
GIVES(nd::linalg::eigh(x), nd::linalg::EighResult<float, Rank2>);
GIVES(nd::linalg::eigh(stack, {.upper = true}).eigenvalues, Array<double, 2>);
GIVES(nd::linalg::eigvalsh(x), Vector);
GIVES(nd::linalg::eig(x), nd::linalg::EigResult<std::complex<float>, Rank2>);
GIVES(nd::linalg::eig(x).eigenvectors, Array<std::complex<float>, 2>);
GIVES(nd::linalg::eigvals(n), Array<std::complex<double>, 1>);
GIVES(nd::linalg::svd(dynamic), nd::linalg::SvdResult<float>);
GIVES(nd::linalg::svd(x, nd::linalg::SvdOptions{.full_matrices = false}).u, Matrix);
GIVES(nd::linalg::svd(x).s, Vector);
GIVES(nd::linalg::svd(x).vh, Matrix);
GIVES(nd::linalg::svdvals(stack), Array<double, 2>);

GIVES(nd::linalg::vector_norm(x), float);
GIVES_LAZY(nd::linalg::vector_norm(x,
                                   nd::linalg::VectorNormOptions{
                                       .axis = 1, .ord = 1, .keepdims = true}),
           float, any_rank);
GIVES(nd::linalg::matrix_norm(x), Number);
GIVES(nd::linalg::matrix_norm(x, nd::linalg::MatrixNormOptions{.ord = nd::linalg::Ord::fro}),
      Array<float, any_rank>);
GIVES(nd::linalg::matrix_norm(n, {.ord = nd::linalg::Ord::nuc, .keepdims = true}),
      Array<double, any_rank>);
GIVES_LAZY(nd::linalg::trace(x, 1), float, 0);

GIVES(nd::linalg::cross(v, v), Vector);
GIVES(nd::linalg::diagonal(x), Vector);
GIVES(nd::linalg::matmul(x, v), Vector);
GIVES(nd::linalg::matrix_transpose(x), Matrix);
GIVES(nd::linalg::norm(x), float);
GIVES_LAZY(nd::linalg::outer(v, v), float, 2);
GIVES(nd::linalg::tensordot(x, x), Array<float, any_rank>);
GIVES_LAZY(nd::linalg::vecdot(x, v), float, 1);

static_assert(std::derived_from<nd::linalg::LinAlgError, nd::ValueError>);
GIVES(error.index(), const nd::DDim&);

}  // namespace record::solvers
