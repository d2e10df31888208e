// Gaussian elimination and Cholesky's factorisation of tiny matrices.
#pragma once

#include <ndfuse/functors/linalg/tiny_matrix.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

// A pivot that is safe to divide by. Below a pivot of 0 there are only zeros, so 1 serves as well.
template <class E>
NDFUSE_FN E as_divisor(E pivot) {
  return choose(rough_size(pivot) == splat<E>(0), from_real<E>(splat<E>(1)), pivot);
}

// Swaps row `step` of a and b with the row below it that has the largest element in that column of
// a. Returns -1 in the lanes where rows were swapped, and 1 in the others.
template <class E>
NDFUSE_FN real_of<E> raise_pivot(Matrix<E>& a, Matrix<E>& b, int step) {
  auto best_size = rough_size(a(step, step));
  auto best_row = splat<E>(step);
  NDFUSE_ROLLED
  for (int row = step + 1; row < a.rows; ++row) {
    const auto size = rough_size(a(row, step));
    best_row = select(best_size < size, splat<E>(row), best_row);
    best_size = larger_lanes(best_size, size);
  }
  NDFUSE_ROLLED
  for (int row = step + 1; row < a.rows; ++row) {
    const auto is_best = best_row == splat<E>(row);
    if (any(is_best)) {
      a.swap_rows_where(is_best, step, row, step);
      b.swap_rows_where(is_best, step, row, 0);
    }
  }
  return select(best_row == splat<E>(step), splat<E>(1), splat<E>(-1));
}

// Makes a upper triangular with partial pivoting, and does the same to the rows of b. What is left
// below the diagonal has no meaning. Returns the sign of the permutation.
//
// Products are rounded before they are subtracted. In [[3, 6], [1, 2]], a fused multiply-add would
// leave the rounding error of 1 / 3 as the last pivot, and hide that the matrix is singular.
template <class E>
NDFUSE_FN real_of<E> eliminate(Matrix<E>& a, Matrix<E>& b) {
  auto sign = splat<E>(1);
  for (int step = 0; step + 1 < a.rows; ++step) {
    sign = sign * raise_pivot(a, b, step);
    const E pivot = as_divisor(a(step, step));
    NDFUSE_ROLLED
    for (int row = step + 1; row < a.rows; ++row) {
      const E factor = divided(a(row, step), pivot);
      NDFUSE_ROLLED
      for (int column = step + 1; column < a.columns; ++column) {
        a(row, column) = a(row, column) - rounded_product(factor, a(step, column));
      }
      NDFUSE_ROLLED
      for (int column = 0; column < b.columns; ++column) {
        b(row, column) = b(row, column) - rounded_product(factor, b(step, column));
      }
    }
  }
  return sign;
}

// Replaces b with the solution of a x = b, where a is upper triangular.
template <class E>
NDFUSE_FN void substitute_back(const Matrix<E>& a, Matrix<E>& b) {
  for (int row = a.rows - 1; row >= 0; --row) {
    const E pivot = as_divisor(a(row, row));
    NDFUSE_ROLLED
    for (int column = 0; column < b.columns; ++column) {
      E rest = b(row, column);
      NDFUSE_ROLLED
      for (int later = a.rows - 1; later > row; --later) {
        rest = rest - rounded_product(a(row, later), b(later, column));
      }
      b(row, column) = divided(rest, pivot);
    }
  }
}

// Replaces the lower triangle of a with the L of a = L L^H. Returns a number that is positive in
// the lanes where a is positive definite, and 0 in the others.
template <class E>
NDFUSE_FN real_of<E> factor_cholesky(Matrix<E>& a) {
  auto is_definite = splat<E>(1);
  for (int column = 0; column < a.columns; ++column) {
    NDFUSE_ROLLED
    for (int row = column; row < a.rows; ++row) {
      E rest = a(row, column);
      NDFUSE_ROLLED
      for (int earlier = 0; earlier < column; ++earlier) {
        rest = rest - rounded_product(a(row, earlier), conjugate(a(column, earlier)));
      }
      a(row, column) = rest;
    }
    const auto square = real_part(a(column, column));
    is_definite = select(square > splat<E>(0), is_definite, splat<E>(0));
    const auto root = sqrt(select(square > splat<E>(0), square, splat<E>(1)));
    a(column, column) = from_real<E>(root);
    NDFUSE_ROLLED
    for (int row = column + 1; row < a.rows; ++row) {
      a(row, column) = divided(a(row, column), root);
    }
  }
  return is_definite;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
