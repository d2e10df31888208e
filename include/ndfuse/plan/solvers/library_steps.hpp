// How each plan is run with a library such as LAPACK or cuSOLVER. The steps are the same on every
// place: copy the matrices to column-major scratch memory, call the library, and copy the results.
//
// A place provides a session, which walks through the stack in groups of problems. It has:
//
//   Lane                            The type of the elements.
//   bool next_group()               Moves to the first or the next group, if there is one.
//   index_t first()                 The number of the group's first problem.
//   bool repeats_a()                Whether the group's matrices a are those of the one before.
//   allocate<U>(rows, columns)      DenseMatrices for a group, which last as long as the session.
//   load(to, from, part)            Copies a part of an operand, and fails if it is not finite.
//   store(to, from, part)           Copies a part to a result, whose other elements get zeros.
//   for_each(rows, columns, step)   Calls step(matrix, row, column) for each of those.
//   bool all(test)                  Whether test(matrix) holds for each problem of the group.
//   require(status, fault)          Fails if a routine has failed on a matrix.
//   routines                        The library, in the form of backend/cpu/solvers/lapack.hpp.
#pragma once

#include <ndfuse/plan/solvers/scaled_steps.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::dense_steps {

// The memory of a group's results that are vectors, which a library can write in place.
template <class U, class Session>
DenseMatrices<U> vector_result(const Session& session, const StridedMatrices& result) {
  return DenseMatrices<U>::packed(result.at<U>(session.first()), result.rows, 1);
}

template <class Session, class T>
void set_diagonal(Session& session, const DenseMatrices<T>& to, int value) {
  session.for_each(to.rows, to.columns, SetDiagonal<T>{to, value});
}

// c = a b, or c = c - a b. Libraries do not all take empty factors.
template <class Session, class T>
void multiply(Session& session, const DenseMatrices<T>& c, const DenseFactor<T>& a,
              const DenseFactor<T>& b, bool subtracts = false) {
  if (!c.is_empty() && a.columns() != 0) {
    session.routines.multiply(c, a, b, subtracts);
  } else if (!subtracts) {
    set_diagonal(session, c, 0);
  }
}

template <class Session, class T>
void load_right_sides(const SolvePlan& plan, Session& session, const DenseMatrices<T>& x) {
  if (plan.inverts()) {
    set_diagonal(session, x, 1);
  } else {
    session.load(x, plan.b);
  }
}

// Solves a group again, after its pivots were found to be out of range.
template <class Session, class T>
NDFUSE_NOINLINE void solve_scaled(const SolvePlan& plan, Session& session, GroupScaling<T>& scaling,
                                  const DenseMatrices<T>& factors, const DenseMatrices<int>& pivots,
                                  const DenseMatrices<T>& x) {
  session.load(factors, plan.a);
  load_right_sides(plan, session, x);
  scaling.scale(session, factors, x);
  session.require(session.routines.solve(factors, pivots, x), MatrixFault::singular);
  scaling.unscale(session, x);
}

template <class Session, class T = typename Session::Lane>
void run_steps(const SolvePlan& plan, Session& session) {
  const auto factors = session.template allocate<T>(plan.a.rows, plan.a.columns);
  const auto pivots = session.template allocate<int>(plan.a.rows, 1);
  const auto x = session.template allocate<T>(plan.x.rows, plan.x.columns);
  GroupScaling<T> scaling;
  bool has_safe_factors = false;
  while (session.next_group()) {
    if (has_safe_factors && session.repeats_a()) {
      load_right_sides(plan, session, x);
      session.routines.solve_factored(factors, pivots, x);
    } else {
      session.load(factors, plan.a);
      load_right_sides(plan, session, x);
      session.routines.solve(factors, pivots, x);  // A singular matrix has an unsafe pivot of 0.
      has_safe_factors = session.all(HasSafePivots<T>{factors});
      if (!has_safe_factors) {
        solve_scaled(plan, session, scaling, factors, pivots, x);
      }
    }
    session.store(plan.x, x);
  }
}

