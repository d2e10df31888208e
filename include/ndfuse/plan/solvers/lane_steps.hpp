// How each plan is run on a LaneGroup, when its matrices are tiny. The same code serves the SIMD
// lanes of the host and the threads of a device.
#pragma once

#include <ndfuse/functors/linalg/elimination.hpp>
#include <ndfuse/functors/linalg/jacobi.hpp>
#include <ndfuse/plan/solvers/lane_equations.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

// The general eigenvalue problem has no steps here.
template <class Plan>
concept HasLaneSteps = !std::same_as<Plan, EigPlan>;

// Jacobi's method does several times the arithmetic of LAPACK's. Past this extent, it takes a few
// full lanes to make up for that.
inline constexpr int most_extent_of_lone_iteration = 4;
inline constexpr int least_stack_of_iterations = 4;

template <class Plan>
bool runs_on_lanes(const Plan& plan) {
  constexpr bool iterates = !std::same_as<Plan, SolvePlan> && !std::same_as<Plan, QrPlan> &&
                            !std::same_as<Plan, DeterminantPlan> &&
                            !std::same_as<Plan, CholeskyPlan>;
  if (iterates && smaller(plan.a.rows, plan.a.columns) > most_extent_of_lone_iteration &&
      plan.stack.count < least_stack_of_iterations) {
    return false;
  }
  return larger(larger(plan.a.rows, plan.a.columns), plan.b.columns) <= most_extent;
}

template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const CholeskyPlan& plan, Group& group) {
  Matrix<E> a(plan.a.rows, plan.a.columns);
  group.load(a, plan.a, true);
  group.require(factor_cholesky(a), MatrixFault::not_positive_definite);
  group.store_matrix(plan.factor, a);
}

template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const QrPlan& plan, Group& group) {
  Matrix<E> a(plan.a.rows, plan.a.columns);
  Matrix<E> q(plan.q.rows, plan.q.columns);
  group.load(a, plan.a);
  Householder<E>(a).form_q(q);
  a.fill([&](int row, int column) {
    return row <= column ? a(row, column) : from_real<E>(splat<E>(0));
  });
  group.store_matrix(plan.q, q);
  group.store_matrix(plan.r, a);
}

template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const EighPlan& plan, Group& group) {
  Matrix<E> a(plan.a.rows, plan.a.columns);
  Matrix<E> vectors(plan.vectors.rows, plan.vectors.columns);
  Diagonal<E> values;
  group.load(a, plan.is_upper ? plan.a.transposed() : plan.a, true);
  for (int row = 0; row < a.rows; ++row) {
    for (int column = 0; column < row; ++column) {
      const E below = plan.is_upper ? conjugate(a(row, column)) : a(row, column);
      a(row, column) = below;
      a(column, row) = conjugate(below);
    }
    a(row, row) = from_real<E>(real_part(a(row, row)));
  }
  decompose_hermitian(a, values, vectors);
  group.store_values(plan.values, values);
  group.store_matrix(plan.vectors, vectors);
}

// The decomposition a = u diag(values) v^H of a group's matrices, which are not wide.
template <class Group, class E = typename Group::Element>
struct Svd {
  Matrix<E> u;
  Diagonal<E> values;
  Matrix<E> v;
  real_of<E> shrink = splat<E>(1);  // The values are those of a times this.

  // With no columns of u, there are only values. With `conjugates`, it is that of conj(a).
  NDFUSE_FN NDFUSE_NOINLINE Svd(Group& group, const StridedMatrices& matrices, index_t u_columns,
                                bool conjugates = false)
      : u(u_columns == 0 ? 0 : matrices.rows, u_columns),
        v(u_columns == 0 ? 0 : matrices.columns, matrices.columns) {
    Matrix<E> a(matrices.rows, matrices.columns);
    values[0] = splat<E>(0);  // The largest value of an empty matrix.
    NDFUSE_ROLLED
    for (int turn = 0; turn < 2; ++turn) {
      group.load(a, matrices);
      if (conjugates || turn != 0) {
        a.fill([&](int row, int column) {
          return times(conjugates ? conjugate(a(row, column)) : a(row, column), shrink);
        });
      }
      decompose_singular(a, u, values, v);
      if (turn != 0 || !any(shrink_for(values[0]) != shrink)) {
        break;
      }
      shrink = shrink_for(values[0]);
    }
  }

