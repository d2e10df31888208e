// The product of a matrix's pivots, which is its determinant.
#pragma once

#include <cmath>

#include <ndfuse/functors/linalg/equilibration.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// It is held as fraction * 2^exponent, so that a part of the product may be out of range when the
// whole is not, and the logarithm is finite when the whole is out of range. T is a real number or a
// Complex.
template <class T>
class PivotProduct {
 public:
  using Real = tiny::real_of<T>;

  NDFUSE_FN void multiply(T pivot) { fraction_ = moderated(fraction_ * moderated(pivot)); }
  NDFUSE_FN void multiply_by_power_of_two(int exponent) { exponent_ += exponent; }

  // Adding 0 gives a singular matrix +0, whatever the number of swaps.
  [[nodiscard]] NDFUSE_FN T value() const {
    return (exponent_ == 0 ? fraction_ : tiny::shifted(fraction_, exponent_)) + T(0);
  }

  // The value over its absolute value, or 0.
  [[nodiscard]] NDFUSE_FN T sign() const {
    return size() == 0 ? T(0) : tiny::divided(fraction_, size()) + T(0);
  }

  [[nodiscard]] NDFUSE_FN Real logarithm_of_size() const {
    constexpr auto logarithm_of_two = static_cast<Real>(0.693147180559945309417);
    return size() == 0 ? -infinity<Real>
                       : std::log(size()) + static_cast<Real>(exponent_) * logarithm_of_two;
  }

 private:
  // Moves the exponent of a very large or small number into that of the product.
  NDFUSE_FN T moderated(T x) {
    const Real size = tiny::rough_size(x);
    if (size > tiny::moderate_size<Real> || size < 1 / tiny::moderate_size<Real>) [[unlikely]] {
      int exponent = 0;
      static_cast<void>(std::frexp(size, &exponent));
      exponent_ += exponent;
      return tiny::shifted(x, -exponent);
    }
    return x;
  }

  [[nodiscard]] NDFUSE_FN Real size() const {
    if constexpr (Number<T>) {
      return abs(fraction_);
    } else {
      return std::hypot(fraction_.re, fraction_.im);
    }
  }

  T fraction_ = T(1);
  int exponent_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
