// The sizes that LAPACK and cuSOLVER can take. They count extents and workspace in 32-bit integers,
// and a count that overflows there ends in a write past the workspace.
#pragma once

#include <ndfuse/plan/solvers/plans.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The elements in the longest workspace of each routine, from LAPACK's manual. They are doubles,
// which do not overflow.

inline double hermitian_workspace(double extent) { return 1 + 6 * extent + 2 * extent * extent; }

// For rows >= columns.
inline double singular_workspace(double rows, double columns, bool is_complex) {
  return is_complex ? larger(5 * columns + 5, 2 * rows + 2 * columns + 1) * columns
                    : (4 * columns + 7) * columns + rows;
}

// An upper bound. A wide matrix has a square factor in the workspace too.
inline double least_squares_workspace(double rows, double columns, double right_sides) {
  return (smaller(rows, columns) + 100) * (right_sides + 400) +
         (rows < columns ? rows * rows + columns : rows);
}

template <class T, class Plan>
double longest_workspace(const Plan& plan) {
  const auto rows = static_cast<double>(plan.a.rows);
  const auto columns = static_cast<double>(plan.a.columns);
  if constexpr (std::same_as<Plan, EighPlan>) {
    return plan.vectors.rows == 0 ? 0 : hermitian_workspace(rows);
  } else if constexpr (std::same_as<Plan, SvdPlan>) {
    return plan.u.rows == 0 ? 0 : singular_workspace(rows, columns, ComplexNumber<T>);
  } else if constexpr (std::same_as<Plan, PseudoInversePlan>) {
    return singular_workspace(rows, columns, ComplexNumber<T>);
  } else if constexpr (std::same_as<Plan, LeastSquaresPlan>) {
    return least_squares_workspace(rows, columns, static_cast<double>(plan.b.columns));
  } else {
    return 0;
  }
}

template <class T, class Plan>
void require_library_sizes(const Plan& plan) {
  const index_t longest_extent = larger(larger(plan.a.rows, plan.a.columns), plan.b.columns);
  const double needed = larger(static_cast<double>(longest_extent), longest_workspace<T>(plan));
  if (needed > largest<int>) {
    fail<ShapeError>(plan.operation, ": a matrix of ", plan.a.rows, " by ", plan.a.columns,
                     " is too large for LAPACK's 32-bit integers, which would have to count to ",
                     needed);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
