// Turns the sums of products of deviations into covariances or correlation coefficients.
#pragma once

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/elementwise.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// It reads the lower triangles of a stack of matrices, and writes both triangles, so that a result
// is exactly symmetric, or Hermitian. Each item takes `run` columns of one row.
template <class T>
struct CovarianceMatrix {
  using Real = part_t<T>;

  const lane_t<T>* products;
  lane_t<T>* results;
  index_t size;
  index_t run;
  Real divisor;
  bool correlates;  // It then divides by the standard deviations instead.

  NDFUSE_FN void operator()(index_t item) const {
    const index_t runs = divide_up(size, run);
    const index_t row = item / runs % size;
    const index_t start = item / runs / size * size * size;
    const index_t first = item % runs * run;
    const auto square = [&](index_t index) {
      return convert<Real>(load_lane(products + start + index * (size + 1)));
    };
    const Real own_square = square(row);
    for (index_t column = first; column < smaller(first + run, row + 1); ++column) {
      const index_t below = start + row * size + column;
      const lane_t<T> product = column == row ? lane_t<T>(own_square) : load_lane(products + below);
      const lane_t<T> value =
          divided(product, correlates ? sqrt(own_square * square(column)) : divisor);
      store_lane(results + start + column * size + row, Conjugate<T>{}(value));
      store_lane(results + below, value);
    }
  }

 private:
  [[nodiscard]] NDFUSE_FN Real divided(Real product, Real by) const {
    const Real quotient = product / by;
    return correlates ? smaller(larger(quotient, Real{-1}), Real{1}) : quotient;
  }

  [[nodiscard]] NDFUSE_FN Complex<Real> divided(Complex<Real> product, Real by) const {
    return {divided(product.re, by), divided(product.im, by)};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