  NDFUSE_FN void store_values(const StridedMatrices& to, const Group& group) const {
    const auto grow = splat<E>(1) / shrink;
    group.store(to, [&](int row, int /*column*/) { return values[row] * grow; });
  }

  template <class Plan>
  [[nodiscard]] NDFUSE_FN real_of<E> cutoff(const Plan& plan, const Group& group) const {
    return group.batch_of([&](int lane) {
      return plan.cutoff(group.first + lane, Group::lane_of(values[0], lane),
                         Group::lane_of(shrink, lane));
    });
  }

  // x over one of the values, or 0 if that value is cut off.
  [[nodiscard]] NDFUSE_FN E over_value(E x, int index, real_of<E> cutoff) const {
    const auto is_kept = values[index] > cutoff;
    return times(divided(choose(is_kept, x, from_real<E>(splat<E>(0))),
                         select(is_kept, values[index], splat<E>(1))),
                 shrink);
  }

  NDFUSE_FN void store_rank(const StridedMatrices& to, const Group& group,
                            real_of<E> cutoff) const {
    auto rank = splat<E>(0);
    for (int index = 0; index < v.columns; ++index) {
      rank = select(values[index] > cutoff, rank + splat<E>(1), rank);
    }
    for (int lane = 0; lane < group.count; ++lane) {
      *to.at<index_t>(group.first + lane) = static_cast<index_t>(Group::lane_of(rank, lane));
    }
  }
};

template <class Group>
NDFUSE_FN void run_on_lanes(const SvdPlan& plan, Group& group) {
  const Svd<Group> svd(group, plan.a, plan.u.columns);
  svd.store_values(plan.values, group);
  group.store_matrix(plan.u, svd.u);
  group.store(plan.vh, [&](int row, int column) { return conjugate(svd.v(column, row)); });
}

template <class Group>
NDFUSE_FN void run_on_lanes(const MatrixRankPlan& plan, Group& group) {
  const Svd<Group> svd(group, plan.a, 0);
  svd.store_rank(plan.rank, group, svd.cutoff(plan, group));
}

template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const PseudoInversePlan& plan, Group& group) {
  Svd<Group> svd(group, plan.a, plan.a.columns);
  const auto cutoff = svd.cutoff(plan, group);
  svd.v.fill(
      [&](int row, int column) { return svd.over_value(svd.v(row, column), column, cutoff); });
  group.store(plan.inverse, [&](int row, int column) {
    E sum = from_real<E>(splat<E>(0));
    for (int index = 0; index < svd.v.columns; ++index) {
      sum = sum + svd.v(row, index) * conjugate(svd.u(column, index));
    }
    return sum;
  });
}

// With a = left diag(values) right^H, each kept column of `left` takes its share out of b, which
// ends as the residual. A wide matrix is decomposed as its adjoint, so the two sides swap.
template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const LeastSquaresPlan& plan, Group& group) {
  const bool is_wide = plan.a.rows < plan.a.columns;
  const Svd<Group> svd(group, is_wide ? plan.a.transposed() : plan.a, plan.values.rows, is_wide);
  const Matrix<E>& left = is_wide ? svd.v : svd.u;
  const Matrix<E>& right = is_wide ? svd.u : svd.v;
  const auto cutoff = svd.cutoff(plan, group);
  const E zero = from_real<E>(splat<E>(0));
  Matrix<E> b(plan.b.rows, plan.b.columns);
  Matrix<E> x(plan.x.rows, plan.x.columns);
  group.load(b, plan.b);
  x.fill([&](int /*row*/, int /*column*/) { return zero; });
  for (int index = 0; index < svd.v.columns; ++index) {
    for (int column = 0; column < b.columns; ++column) {
      const E share =
          choose(svd.values[index] > cutoff, column_product(left, index, b, column), zero);
      const E weight = svd.over_value(share, index, cutoff);
      for (int row = 0; row < b.rows; ++row) {
        b(row, column) = b(row, column) - left(row, index) * share;
      }
      for (int row = 0; row < x.rows; ++row) {
        x(row, column) = x(row, column) + right(row, index) * weight;
      }
    }
  }
  group.store_matrix(plan.x, x);
  group.store(plan.residuals, [&](int column, int /*unused*/) {
    return real_part(column_product(b, column, b, column));
  });
  svd.store_rank(plan.rank, group, cutoff);
  svd.store_values(plan.values, group);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
