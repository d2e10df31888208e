// The host's library for solvers and decompositions: SIMD lanes for tiny matrices, and LAPACK for
// the others.
#pragma once

#include <exception>
#include <vector>

#include <ndfuse/backend/cpu/solvers/session.hpp>
#include <ndfuse/plan/solvers/lane_steps.hpp>
#include <ndfuse/plan/solvers/library_steps.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Group, class Plan>
NDFUSE_NOINLINE void run_lane_groups(const Plan& plan, index_t begin, index_t end) {
  for (index_t number = begin; number < end; ++number) {
    Group group(plan, number * Group::lanes);
    math::tiny::run_on_lanes(plan, group);
    for (int lane = 0; group.has_fault() && lane < group.count; ++lane) {
      if (group.fault_of(lane) != MatrixFault::none) {
        plan.fail_at(group.first + lane, group.fault_of(lane));
      }
    }
  }
}

// Each thread takes one run of groups. If several fail, the error is that of the earliest run, so
// it does not depend on the number of threads.
template <class Group, class Plan>
void share_lane_groups(const Plan& plan) {
  const index_t groups = divide_up(plan.stack.count, Group::lanes);
  const int threads = threads_for(plan.stack.count * plan.a.rows * plan.a.columns * 8);
  if (threads == 1) {
    run_lane_groups<Group>(plan, 0, groups);
    return;
  }
  const index_t share = divide_up(groups, threads);
  std::vector<std::exception_ptr> errors(to_size(threads));
  parallel_for(threads, threads, [&](index_t begin, index_t end) {
    errors[to_size(begin)] = capture_exception(
        [&] { run_lane_groups<Group>(plan, begin * share, smaller(end * share, groups)); });
  });
  for (const std::exception_ptr& error : errors) {
    if (error) {
      std::rethrow_exception(error);
    }
  }
}

// LAPACK has two routines that are quicker than the steps that all places share. This one inverts
// with three quarters of the arithmetic of solving for the identity.
template <class T>
void run_getri(const SolvePlan& plan, HostSession<T>& session) {
  const auto a = session.template allocate<T>(plan.a.rows, plan.a.columns);
  const auto pivots = session.template allocate<int>(plan.a.rows, 1);
  dense_steps::GroupScaling<T> scaling;
  DenseMatrices<T> x{};
  while (session.next_group()) {
    session.load(a, plan.a);
    session.routines.factor_lu(a, pivots);
    if (session.all(dense_steps::HasSafePivots<T>{a})) {
      session.routines.invert_factored(a, pivots);
      session.store(plan.x, a);
    } else {
      if (x.data == nullptr) {
        x = session.template allocate<T>(plan.x.rows, plan.x.columns);
      }
      dense_steps::solve_scaled(plan, session, scaling, a, pivots, x);
      session.store(plan.x, x);
    }
  }
}

// This one finds least squares without forming the singular vectors. It takes no empty matrices.
template <class T>
void run_gelsd(const LeastSquaresPlan& plan, HostSession<T>& session) {
  const index_t rows = plan.a.rows;
  const index_t columns = plan.a.columns;
  const index_t right_sides = plan.b.columns;
  const auto a = session.template allocate<T>(rows, columns);
  const auto both = session.template allocate<T>(larger(rows, columns), right_sides);
  const auto x = both.corner(columns, right_sides);
  DenseMatrices<T> difference{};
  while (session.next_group()) {
    const auto values = dense_steps::vector_result<math::tiny::real_of<T>>(session, plan.values);
    int rank = 0;
    session.load(a, plan.a);
    session.load(both.corner(rows, right_sides), plan.b);
    session.require(
        session.routines.solve_least_squares(a, both, values, plan.common_cutoff.relative, rank),
        MatrixFault::no_convergence);
    session.store(plan.x, x);
    *plan.rank.at<index_t>(session.first()) = rank;

    // At full rank the residual is in the rows below x, of which there may be none.
    dense_steps::WriteSquares<T> squares{plan.residuals, session.first(), both, columns};
    if (rank < smaller(rows, columns)) {
      if (difference.data == nullptr) {
        difference = session.template allocate<T>(rows, right_sides);
      }
      session.load(a, plan.a);
      session.load(difference, plan.b);
      session.routines.multiply(difference, {a}, {x}, true);
      squares.from = difference;
      squares.first_row = 0;
    }
    session.for_each(1, right_sides, squares);
  }
}

template <SolverPlan Plan>
struct Library<Plan, Cpu> {
  template <class T>
  static void run(Plan& plan) {
    if constexpr (math::tiny::HasLaneSteps<Plan>) {
      if (math::tiny::runs_on_lanes(plan)) {
        share_lane_groups<LaneGroup<lane_t<T>, Batch<part_t<T>>>>(plan);
        return;
      }
    }
    run_with_lapack<T>(plan);
  }

 private:
  template <class T>
  NDFUSE_NOINLINE static void run_with_lapack(const Plan& plan) {
    require_library_sizes<T>(plan);
    ScratchArena arena;
    HostSession<lane_t<T>> session(plan, arena);
    if constexpr (std::same_as<Plan, SolvePlan>) {
      if (plan.inverts()) {
        run_getri(plan, session);
        return;
      }
    } else if constexpr (std::same_as<Plan, LeastSquaresPlan>) {
      if (plan.values.rows != 0 && plan.b.columns != 0) {
        run_gelsd(plan, session);
        return;
      }
    }
    dense_steps::run_steps(plan, session);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