template <class Session, class T = typename Session::Lane>
void run_steps(const DeterminantPlan& plan, Session& session) {
  const auto factors = session.template allocate<T>(plan.a.rows, plan.a.columns);
  const auto pivots = session.template allocate<int>(plan.a.rows, 1);
  GroupScaling<T> scaling;
  while (session.next_group()) {
    WriteDeterminant<T> write{plan, session.first(), factors, pivots};
    session.load(factors, plan.a);
    session.routines.factor_lu(factors, pivots);  // A singular matrix just has a pivot of 0.
    if (!session.all(HasSafePivots<T>{factors})) {
      session.load(factors, plan.a);
      scaling.scale(session, factors);
      session.routines.factor_lu(factors, pivots);
      write.row_exponents = scaling.rows;
      write.column_exponents = scaling.columns;
    }
    session.for_each(1, 1, write);
  }
}

template <class Session, class T = typename Session::Lane>
void run_steps(const CholeskyPlan& plan, Session& session) {
  const auto a = session.template allocate<T>(plan.a.rows, plan.a.columns);
  while (session.next_group()) {
    session.load(a, plan.a, MatrixPart::lower);
    session.require(session.routines.factor_cholesky(a), MatrixFault::not_positive_definite);
    session.store(plan.factor, a, MatrixPart::lower);
  }
}

// Q takes the place of the reflections, and may have more columns than a.
template <class Session, class T = typename Session::Lane>
void run_steps(const QrPlan& plan, Session& session) {
  const index_t rows = plan.a.rows;
  const auto both = session.template allocate<T>(rows, larger(plan.a.columns, plan.q.columns));
  const auto factors = session.template allocate<T>(smaller(rows, plan.a.columns), 1);
  const auto a = both.corner(rows, plan.a.columns);
  const auto q = both.corner(rows, plan.q.columns);
  while (session.next_group()) {
    if (a.is_empty()) {
      set_diagonal(session, q, 1);
    } else {
      session.load(a, plan.a);
      session.routines.factor_qr(a, factors);
      session.store(plan.r, a.corner(plan.r.rows, plan.r.columns), MatrixPart::upper);
      session.routines.form_q(q, factors);
    }
    session.store(plan.q, q);
  }
}

template <class Session, class T = typename Session::Lane>
void run_steps(const EighPlan& plan, Session& session) {
  const MatrixPart part = plan.is_upper ? MatrixPart::upper : MatrixPart::lower;
  const bool wants_vectors = plan.vectors.rows != 0;
  const auto a = session.template allocate<T>(plan.a.rows, plan.a.columns);
  while (session.next_group()) {
    const auto values = vector_result<real_of<T>>(session, plan.values);
    session.load(a, plan.a, part);
    session.require(session.routines.decompose_hermitian(a, part, values, wants_vectors),
                    MatrixFault::no_convergence);
    if (wants_vectors) {
      session.store(plan.vectors, a);
    }
  }
}

template <class Session, class T = typename Session::Lane>
void run_steps(const EigPlan& plan, Session& session) {
  const auto a = session.template allocate<T>(plan.a.rows, plan.a.columns);
  const auto vectors = session.template allocate<T>(plan.vectors.rows, plan.vectors.columns);
  while (session.next_group()) {
    const auto values = vector_result<math::Complex<real_of<T>>>(session, plan.values);
    session.load(a, plan.a);
    session.require(session.routines.decompose_general(a, values, vectors),
                    MatrixFault::no_convergence);
    if constexpr (math::is_complex_lane<T>) {
      session.store(plan.vectors, vectors);
    } else {
      session.for_each(vectors.rows, vectors.columns,
                       WritePairedVectors<T>{plan.vectors, session.first(), values, vectors});
    }
  }
}

// The decomposition a = u diag(values) vh of a group's matrices, which are not wide.
template <class Session, class T = typename Session::Lane>
struct Svd {
  StridedMatrices source;
  DenseMatrices<T> a;
  DenseMatrices<T> u;
  DenseMatrices<T> vh;
  DenseMatrices<real_of<T>> shrinks;

  // With no columns of u, there are only values.
  Svd(Session& session, const StridedMatrices& matrices, index_t u_columns)
      : source(matrices),
        a(session.template allocate<T>(source.rows, source.columns)),
        u(session.template allocate<T>(u_columns == 0 ? 0 : source.rows, u_columns)),
        vh(session.template allocate<T>(u_columns == 0 ? 0 : source.columns, source.columns)),
        shrinks(session.template allocate<real_of<T>>(1, 1)) {}

