// Scaling of a system a x = b whose numbers are so large or so small that elimination overflows or
// underflows. LAPACK libraries multiply by the reciprocal of a pivot, which is infinite for 1e-310.
//
// A matrix is first factorised as it is. Only if its pivots are out of range is it scaled and
// factorised again. The factors are powers of two, which round nothing:
//
//   a'(i, j) = a(i, j) / 2^(row[i] + column[j])
//   b'(i, k) = b(i, k) / 2^(row[i] + side[k])        x(j, k) = x'(j, k) * 2^(side[k] - column[j])
//
// They are kept as exponents, since their products may be out of range. A matrix here is anything
// that has `rows`, `columns` and `(row, column)`.
#pragma once

#include <cmath>
#include <limits>

#include <ndfuse/functors/linalg/tiny_matrix.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

// x * 2^exponent, for a number or a Complex.
template <class T>
NDFUSE_FN T shifted(T x, int exponent) {
  if constexpr (Number<T>) {
    return std::ldexp(x, exponent);
  } else {
    return {std::ldexp(x.re, exponent), std::ldexp(x.im, exponent)};
  }
}

// Numbers within this factor of 1 have products and quotients that are in range.
template <class Real>
inline constexpr Real moderate_size = range_step<Real, 3>;

// The sizes on the diagonal of a factorised matrix, and 1, in each lane.
template <class E>
struct Pivots {
  real_of<E> least = splat<E>(1);
  real_of<E> total = splat<E>(1);

  template <class Factors>
  NDFUSE_FN explicit Pivots(const Factors& factors) {
    NDFUSE_ROLLED
    for (int index = 0; index < factors.rows; ++index) {
      const auto size = rough_size(factors(index, index));
      least = select(size < least, size, least);
      total = total + size;
    }
  }

  // Whether the pivots and their ratios are far from both ends of the range. A pivot of 0 is not
  // safe, since it may have underflowed, and nor is a NaN.
  [[nodiscard]] NDFUSE_FN auto are_safe() const {
    return total * splat<E>(range_step<typename PartsOf<E>::Lane, -6>) <= least;
  }
};

// The least and the greatest binary exponent of some numbers, zeros left out.
struct ExponentRange {
  int least = largest<int>;
  int most = lowest<int>;

  template <class T>
  NDFUSE_FN void add(T x, int less = 0) {
    if (rough_size(x) != 0) {
      int exponent = 0;
      static_cast<void>(std::frexp(rough_size(x), &exponent));
      least = smaller(least, exponent - less);
      most = larger(most, exponent - less);
    }
  }

  [[nodiscard]] NDFUSE_FN bool is_empty() const { return most < least; }
};

// A row of moderate size gets 0. Scaling it would change the choice of pivots, and rounding could
// then hide that the matrix is singular.
template <class T, class A>
NDFUSE_FN int row_exponent(const A& a, int row) {
  using Real = real_of<T>;
  Real size = 0;
  for (int column = 0; column < a.columns; ++column) {
    size = larger(size, rough_size(a(row, column)));
  }
  int exponent = 0;
  if (size > moderate_size<Real> || size < 1 / moderate_size<Real>) {
    static_cast<void>(std::frexp(size, &exponent));
  }
  return exponent;
}

// Scales a column of a or of b by the rows' exponents and by one of its own, which it returns. The
// largest element of a column of a comes near 1. The elements of a right side come to lie around 1,
// since its smallest may decide an unknown alone.
template <class T, class A>
NDFUSE_FN int scale_column(A& a, int column, const int* row_exponents, bool is_right_side) {
  constexpr int highest = std::numeric_limits<real_of<T>>::max_exponent - 8;
  ExponentRange range;
  for (int row = 0; row < a.rows; ++row) {
    range.add(a(row, column), row_exponents[row]);
  }
  if (range.is_empty()) {
    return 0;
  }
  const int middle = larger((range.least + range.most) / 2, range.most - highest);
  const int exponent = is_right_side ? middle : range.most;
  for (int row = 0; row < a.rows; ++row) {
    a(row, column) = shifted(a(row, column), -row_exponents[row] - exponent);
  }
  return exponent;
}

// Turns a column of x' into that of x.
template <class X>
NDFUSE_FN void unscale_solution(X& x, int side, const int* column_exponents, int side_exponent) {
  for (int row = 0; row < x.rows; ++row) {
    x(row, side) = shifted(x(row, side), side_exponent - column_exponents[row]);
  }
}

// What to multiply a matrix by, so that its largest singular value is finite. Beside an infinite
// one, every other would count as zero.
template <class V>
NDFUSE_FN V shrink_for(V largest_value) {
  using Real = typename PartsOf<V>::Lane;
  return select(largest_value <= splat<V>(largest<Real>), splat<V>(1),
                splat<V>(range_step<Real, -1>));
}

// The scaling of one tiny matrix of numbers.
template <class T>
struct Equilibration {
  int rows[most_extent] = {};
  int columns[most_extent] = {};
  int sides[most_extent] = {};

  NDFUSE_FN Equilibration(Matrix<T>& a, Matrix<T>& b) {
    for (int row = 0; row < a.rows; ++row) {
      rows[row] = row_exponent<T>(a, row);
    }
    for (int column = 0; column < a.columns; ++column) {
      columns[column] = scale_column<T>(a, column, rows, false);
    }
    for (int side = 0; side < b.columns; ++side) {
      sides[side] = scale_column<T>(b, side, rows, true);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
