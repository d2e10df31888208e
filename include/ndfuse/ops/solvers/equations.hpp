// Linear equations, and what follows from them: inverses, determinants and powers.
#pragma once

#include <cstdint>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/solvers/problems.hpp>

namespace ndfuse {
namespace linalg {

/// What `slogdet` gives. The determinant is `sign * exp(logabsdet)`.
template <class T, class D = DDim, class P = Cpu>
struct SlogdetResult {
  NDArray<T, D, P> sign;
  NDArray<detail::part_t<T>, D, P> logabsdet;
};

}  // namespace linalg

namespace detail::inline NDFUSE_BUILD {

// The x of a x = b.
template <class A, class B>
using solution_t =
    NDArray<solver_t<A, B>, dim_t<matmul_rank(A::static_rank, B::static_rank)>, place_of<A>>;

template <class Solution>
Solution new_solution(const MatrixProblems& problems, StridedMatrices& x, int rank_of_b) {
  return rank_of_b == 1
             ? new_result<Solution>(problems, x, {problems.a.columns})
             : new_result<Solution>(problems, x, {problems.a.columns, problems.b.columns});
}

template <class A>
solved_t<A> invert(const char* operation, const A& a) {
  const auto& matrices = stored_as<solver_t<A>>(a);
  SolvePlan plan{describe_problems(operation, borrow(matrices), MatrixShape::square), {}};
  auto inverse = new_result<solved_t<A>>(plan, plan.x, {plan.a.rows, plan.a.columns});
  run_solver<solver_t<A>, place_of<A>>(plan, inverse);
  return inverse;
}

// Raises each matrix to a power of 1 or more by repeated squaring. The result is a new array.
template <class HostBlas, class T, class P>
NDArray<T, DDim, P> positive_power(ConstArray<T, P> square, std::uint64_t exponent) {
  if (exponent == 1) {
    return square.clone();
  }
  NDArray<T, DDim, P> newest;
  const auto product = [&](const ConstArray<T, P>& left, const ConstArray<T, P>& right) {
    auto result = allocate_array<T>("matrix_power", left.shape(), left.place());
    write_product<HostBlas>(left, right, result);
    newest = result;
    return result;
  };
  for (; exponent % 2 == 0; exponent /= 2) {
    square = product(square, square);
  }
  ConstArray<T, P> power = square;
  for (exponent /= 2; exponent != 0; exponent /= 2) {
    square = product(square, square);
    if (exponent % 2 == 1) {
      power = product(power, square);
    }
  }
  return newest;
}

}  // namespace detail::inline NDFUSE_BUILD

namespace linalg::inline NDFUSE_BUILD {

/// The x of `matmul(a, x) == b`, for square matrices. A `b` of rank 1 is a vector, and any other is
/// a stack of matrices, which broadcasts with that of `a`. Throws LinAlgError if `a` is singular.
template <detail::OfNumbers A, detail::OfNumbers B>
[[nodiscard]] detail::solution_t<A, B> solve(const A& a, const B& b) {
  using T = detail::solver_t<A, B>;
  detail::common_place("solve", a.place(), b.place());
  const auto& matrices = detail::stored_as<T>(a);
  const auto& right_sides = detail::stored_as<T>(b);
  detail::SolvePlan plan{
      detail::describe_equations("solve", detail::borrow(matrices), detail::MatrixShape::square,
                                 detail::borrow(right_sides)),
      {}};
  auto x = detail::new_solution<detail::solution_t<A, B>>(plan, plan.x, b.rank());
  detail::run_solver<T, detail::place_of<A>>(plan, x);
  return x;
}

/// The inverse of each matrix. Throws LinAlgError if one is singular.
template <detail::OfNumbers A>
[[nodiscard]] detail::solved_t<A> inv(const A& a) {
  return detail::invert("inv", a);
}

/// The determinant of each matrix: 0 for a singular one, and 1 for an empty one.
template <detail::OfNumbers A, class T = detail::solver_t<A>>
[[nodiscard]] detail::solved_t<A, T, -2> det(const A& a) {
  const auto& matrices = detail::stored_as<T>(a);
  detail::DeterminantPlan plan{
      detail::describe_problems("det", detail::borrow(matrices), detail::MatrixShape::square),
      {},
      {}};
  auto value = detail::new_result<detail::solved_t<A, T, -2>>(plan, plan.value, {});
  detail::run_solver<T, detail::place_of<A>>(plan, value);
  return value;
}

/// The sign of each determinant and the logarithm of its absolute value, which is finite even where
/// the determinant is out of range. A singular matrix gives 0 and -inf.
template <detail::OfNumbers A, class T = detail::solver_t<A>>
[[nodiscard]] SlogdetResult<T, detail::resized_dim_t<detail::dim_of<A>, -2>, detail::place_of<A>>
slogdet(const A& a) {
  const auto& matrices = detail::stored_as<T>(a);
  detail::DeterminantPlan plan{
      detail::describe_problems("slogdet", detail::borrow(matrices), detail::MatrixShape::square),
      {},
      {}};
  auto sign = detail::new_result<detail::solved_t<A, T, -2>>(plan, plan.value, {});
  auto logarithm =
      detail::new_result<detail::solved_t<A, detail::part_t<T>, -2>>(plan, plan.logarithm, {});
  detail::run_solver<T, detail::place_of<A>>(plan, sign);
  return {std::move(sign), std::move(logarithm)};
}

/// Each matrix times itself, as by `matmul` and in its own element type. A negative exponent takes
/// the inverse first, and is a ValueError for integers.
template <detail::OfNumbers A, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] detail::array_for<A> matrix_power(const A& a, detail::Extent exponent) {
  using T = detail::value_of<A>;
  using P = detail::place_of<A>;
  detail::require_matrices("matrix_power", a.shape(), detail::MatrixShape::square);
  if (exponent.value == 0) {
    auto identity = ndfuse::zeros<T>(DDim(a.shape()), a.place());
    ndfuse::diagonal(identity).fill(1);
    return identity;
  }
  const auto bits = static_cast<std::uint64_t>(exponent.value);
  if (exponent.value > 0) {
    return detail::positive_power<HostBlas, T, P>(detail::evaluate_for_reading(a), bits);
  }
  if constexpr (detail::Inexact<T>) {
    return detail::positive_power<HostBlas, T, P>(
        detail::shared_or_converted<T>(detail::invert("matrix_power", a)), 0 - bits);
  } else {
    detail::fail<ValueError>("matrix_power: the exponent ", exponent.value, " is negative, and ",
                             detail::dtype_name<T>(), " has no inverses; use nd::cast<double>");
  }
}

}  // namespace linalg::inline NDFUSE_BUILD
}  // namespace ndfuse
