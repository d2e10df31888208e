// The determinant and the inverse of a Mat, for host and device code.
#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include <ndfuse/ops/linalg/vec_algebra.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// The e for which |x| / 2^e lies from 1 up to 2. For zero and subnormals it is just below any
// other.
template <class T>
NDFUSE_FN int binary_exponent(T x) {
  using Bits = unsigned_t<sizeof(T)>;
  const Bits field = std::bit_cast<Bits>(x) & std::bit_cast<Bits>(infinity<T>);
  return static_cast<int>(field >> (std::numeric_limits<T>::digits - 1)) -
         (std::numeric_limits<T>::max_exponent - 1);
}

// x * 2^exponent, with no call where that power is a normal number.
template <class T>
NDFUSE_FN T times_power_of_two(T x, int exponent) {
  using Bits = unsigned_t<sizeof(T)>;
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  if (exponent <= -bias || exponent > bias) [[unlikely]] {
    return std::ldexp(x, exponent);
  }
  return x * std::bit_cast<T>(static_cast<Bits>(exponent + bias)
                              << (std::numeric_limits<T>::digits - 1));
}

// Gaussian elimination with partial pivoting, in Bareiss's fraction-free form. With the pivot p,
// and the pivot q of the step before, a step is
//
//     | p  b |      | p         b         |
//     | c  a |  ->  | 0  (p a - c b) / q  |
//
// Every entry stays a minor of the matrix, so small integers give exact results, and the last pivot
// is the determinant. Rows, columns and pivots are scaled by powers of two, which rounds nothing
// and keeps the minors within range.
//
// To invert, the identity stands beside the matrix and the rows above a pivot are cleared too, as
// Gauss and Jordan did. It then becomes the inverse times the last pivot.
template <class T, int N, bool Inverts>
class Elimination {
 public:
  NDFUSE_FN explicit Elimination(const Mat<T, N, N>& m) {
    load_scaled(m);
    NDFUSE_UNROLL
    for (int step = 0; step < N; ++step) {
      choose_pivot(step);
      clear_column(step);
    }
  }

  [[nodiscard]] NDFUSE_FN T determinant() const {
    // Adding 0 gives a singular matrix +0, whatever the number of swaps.
    return times_power_of_two(sign_ * rows_(N - 1, N - 1) + 0, exponent_);
  }

  [[nodiscard]] NDFUSE_FN Mat<T, N, N> inverse() const {
    Mat<T, N, N> result;
    NDFUSE_UNROLL
    for (int index = 0; index < N * N; ++index) {
      const int row = index / N;
      const int column = index % N;
      result(row, column) = times_power_of_two(rows_(row, N + column) / rows_(N - 1, N - 1),
                                               -column_exponents_[row] - row_exponents_[column]);
    }
    return result;
  }

 private:
  static constexpr int width = Inverts ? 2 * N : N;

  // Brings the largest entry of each row, and then of each column, to between 1 and 2.
  NDFUSE_FN void load_scaled(const Mat<T, N, N>& m) {
    NDFUSE_UNROLL
    for (int row = 0; row < N; ++row) {
      row_exponents_[row] = greatest([&](int column) { return binary_exponent(m(row, column)); });
      exponent_ += row_exponents_[row];
    }
    NDFUSE_UNROLL
    for (int column = 0; column < N; ++column) {
      column_exponents_[column] =
          greatest([&](int row) { return binary_exponent(m(row, column)) - row_exponents_[row]; });
      exponent_ += column_exponents_[column];
    }
    NDFUSE_UNROLL
    for (int index = 0; index < N * N; ++index) {
      const int row = index / N;
      const int column = index % N;
      rows_(row, column) =
          times_power_of_two(m(row, column), -row_exponents_[row] - column_exponents_[column]);
      if constexpr (Inverts) {
        rows_(row, N + column) = row == column ? 1 : 0;
      }
    }
  }

  template <class Value>
  NDFUSE_FN static int greatest(Value value) {
    int most = value(0);
    NDFUSE_UNROLL
    for (int index = 1; index < N; ++index) {
      most = larger(most, value(index));
    }
    return most;
  }

