// The functions that count small singular values as zero: lstsq, pinv and matrix_rank.
#pragma once

#include <limits>
#include <utility>

#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/solvers/equations.hpp>

namespace ndfuse {
namespace linalg {

/// A singular value counts as zero if it is at most `atol`, or at most `rtol` times the largest.
struct ToleranceOptions {
  detail::NamedFieldsOnly guard = {};
  detail::RealOption atol = 0;
  detail::OptionalReal rtol = {};  ///< By default max(m, n) times epsilon, or 0 if atol is not.
};

struct LstsqOptions {
  detail::NamedFieldsOnly guard = {};
  detail::OptionalReal rcond = {};  ///< As `rtol` for pinv, and less than 1.
};

/// D is the shape type of the solution, and Stack that of the stack of problems.
template <class T, class D = DDim, class Stack = DDim, class P = Cpu>
struct LstsqResult {
  NDArray<T, D, P> solution;
  /// For each right side, the sum of the squares of `b - matmul(a, solution)`.
  NDArray<detail::part_t<T>, detail::resized_dim_t<Stack, 1>, P> residuals;
  NDArray<index_t, Stack, P> rank;
  NDArray<detail::part_t<T>, detail::resized_dim_t<Stack, 1>, P> singular_values;
};

}  // namespace linalg

namespace detail::inline NDFUSE_BUILD {

template <class A, class B>
using least_squares_t =
    linalg::LstsqResult<solver_t<A, B>, dim_of<solution_t<A, B>>,
                        resized_dim_t<dim_of<solution_t<A, B>>, B::static_rank == 1 ? -1 : -2>,
                        place_of<A>>;

template <class T>
double usual_tolerance(const StridedMatrices& a) {
  return static_cast<double>(larger(a.rows, a.columns)) * std::numeric_limits<part_t<T>>::epsilon();
}

template <class T>
TruncatingProblems describe_truncation(const char* operation, const ArrayRef& a,
                                       const linalg::ToleranceOptions& options) {
  TruncatingProblems problems{describe_problems(operation, a), {options.atol.value, 0}};
  Cutoff& cutoff = problems.common_cutoff;
  cutoff.relative = options.rtol.value_or(cutoff.absolute > 0 ? 0 : usual_tolerance<T>(problems.a));
  if (!(cutoff.absolute >= 0 && cutoff.relative >= 0)) {
    fail<ValueError>(operation, ": atol is ", cutoff.absolute, " and rtol is ", cutoff.relative,
                     ", and each must be 0 or more");
  }
  return problems;
}

// The same with a relative tolerance for each matrix.
template <class T, class D, class P>
TruncatingProblems describe_truncation(const char* operation, const ArrayRef& a,
                                       const NDArray<const double, D, P>& tolerances) {
  common_place(operation, restored_place<P>(a.place), tolerances.place());
  const TruncatingProblems problems{
      describe_problems(operation, a, MatrixShape::any, borrow(tolerances), 0), {0, 0}};
  if (problems.stack_shape != make_ddim(a.shape.first(a.shape.size() - 2))) {
    fail<ShapeError>(operation, ": rtol of shape ", tolerances.shape(),
                     " does not broadcast to the stack of shape ", a.shape);
  }
  return problems;
}

template <class A, class Tolerance>
solved_t<A> pseudo_inverse(const A& a, const Tolerance& tolerance) {
  using T = solver_t<A>;
  const auto& matrices = stored_as<T>(a);
  PseudoInversePlan plan{describe_truncation<T>("pinv", borrow(matrices), tolerance), {}};
  auto inverse = new_result<solved_t<A>>(plan, plan.inverse, {plan.a.columns, plan.a.rows});
  if (make_tall(plan)) {
    plan.inverse = plan.inverse.transposed();
  }
  run_solver<T, place_of<A>>(plan, inverse);
  return inverse;
}

template <class A, class Tolerance>
solved_t<A, index_t, -2> count_rank(const A& a, const Tolerance& tolerance) {
  using T = solver_t<A>;
  const auto& matrices = stored_as<T>(a);
  MatrixRankPlan plan{describe_truncation<T>("matrix_rank", borrow(matrices), tolerance), {}};
  auto rank = new_result<solved_t<A, index_t, -2>>(plan, plan.rank, {});
  make_tall(plan);
  run_solver<T, place_of<A>>(plan, rank);
  return rank;
}

template <class R, class A>
concept TolerancesFor = OfNumbers<R> && std::same_as<place_of<R>, place_of<A>>;

}  // namespace detail::inline NDFUSE_BUILD

namespace linalg::inline NDFUSE_BUILD {

/// The x that makes `norm(matmul(a, x) - b)` least, and of all such the one of least norm. The
/// shapes are as for `solve`, but the matrices need not be square.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] detail::least_squares_t<A, B> lstsq(const A& a, const B& b,
                                                  const LstsqOptions& options = {}) {
  using T = detail::solver_t<A, B>;
  using Result = detail::least_squares_t<A, B>;
  using Reals = decltype(Result::residuals);
  detail::common_place("lstsq", a.place(), b.place());
  if (options.rcond.given && !(options.rcond.value >= 0 && options.rcond.value < 1)) {
    detail::fail<ValueError>("lstsq: rcond is ", options.rcond.value,
                             ", and must be 0 or more, and less than 1");
  }
  const auto& matrices = detail::stored_as<T>(a);
  const auto& right_sides = detail::stored_as<T>(b);
  detail::LeastSquaresPlan plan{
      detail::describe_equations("lstsq", detail::borrow(matrices), detail::MatrixShape::any,
                                 detail::borrow(right_sides)),
      {},
      {},
      {},
      {},
      {}};
  plan.common_cutoff.relative = options.rcond.value_or(detail::usual_tolerance<T>(plan.a));
  Result result{
      detail::new_solution<decltype(Result::solution)>(plan, plan.x, b.rank()),
      detail::new_result<Reals>(plan, plan.residuals, {plan.b.columns}),
      detail::new_result<decltype(Result::rank)>(plan, plan.rank, {}),
      detail::new_result<Reals>(plan, plan.values, {detail::smaller(plan.a.rows, plan.a.columns)})};
  detail::run_solver<T, detail::place_of<A>>(plan, result.rank);
  return result;
}

/// The Moore-Penrose pseudo-inverse of each matrix.
template <detail::OfNumbers A>
[[nodiscard]] detail::solved_t<A> pinv(const A& a, const ToleranceOptions& options = {}) {
  return detail::pseudo_inverse(a, options);
}

/// The same with an `rtol` for each matrix, from an array that broadcasts to the stack.
template <detail::OfNumbers A, detail::TolerancesFor<A> R>
[[nodiscard]] detail::solved_t<A> pinv(const A& a, const R& rtol) {
  return detail::pseudo_inverse(a, detail::shared_or_converted<double>(rtol));
}

/// How many singular values of each matrix do not count as zero.
template <detail::OfNumbers A>
[[nodiscard]] detail::solved_t<A, index_t, -2> matrix_rank(const A& a,
                                                           const ToleranceOptions& options = {}) {
  return detail::count_rank(a, options);
}

template <detail::OfNumbers A, detail::TolerancesFor<A> R>
[[nodiscard]] detail::solved_t<A, index_t, -2> matrix_rank(const A& a, const R& rtol) {
  return detail::count_rank(a, detail::shared_or_converted<double>(rtol));
}

}  // namespace linalg::inline NDFUSE_BUILD
}  // namespace ndfuse
