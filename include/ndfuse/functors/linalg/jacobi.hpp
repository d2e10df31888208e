// Eigenvalues and singular values of tiny matrices, by Jacobi's rotations.
//
// A sweep rotates each pair of columns once. Sweeps repeat until no lane needs a rotation, and a
// lane that has finished is rotated by exactly nothing while it waits for the others.
#pragma once

#include <ndfuse/functors/linalg/householder.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

// Convergence is quadratic, and takes about six sweeps. A matrix that is still being rotated after
// this many is moving only its rounding errors.
inline constexpr int most_sweeps = 24;

// The rotation that makes this Hermitian matrix diagonal. Its elements are at most about 1 in size.
//
//   | first            between |
//   | conj(between)    second  |
template <class E>
struct Rotation {
  using V = real_of<E>;

  bool is_needed;  // In any lane. If not, the other members have no meaning.
  V cosine;
  E sine;
  V shift;    // The diagonal becomes first - shift and second + shift.
  E remains;  // Of `between`: 0, or all of it in a lane that is not rotated.

  // `between` is left alone if it is rounding error beside the diagonal, or far less than that
  // beside the whole matrix.
  NDFUSE_FN Rotation(V first, V second, E between) {
    constexpr auto unit = epsilon<E>;
    const V zero = splat<E>(0);
    const V one = splat<E>(1);
    const V square = squared_size(between);
    const auto rotates = square > abs(first * second) * splat<E>(unit * unit) +
                                      splat<E>(unit * unit * unit * unit * unit);
    is_needed = any(rotates);
    if (is_needed) {
      const V half_gap = (second - first) * splat<E>(0.5);
      const V radius = sqrt(half_gap * half_gap + square);
      const V divisor = select(rotates, half_gap + select(half_gap < zero, -radius, radius), one);
      const E tangent = divided(choose(rotates, between, from_real<E>(zero)), divisor);
      cosine = one / sqrt(one + squared_size(tangent));
      sine = times(tangent, cosine);
      shift = real_part(tangent * conjugate(between));
      remains = choose(rotates, from_real<E>(zero), between);
    }
  }

  NDFUSE_FN void apply(E& left, E& right) const {
    const E old_left = left;
    left = times(old_left, cosine) - conjugate(sine) * right;
    right = times(right, cosine) + sine * old_left;
  }

  NDFUSE_FN void apply_to_columns(Matrix<E>& m, int left, int right) const {
    NDFUSE_ROLLED
    for (int row = 0; row < m.rows; ++row) {
      apply(m(row, left), m(row, right));
    }
  }
};

// Calls rotate(left, right) for each pair of columns, until it has returned false for all of them.
template <class Rotate>
NDFUSE_FN void sweep_until_still(int columns, Rotate rotate) {
  bool has_moved = true;
  for (int sweep = 0; has_moved && sweep < most_sweeps; ++sweep) {
    has_moved = false;
    for (int left = 0; left < columns; ++left) {
      NDFUSE_ROLLED
      for (int right = left + 1; right < columns; ++right) {
        has_moved = rotate(left, right) || has_moved;
      }
    }
  }
}

// Sorts the keys, and moves the columns of the matrices with them.
template <bool Descending, class V, class... Matrices>
NDFUSE_FN void sort_columns(Values<V, most_extent>& keys, int count, Matrices&... matrices) {
  for (int left = 0; left < count; ++left) {
    NDFUSE_ROLLED
    for (int right = left + 1; right < count; ++right) {
      const auto swaps = Descending ? keys[left] < keys[right] : keys[right] < keys[left];
      if (any(swaps)) {
        swap_where(swaps, keys[left], keys[right]);
        (matrices.swap_columns_where(swaps, left, right), ...);
      }
    }
  }
}

// The eigenvalues, in ascending order, of a Hermitian matrix that is given whole. It is
// overwritten. `vectors` gets the eigenvectors, unless it has no rows.
template <class E>
NDFUSE_FN void decompose_hermitian(Matrix<E>& a, Diagonal<E>& values, Matrix<E>& vectors) {
  const auto scale = a.scale_to_one();
  vectors.set_identity();
  for (int index = 0; index < a.rows; ++index) {
    values[index] = real_part(a(index, index));
  }
  sweep_until_still(a.columns, [&](int left, int right) {
    const Rotation<E> rotation(values[left], values[right], a(left, right));
    if (!rotation.is_needed) {
      return false;
    }
    values[left] = values[left] - rotation.shift;
    values[right] = values[right] + rotation.shift;
    NDFUSE_ROLLED
    for (int other = 0; other < a.rows; ++other) {
      if (other != left && other != right) {
        rotation.apply(a(other, left), a(other, right));
        a(left, other) = conjugate(a(other, left));
        a(right, other) = conjugate(a(other, right));
      }
    }
    a(left, right) = rotation.remains;
    a(right, left) = conjugate(rotation.remains);
    rotation.apply_to_columns(vectors, left, right);
    return true;
  });
  sort_columns<false>(values, a.columns, vectors);
  for (int index = 0; index < a.rows; ++index) {
    values[index] = values[index] * scale;
  }
}

// The sum of conj(a) * b down one column of each.
template <class E>
NDFUSE_FN E column_product(const Matrix<E>& a, int of_a, const Matrix<E>& b, int of_b) {
  E sum = from_real<E>(splat<E>(0));
  NDFUSE_ROLLED
  for (int row = 0; row < a.rows; ++row) {
    sum = sum + conjugate(a(row, of_a)) * b(row, of_b);
  }
  return sum;
}

// a = u diag(values) v^H, with the values in descending order, for a matrix that is not wide. It is
// overwritten. If u and v have no rows, only the values are computed.
//
// Rotations make the columns of a orthogonal, which gives v. Their lengths and directions would be
// the values and u, but a column of zeros has no direction. So those come from a QR factorisation,
// whose R is diagonal and whose Q is orthonormal at any rank.
template <class E>
NDFUSE_FN void decompose_singular(Matrix<E>& a, Matrix<E>& u, Diagonal<E>& values, Matrix<E>& v) {
  const auto scale = a.scale_to_one();
  const auto squared_length = [&](int column) {
    return real_part(column_product(a, column, a, column));
  };
  v.set_identity();
  sweep_until_still(a.columns, [&](int left, int right) {
    const Rotation<E> rotation(squared_length(left), squared_length(right),
                               column_product(a, left, a, right));
    if (rotation.is_needed) {
      rotation.apply_to_columns(a, left, right);
      rotation.apply_to_columns(v, left, right);
    }
    return rotation.is_needed;
  });
  for (int column = 0; column < a.columns; ++column) {
    values[column] = squared_length(column);
  }
  sort_columns<true>(values, a.columns, a, v);

  const Householder<E> factors(a);
  if (u.rows != 0) {
    factors.form_q(u);
  }
  for (int column = 0; column < a.columns; ++column) {
    const auto signed_value = real_part(a(column, column));
    values[column] = abs(signed_value) * scale;
    NDFUSE_ROLLED
    for (int row = 0; row < u.rows; ++row) {
      u(row, column) = choose(signed_value < splat<E>(0), -u(row, column), u(row, column));
    }
  }
  // Rounding may have put two nearly equal values out of order.
  sort_columns<true>(values, a.columns, u, v);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
