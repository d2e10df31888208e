// The column-major matrices that libraries such as LAPACK work on, and the small steps between a
// library's calls. Each step is a function of (matrix, row, column), which a place calls for every
// element of some matrices.
#pragma once

#include <ndfuse/plan/solvers/plans.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One matrix for each problem of a group. The host's groups have one problem, and a device's many.
template <class T>
struct DenseMatrices {
  T* data;
  index_t rows;
  index_t columns;
  index_t leading;  // The distance between columns, which libraries want to be at least 1.
  index_t step;     // The distance between matrices.

  static DenseMatrices packed(T* data, index_t rows, index_t columns) {
    return {data, rows, columns, larger<index_t>(rows, 1), rows * columns};
  }

  NDFUSE_FN T& operator()(index_t matrix, index_t row, index_t column = 0) const {
    return data[matrix * step + column * leading + row];
  }

  [[nodiscard]] bool is_empty() const { return rows == 0 || columns == 0; }

  // The first rows and columns of each.
  [[nodiscard]] DenseMatrices corner(index_t first_rows, index_t first_columns) const {
    return {data, first_rows, first_columns, leading, step};
  }

  // The same matrices from one of them on.
  [[nodiscard]] DenseMatrices from(index_t matrix) const {
    return {data + matrix * step, rows, columns, leading, step};
  }
};

// A factor of a product: some matrices, or their conjugate transposes.
template <class T>
struct DenseFactor {
  DenseMatrices<T> matrices;
  bool is_adjoint = false;

  [[nodiscard]] DenseFactor adjoint() const { return {matrices, !is_adjoint}; }
  [[nodiscard]] index_t columns() const { return is_adjoint ? matrices.rows : matrices.columns; }
};

NDFUSE_FN constexpr bool is_in_part(MatrixPart part, index_t row, index_t column) {
  return part == MatrixPart::whole || (part == MatrixPart::lower ? row >= column : row <= column);
}

constexpr MatrixPart transposed_part(MatrixPart part) {
  const MatrixPart other = part == MatrixPart::lower ? MatrixPart::upper : MatrixPart::lower;
  return part == MatrixPart::whole ? part : other;
}

// Whichever of a library's four routines is for the lane type T.
template <class T, class S, class D, class C, class Z>
constexpr auto routine_for([[maybe_unused]] S for_float, [[maybe_unused]] D for_double,
                           [[maybe_unused]] C for_complex64, [[maybe_unused]] Z for_complex128) {
  if constexpr (std::same_as<T, float>) {
    return for_float;
  } else if constexpr (std::same_as<T, double>) {
    return for_double;
  } else if constexpr (std::same_as<T, math::Complex<float>>) {
    return for_complex64;
  } else {
    return for_complex128;
  }
}

namespace dense_steps {

using math::tiny::real_of;

// Makes the identity, or all zeros.
template <class T>
struct SetDiagonal {
  DenseMatrices<T> to;
  int value;

  NDFUSE_FN void operator()(index_t matrix, index_t row, index_t column) const {
    to(matrix, row, column) = T(static_cast<real_of<T>>(row == column ? value : 0));
  }
};

template <class T>
struct Conjugate {
  DenseMatrices<T> to;

  NDFUSE_FN void operator()(index_t matrix, index_t row, index_t column) const {
    to(matrix, row, column) = math::tiny::conjugate(to(matrix, row, column));
  }
};

// Writes the determinant that the factors of an LU factorisation give. Pivots count from 1.
template <class T>
struct WriteDeterminant {
  DeterminantPlan plan;
  index_t first;
  DenseMatrices<T> factors;
  DenseMatrices<int> pivots;
  DenseMatrices<int> row_exponents{};  // Of a matrix that was scaled, and otherwise empty.
  DenseMatrices<int> column_exponents{};

  NDFUSE_FN void operator()(index_t matrix, index_t /*row*/, index_t /*column*/) const {
    math::PivotProduct<T> product;
    for (index_t index = 0; index < factors.rows; ++index) {
      const T pivot = factors(matrix, index, index);
      product.multiply(pivots(matrix, index) == index + 1 ? pivot : -pivot);
    }
    for (index_t index = 0; index < row_exponents.rows; ++index) {
      product.multiply_by_power_of_two(row_exponents(matrix, index) +
                                       column_exponents(matrix, index));
    }
    plan.write(first + matrix, product);
  }
};

// Writes the complex eigenvectors of a real matrix. For a pair of conjugate eigenvalues, LAPACK's
// form has two real columns x and y, which stand for x + iy and x - iy.
template <class Real>
struct WritePairedVectors {
  StridedMatrices to;
  index_t first;
  DenseMatrices<math::Complex<Real>> values;
  DenseMatrices<Real> paired;

  NDFUSE_FN void operator()(index_t matrix, index_t row, index_t column) const {
    const Real side = math::load_lane(&values(matrix, column)).im;
    math::Complex<Real> element(paired(matrix, row, column), 0);
    if (side > 0 && column + 1 < paired.columns) {
      element.im = paired(matrix, row, column + 1);
    } else if (side < 0 && column > 0) {
      element = {paired(matrix, row, column - 1), -element.re};
    }
    math::store_lane(to.at<math::Complex<Real>>(first + matrix, row, column), element);
  }
};

// The singular values of a group, and which of them a plan keeps.
template <class Plan, class Real>
struct KeptValues {
  Plan plan;
  index_t first;
  DenseMatrices<Real> values;
  DenseMatrices<Real> shrinks;  // The values are those of each matrix times its number here.

  [[nodiscard]] NDFUSE_FN bool keeps(index_t matrix, index_t index) const {
    return values(matrix, index) >
           plan.cutoff(first + matrix, values(matrix, 0), shrinks(matrix, 0));
  }
};

template <class Plan, class Real>
struct WriteRank {
  KeptValues<Plan, Real> kept;

  NDFUSE_FN void operator()(index_t matrix, index_t /*row*/, index_t /*column*/) const {
    index_t rank = 0;
    while (rank < kept.values.rows && kept.keeps(matrix, rank)) {
      ++rank;
    }
    *kept.plan.rank.template at<index_t>(kept.first + matrix) = rank;
  }
};

// Clears each row whose singular value is cut off, and perhaps divides the others by theirs.
template <class Plan, class T>
struct TruncateRows {
  KeptValues<Plan, real_of<T>> kept;
  DenseMatrices<T> to;
  bool divides;

  NDFUSE_FN void operator()(index_t matrix, index_t row, index_t column) const {
    T& element = to(matrix, row, column);
    if (!kept.keeps(matrix, row)) {
      element = T(0);
    } else if (divides) {
      element = math::tiny::times(math::tiny::divided(element, kept.values(matrix, row)),
                                  kept.shrinks(matrix, 0));
    }
  }
};

// Writes the sum of the squares in each column, from one row down.
template <class T>
struct WriteSquares {
  StridedMatrices to;
  index_t first;
  DenseMatrices<T> from;
  index_t first_row;

  NDFUSE_FN void operator()(index_t matrix, index_t /*row*/, index_t column) const {
    double sum = 0;
    for (index_t row = first_row; row < from.rows; ++row) {
      sum += static_cast<double>(math::tiny::squared_size(from(matrix, row, column)));
    }
    *to.at<real_of<T>>(first + matrix, column) = static_cast<real_of<T>>(sum);
  }
};

}  // namespace dense_steps
}  // namespace ndfuse::detail::inline NDFUSE_BUILD