  // No index depends on the values, so that a device can keep the rows in registers.
  NDFUSE_FN void choose_pivot(int step) {
    NDFUSE_UNROLL
    for (int row = step + 1; row < N; ++row) {
      if (std::abs(rows_(row, step)) > std::abs(rows_(step, step))) {
        const Vec<T, width> better = rows_[row];
        rows_[row] = rows_[step];
        rows_[step] = better;
        sign_ = -sign_;
      }
    }
    const int shift = binary_exponent(rows_(step, step));
    exponent_ += shift;
    NDFUSE_UNROLL
    for (int column = step; column < width; ++column) {
      rows_(step, column) = times_power_of_two(rows_(step, column), -shift);
    }
  }

  NDFUSE_FN void clear_column(int step) {
    using Numbers = Arithmetic<T>;
    const T pivot = rows_(step, step);
    NDFUSE_UNROLL
    for (int row = Inverts ? 0 : step + 1; row < N; ++row) {
      NDFUSE_UNROLL
      for (int column = step + 1; column < width; ++column) {
        if (row != step) {
          rows_(row, column) =
              Numbers::subtract(Numbers::product(pivot, rows_(row, column)),
                                Numbers::product(rows_(row, step), rows_(step, column))) /
              divisor_;
        }
      }
    }
    // A pivot of 0 has made all the rest 0, and so the determinant.
    divisor_ = pivot == 0 ? 1 : pivot;
  }

  Mat<T, N, width> rows_;
  Vec<int, N> row_exponents_;
  Vec<int, N> column_exponents_;
  int exponent_ = 0;  // The determinant is sign_ times the last pivot times 2 to this power.
  T sign_ = 1;
  T divisor_ = 1;
};

// Bird's algorithm, which never divides, so it is exact even where its products wrap around. Each
// step keeps what lies above the diagonal of x, puts minus the sum of the later diagonal entries on
// the diagonal, and multiplies by m. The corner of the last x is the determinant, but for its sign.
template <class T, int N>
NDFUSE_FN T integer_determinant(const Mat<T, N, N>& m) {
  Mat<T, N, N> x = m;
  NDFUSE_UNROLL
  for (int step = 1; step < N; ++step) {
    Mat<T, N, N> upper{};
    T later = 0;
    NDFUSE_UNROLL
    for (int row = N - 1; row >= 0; --row) {
      upper(row, row) = later;
      later = Arithmetic<T>::subtract(later, x(row, row));
      NDFUSE_UNROLL
      for (int column = row + 1; column < N; ++column) {
        upper(row, column) = x(row, column);
      }
    }
    x = ndfuse::matmul(upper, m);
  }
  return N % 2 == 1 ? x(0, 0) : Arithmetic<T>::subtract(0, x(0, 0));
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// By elimination with pivoting. That of integers is exact, and wraps around as their products do.
template <class T, int N>
[[nodiscard]] NDFUSE_FN T determinant(const Mat<T, N, N>& m) {
  using Wide = detail::lane_t<detail::compute_t<T>>;
  if constexpr (std::integral<T>) {
    return static_cast<T>(detail::integer_determinant(Mat<Wide, N, N>(m)));
  } else {
    if constexpr (N == 2) {
      // Elimination would compute just this, and its scaling matters only if a product overflows.
      const Wide area = ndfuse::cross(Vec<Wide, 2>(m[0]), Vec<Wide, 2>(m[1]));
      if (std::abs(area) <= detail::largest<Wide>) [[likely]] {
        return static_cast<T>(area);
      }
    }
    return static_cast<T>(detail::Elimination<Wide, N, false>(m).determinant());
  }
}

/// By elimination with pivoting. A singular matrix gives infinities, NaNs or, by rounding, huge
/// values.
template <class T, int N>
[[nodiscard]] NDFUSE_FN Mat<detail::real_t<T>, N, N> inverse(const Mat<T, N, N>& m) {
  return detail::Elimination<detail::compute_t<detail::real_t<T>>, N, true>(m).inverse();
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
