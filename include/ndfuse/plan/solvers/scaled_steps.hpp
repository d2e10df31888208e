// The steps that scale a group's matrices before a library factorises them again, for the few whose
// pivots or singular values were out of range. functors/linalg/equilibration.hpp has the method.
#pragma once

#include <ndfuse/functors/linalg/equilibration.hpp>
#include <ndfuse/plan/solvers/dense_matrices.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::dense_steps {

// One matrix of a group. A library's extents fit an int.
template <class T>
struct OneMatrix {
  T* data;
  index_t leading;
  int rows;
  int columns;

  NDFUSE_FN OneMatrix(const DenseMatrices<T>& matrices, index_t matrix)
      : data(matrices.data + matrix * matrices.step),
        leading(matrices.leading),
        rows(static_cast<int>(matrices.rows)),
        columns(static_cast<int>(matrices.columns)) {}

  NDFUSE_FN T& operator()(int row, int column) const { return data[column * leading + row]; }
};

template <class T>
struct HasSafePivots {
  DenseMatrices<T> factors;

  NDFUSE_FN bool operator()(index_t matrix) const {
    return math::tiny::Pivots<T>(OneMatrix<T>(factors, matrix)).are_safe();
  }
};

template <class T>
struct FindRowExponent {
  DenseMatrices<T> a;
  DenseMatrices<int> exponents;

  NDFUSE_FN void operator()(index_t matrix, index_t row, index_t /*column*/) const {
    exponents(matrix, row) =
        math::tiny::row_exponent<T>(OneMatrix<T>(a, matrix), static_cast<int>(row));
  }
};

template <class T>
struct ScaleColumn {
  DenseMatrices<T> to;
  DenseMatrices<int> row_exponents;
  DenseMatrices<int> exponents;
  bool is_right_side;

  NDFUSE_FN void operator()(index_t matrix, index_t /*row*/, index_t column) const {
    const OneMatrix<T> one(to, matrix);
    exponents(matrix, column) = math::tiny::scale_column<T>(
        one, static_cast<int>(column), &row_exponents(matrix, 0), is_right_side);
  }
};

template <class T>
struct UnscaleSolution {
  DenseMatrices<T> x;
  DenseMatrices<int> column_exponents;
  DenseMatrices<int> side_exponents;

  NDFUSE_FN void operator()(index_t matrix, index_t /*row*/, index_t side) const {
    const OneMatrix<T> one(x, matrix);
    math::tiny::unscale_solution(one, static_cast<int>(side), &column_exponents(matrix, 0),
                                 side_exponents(matrix, side));
  }
};

// Finds what to multiply a matrix by, and says whether that is 1.
template <class Real>
struct FindShrink {
  DenseMatrices<Real> values;
  DenseMatrices<Real> shrinks;

  NDFUSE_FN bool operator()(index_t matrix) const {
    shrinks(matrix, 0) = values.rows == 0 ? 1 : math::tiny::shrink_for(values(matrix, 0));
    return shrinks(matrix, 0) == 1;
  }
};

// Multiplies each matrix by its shrink, or undoes that.
template <class T>
struct Shrink {
  DenseMatrices<T> to;
  DenseMatrices<real_of<T>> shrinks;
  bool undoes;

  NDFUSE_FN void operator()(index_t matrix, index_t row, index_t column) const {
    const real_of<T> shrink = shrinks(matrix, 0);
    to(matrix, row, column) =
        math::tiny::times(to(matrix, row, column), undoes ? 1 / shrink : shrink);
  }
};

// The exponents of a group. They get their memory at the first use.
template <class T>
struct GroupScaling {
  DenseMatrices<int> rows{};
  DenseMatrices<int> columns{};
  DenseMatrices<int> sides{};

  template <class Session>
  NDFUSE_NOINLINE void scale(Session& session, const DenseMatrices<T>& a,
                             const DenseMatrices<T>& b = {}) {
    if (rows.data == nullptr) {
      rows = session.template allocate<int>(a.rows, 1);
      columns = session.template allocate<int>(a.columns, 1);
      sides = session.template allocate<int>(b.columns, 1);
    }
    session.for_each(a.rows, 1, FindRowExponent<T>{a, rows});
    session.for_each(1, a.columns, ScaleColumn<T>{a, rows, columns, false});
    session.for_each(1, b.columns, ScaleColumn<T>{b, rows, sides, true});
  }

  template <class Session>
  void unscale(Session& session, const DenseMatrices<T>& x) const {
    session.for_each(1, x.columns, UnscaleSolution<T>{x, columns, sides});
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::dense_steps
