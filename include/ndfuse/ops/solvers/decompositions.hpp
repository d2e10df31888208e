// The decompositions of a matrix: Cholesky's, QR, and those into eigenvalues and singular values.
#pragma once

#include <cstdint>
#include <utility>

#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/solvers/problems.hpp>

namespace ndfuse {
namespace linalg {

/// For functions that read one triangle of a Hermitian matrix.
struct TriangleOptions {
  detail::NamedFieldsOnly guard = {};
  bool upper = false;
};

/// For an m by n matrix, Q has min(m, n) columns or m, and R as many rows.
enum class QrMode : std::uint8_t { reduced, complete };

struct QrOptions {
  detail::NamedFieldsOnly guard = {};
  QrMode mode = QrMode::reduced;
};

struct SvdOptions {
  detail::NamedFieldsOnly guard = {};
  bool full_matrices = true;  ///< Whether u and vh are square.
};

/// In these results, T and D are the element type and the shape type of the matrices.
template <class T, class D = DDim, class P = Cpu>
struct QrResult {
  NDArray<T, D, P> q;
  NDArray<T, D, P> r;
};

template <class T, class D = DDim, class P = Cpu>
struct EighResult {
  NDArray<detail::part_t<T>, detail::resized_dim_t<D, -1>, P> eigenvalues;
  NDArray<T, D, P> eigenvectors;
};

template <class T, class D = DDim, class P = Cpu>
struct EigResult {
  NDArray<T, detail::resized_dim_t<D, -1>, P> eigenvalues;
  NDArray<T, D, P> eigenvectors;
};

template <class T, class D = DDim, class P = Cpu>
struct SvdResult {
  NDArray<T, D, P> u;
  NDArray<detail::part_t<T>, detail::resized_dim_t<D, -1>, P> s;
  NDArray<T, D, P> vh;
};

}  // namespace linalg

namespace detail::inline NDFUSE_BUILD {

template <template <class, class, class> class Result, class A, class T = solver_t<A>>
using decomposition_t = Result<T, dim_of<A>, place_of<A>>;

template <class A>
using complex_solver_t = std::complex<part_t<solver_t<A>>>;

// A real number for each column of a matrix.
template <class A>
using real_values_t = solved_t<A, part_t<solver_t<A>>, -1>;

// Fills in the values of an EighResult or an EigResult, and perhaps the vectors.
template <class T, class Result, class Plan>
Result find_eigenvalues(Plan plan, bool wants_vectors) {
  using Vectors = decltype(Result::eigenvectors);
  const index_t extent = plan.a.rows;
  Result result{
      new_result<decltype(Result::eigenvalues)>(plan, plan.values, {extent}),
      wants_vectors ? new_result<Vectors>(plan, plan.vectors, {extent, extent}) : Vectors()};
  run_solver<T, place_of<Vectors>>(plan, result.eigenvalues);
  return result;
}

template <class A>
auto decompose_hermitian(const char* operation, const A& a, bool is_upper, bool wants_vectors) {
  const auto& matrices = stored_as<solver_t<A>>(a);
  return find_eigenvalues<solver_t<A>, decomposition_t<linalg::EighResult, A>>(
      EighPlan{
          describe_problems(operation, borrow(matrices), MatrixShape::square), is_upper, {}, {}},
      wants_vectors);
}

template <class A>
auto decompose_general(const char* operation, const A& a, bool wants_vectors) {
  const auto& matrices = stored_as<solver_t<A>>(a);
  return find_eigenvalues<solver_t<A>, decomposition_t<linalg::EigResult, A, complex_solver_t<A>>>(
      EigPlan{describe_problems(operation, borrow(matrices), MatrixShape::square), {}, {}},
      wants_vectors);
}

template <class A>
real_values_t<A> singular_values(const char* operation, const A& a) {
  const auto& matrices = stored_as<solver_t<A>>(a);
  SvdPlan plan{describe_problems(operation, borrow(matrices)), {}, {}, {}};
  make_tall(plan);
  auto values = new_result<real_values_t<A>>(plan, plan.values, {plan.a.columns});
  run_solver<solver_t<A>, place_of<A>>(plan, values);
  return values;
}

}  // namespace detail::inline NDFUSE_BUILD

namespace linalg::inline NDFUSE_BUILD {

/// The lower triangular L of `a == L L^H`, or the upper triangular U of `a == U^H U`. Only that
/// triangle of `a` is read. Throws LinAlgError unless it is positive definite.
template <detail::OfNumbers A>
[[nodiscard]] detail::solved_t<A> cholesky(const A& a, const TriangleOptions& options = {}) {
  using T = detail::solver_t<A>;
  const auto& matrices = detail::stored_as<T>(a);
  detail::CholeskyPlan plan{
      detail::describe_problems("cholesky", detail::borrow(matrices), detail::MatrixShape::square),
      {}};
  auto factor =
      detail::new_result<detail::solved_t<A>>(plan, plan.factor, {plan.a.rows, plan.a.columns});
  // The upper factor of a matrix is the transposed lower factor of its transpose.
  if (options.upper) {
    plan.a = plan.a.transposed();
    plan.factor = plan.factor.transposed();
  }
  detail::run_solver<T, detail::place_of<A>>(plan, factor);
  return factor;
}

/// `a == matmul(q, r)`, where q has orthonormal columns and r is upper triangular.
template <detail::OfNumbers A>
[[nodiscard]] detail::decomposition_t<QrResult, A> qr(const A& a, const QrOptions& options = {}) {
  using T = detail::solver_t<A>;
  const auto& matrices = detail::stored_as<T>(a);
  detail::QrPlan plan{detail::describe_problems("qr", detail::borrow(matrices)), {}, {}};
  const index_t rows = plan.a.rows;
  const index_t columns = plan.a.columns;
  const index_t inner = options.mode == QrMode::complete ? rows : detail::smaller(rows, columns);
  auto q = detail::new_result<detail::solved_t<A>>(plan, plan.q, {rows, inner});
  auto r = detail::new_result<detail::solved_t<A>>(plan, plan.r, {inner, columns});
  detail::run_solver<T, detail::place_of<A>>(plan, q);
  return {std::move(q), std::move(r)};
}

/// The eigenvalues of a Hermitian or real symmetric matrix in ascending order, and its orthonormal
/// eigenvectors as columns. Only one triangle of `a` is read.
template <detail::OfNumbers A>
[[nodiscard]] detail::decomposition_t<EighResult, A> eigh(const A& a,
                                                          const TriangleOptions& options = {}) {
  return detail::decompose_hermitian("eigh", a, options.upper, true);
}

/// Those eigenvalues alone.
template <detail::OfNumbers A>
[[nodiscard]] detail::real_values_t<A> eigvalsh(const A& a, const TriangleOptions& options = {}) {
  return detail::decompose_hermitian("eigvalsh", a, options.upper, false).eigenvalues;
}

/// The eigenvalues of any square matrix, in no set order, and its eigenvectors as columns of length
/// 1. Both are always complex.
template <detail::OfNumbers A>
[[nodiscard]] detail::decomposition_t<EigResult, A, detail::complex_solver_t<A>> eig(const A& a) {
  return detail::decompose_general("eig", a, true);
}

/// Those eigenvalues alone.
template <detail::OfNumbers A>
[[nodiscard]] detail::solved_t<A, detail::complex_solver_t<A>, -1> eigvals(const A& a) {
  return detail::decompose_general("eigvals", a, false).eigenvalues;
}

/// `a == u diag(s) vh`, with the singular values s in descending order. The columns of u and the
/// rows of vh are orthonormal.
template <detail::OfNumbers A>
[[nodiscard]] detail::decomposition_t<SvdResult, A> svd(const A& a,
                                                        const SvdOptions& options = {}) {
  using T = detail::solver_t<A>;
  using Matrices = detail::solved_t<A>;
  const auto& matrices = detail::stored_as<T>(a);
  detail::SvdPlan plan{detail::describe_problems("svd", detail::borrow(matrices)), {}, {}, {}};
  const index_t rows = plan.a.rows;
  const index_t columns = plan.a.columns;
  const index_t count = detail::smaller(rows, columns);
  const bool is_full = options.full_matrices;
  auto u = detail::new_result<Matrices>(plan, plan.u, {rows, is_full ? rows : count});
  auto s = detail::new_result<detail::real_values_t<A>>(plan, plan.values, {count});
  auto vh = detail::new_result<Matrices>(plan, plan.vh, {is_full ? columns : count, columns});
  if (detail::make_tall(plan)) {
    plan.u = std::exchange(plan.vh, plan.u.transposed()).transposed();
  }
  detail::run_solver<T, detail::place_of<A>>(plan, u, vh);
  return {std::move(u), std::move(s), std::move(vh)};
}

/// Those singular values alone.
template <detail::OfNumbers A>
[[nodiscard]] detail::real_values_t<A> svdvals(const A& a) {
  return detail::singular_values("svdvals", a);
}

}  // namespace linalg::inline NDFUSE_BUILD
}  // namespace ndfuse
