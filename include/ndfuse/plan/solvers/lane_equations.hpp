// How solve, inv and det are run on a LaneGroup. All the lanes are eliminated together. A matrix
// whose numbers left the range is then scaled and eliminated again, alone.
#pragma once

#include <ndfuse/functors/linalg/elimination.hpp>
#include <ndfuse/functors/linalg/equilibration.hpp>
#include <ndfuse/plan/solvers/lane_group.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

template <class Group, class E>
NDFUSE_FN void load_system(const SolvePlan& plan, Group& group, Matrix<E>& a, Matrix<E>& x) {
  group.load(a, plan.a);
  if (plan.inverts()) {
    x.set_identity();
  } else {
    group.load(x, plan.b);
  }
}

// The product of the pivots in one lane, with the sign of the permutation.
template <class Group, class E>
NDFUSE_FN auto pivot_product(const Matrix<E>& factors, E sign, int lane) {
  PivotProduct<typename Group::Lane> product;
  product.multiply(Group::lane_of(sign, lane));
  for (int index = 0; index < factors.rows; ++index) {
    product.multiply(Group::lane_of(factors(index, index), lane));
  }
  return product;
}

// Each of these two writes the result of one problem, and returns its least pivot.

template <class T>
NDFUSE_FN real_of<T> run_scaled(const SolvePlan& plan, index_t problem) {
  LaneGroup<T, real_of<T>> alone(plan, problem);
  Matrix<T> a(plan.a.rows, plan.a.columns);
  Matrix<T> x(plan.x.rows, plan.x.columns);
  load_system(plan, alone, a, x);
  const Equilibration<T> scaling(a, x);
  eliminate(a, x);
  substitute_back(a, x);
  for (int side = 0; side < x.columns; ++side) {
    unscale_solution(x, side, scaling.columns, scaling.sides[side]);
  }
  alone.store_matrix(plan.x, x);
  return Pivots<T>(a).least;
}

template <class T>
NDFUSE_FN real_of<T> run_scaled(const DeterminantPlan& plan, index_t problem) {
  using Alone = LaneGroup<T, real_of<T>>;
  Matrix<T> a(plan.a.rows, plan.a.columns);
  Matrix<T> none(0, 0);
  Alone(plan, problem).load(a, plan.a);
  const Equilibration<T> scaling(a, none);
  const T sign = from_real<T>(eliminate(a, none));
  auto product = pivot_product<Alone>(a, sign, 0);
  for (int index = 0; index < a.rows; ++index) {
    product.multiply_by_power_of_two(scaling.rows[index] + scaling.columns[index]);
  }
  plan.write(problem, product);
  return Pivots<T>(a).least;
}

// Runs again each problem that has unsafe pivots and an element of extreme size. Any other would
// give the same result, as a singular matrix does. Returns the least pivot of each lane, and
// overwrites the factors.
template <class Plan, class Group, class E>
NDFUSE_FN NDFUSE_NOINLINE real_of<E> rescue(const Plan& plan, Group& group, Matrix<E>& a) {
  using Real = typename Group::Real;
  const auto zero = splat<E>(0);
  const Pivots<E> before(a);
  const auto is_unsafe = select(before.are_safe(), zero, splat<E>(1));
  auto needs_scaling = zero;
  group.load(a, plan.a);
  for (int row = 0; row < a.rows; ++row) {
    NDFUSE_ROLLED
    for (int column = 0; column < a.columns; ++column) {
      const auto size = rough_size(a(row, column));
      const auto nonzero = select(size == zero, splat<E>(1), size);
      needs_scaling = select(nonzero > splat<E>(moderate_size<Real>), is_unsafe, needs_scaling);
      needs_scaling = select(nonzero < splat<E>(1 / moderate_size<Real>), is_unsafe, needs_scaling);
    }
  }
  Real pivots[to_size(Group::lanes)] = {};
  for (int lane = 0; lane < group.count; ++lane) {
    const bool is_scaled =
        Group::lane_of(needs_scaling, lane) != 0 && group.fault_of(lane) == MatrixFault::none;
    pivots[lane] = is_scaled ? run_scaled<typename Group::Lane>(plan, group.first + lane)
                             : Group::lane_of(before.least, lane);
  }
  return group.batch_of([&](int lane) { return pivots[lane]; });
}

template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const SolvePlan& plan, Group& group) {
  Matrix<E> a(plan.a.rows, plan.a.columns);
  Matrix<E> x(plan.x.rows, plan.x.columns);
  load_system(plan, group, a, x);
  eliminate(a, x);
  substitute_back(a, x);
  group.store_matrix(plan.x, x);
  if (any(!Pivots<E>(a).are_safe())) [[unlikely]] {
    group.require(rescue(plan, group, a), MatrixFault::singular);
  }
}

template <class Group, class E = typename Group::Element>
NDFUSE_FN void run_on_lanes(const DeterminantPlan& plan, Group& group) {
  Matrix<E> a(plan.a.rows, plan.a.columns);
  Matrix<E> none(0, 0);
  group.load(a, plan.a);
  const E sign = from_real<E>(eliminate(a, none));
  for (int lane = 0; lane < group.count; ++lane) {
    plan.write(group.first + lane, pivot_product<Group>(a, sign, lane));
  }
  if (any(!Pivots<E>(a).are_safe())) [[unlikely]] {
    rescue(plan, group, a);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