  // With `conjugates`, it is that of conj(a).
  void compute(Session& session, const DenseMatrices<real_of<T>>& values, bool conjugates = false,
               bool is_shrunk = false) const {
    if (a.is_empty()) {
      set_diagonal(session, u, 1);
      return;
    }
    session.load(a, source);
    if (is_shrunk) {
      session.for_each(a.rows, a.columns, Shrink<T>{a, shrinks, false});
    }
    if constexpr (math::is_complex_lane<T>) {
      session.for_each(conjugates ? a.rows : 0, a.columns, Conjugate<T>{a});
    }
    session.require(session.routines.decompose_singular(a, u, values, vh),
                    MatrixFault::no_convergence);
  }

  // The same for each matrix times a number that keeps its values finite, which goes to `shrinks`.
  void compute_in_range(Session& session, const DenseMatrices<real_of<T>>& values,
                        bool conjugates = false) const {
    compute(session, values, conjugates);
    if (!session.all(FindShrink<real_of<T>>{values, shrinks})) {
      compute(session, values, conjugates, true);
    }
  }
};

template <class Session, class T = typename Session::Lane>
void run_steps(const SvdPlan& plan, Session& session) {
  const Svd<Session> svd(session, plan.a, plan.u.columns);
  while (session.next_group()) {
    svd.compute(session, vector_result<real_of<T>>(session, plan.values));
    session.store(plan.u, svd.u);
    session.store(plan.vh, svd.vh);
  }
}

template <class Session, class T = typename Session::Lane>
void run_steps(const MatrixRankPlan& plan, Session& session) {
  const Svd<Session> svd(session, plan.a, 0);
  const auto values = session.template allocate<real_of<T>>(plan.a.columns, 1);
  while (session.next_group()) {
    svd.compute_in_range(session, values);
    session.for_each(
        1, 1, WriteRank<MatrixRankPlan, real_of<T>>{{plan, session.first(), values, svd.shrinks}});
  }
}

template <class Session, class T = typename Session::Lane>
void run_steps(const PseudoInversePlan& plan, Session& session) {
  const Svd<Session> svd(session, plan.a, plan.a.columns);
  const auto values = session.template allocate<real_of<T>>(plan.a.columns, 1);
  // The library has spoilt a, whose memory can hold the inverse.
  const auto inverse = DenseMatrices<T>::packed(svd.a.data, plan.a.columns, plan.a.rows);
  while (session.next_group()) {
    svd.compute_in_range(session, values);
    session.for_each(svd.vh.rows, svd.vh.columns,
                     TruncateRows<PseudoInversePlan, T>{
                         {plan, session.first(), values, svd.shrinks}, svd.vh, true});
    multiply(session, inverse, {svd.vh, true}, {svd.u, true});
    session.store(plan.inverse, inverse);
  }
}

// With a = left diag(values) right^H, the shares of b along the kept columns of `left` give both
// the residual and x. A wide matrix is decomposed as its adjoint, so the two sides swap.
template <class Session, class T = typename Session::Lane>
void run_steps(const LeastSquaresPlan& plan, Session& session) {
  using Truncate = TruncateRows<LeastSquaresPlan, T>;
  const bool is_wide = plan.a.rows < plan.a.columns;
  const Svd<Session> svd(session, is_wide ? plan.a.transposed() : plan.a, plan.values.rows);
  const DenseFactor<T> left{is_wide ? svd.vh : svd.u, is_wide};
  const DenseFactor<T> right{is_wide ? svd.u : svd.vh, !is_wide};
  const auto b = session.template allocate<T>(plan.b.rows, plan.b.columns);
  const auto shares = session.template allocate<T>(plan.values.rows, plan.b.columns);
  const auto x = session.template allocate<T>(plan.x.rows, plan.x.columns);
  while (session.next_group()) {
    const KeptValues<LeastSquaresPlan, real_of<T>> kept{
        plan, session.first(), vector_result<real_of<T>>(session, plan.values), svd.shrinks};
    svd.compute_in_range(session, kept.values, is_wide);
    session.load(b, plan.b);
    multiply(session, shares, left.adjoint(), {b});
    session.for_each(shares.rows, shares.columns, Truncate{kept, shares, false});
    multiply(session, b, left, {shares}, true);
    session.for_each(shares.rows, shares.columns, Truncate{kept, shares, true});
    multiply(session, x, right, {shares});
    session.store(plan.x, x);
    session.for_each(1, b.columns, WriteSquares<T>{plan.residuals, session.first(), b, 0});
    session.for_each(1, 1, WriteRank<LeastSquaresPlan, real_of<T>>{kept});
    session.for_each(kept.values.rows, 1, Shrink<real_of<T>>{kept.values, svd.shrinks, true});
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::dense_steps
