// Numbers between two ends: any one of them, and the evenly spaced ones of linspace.
#pragma once

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/double_word.hpp>
#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The value that is `share` of the way from `first` to `second`. At the start, or between equal
// values, it does no arithmetic, so an infinity stays one.
template <class T, class Share>
NDFUSE_FN T blend(T first, T second, Share share) {
  const T gap = second - first;
  if (share != 0 && is_finite(gap)) [[likely]] {
    return Add<T>{}(first, rounded(Multiply<T>{}(gap, static_cast<T>(share))));
  }
  if (share == 0 || first == second) {
    return first;
  }
  return first * static_cast<T>(1 - share) + second * static_cast<T>(share);
}

// Computes (start (n - i) + stop i) / n in double-word precision, and rounds only at the end. So
// ends of opposite sign and equal size give symmetric values with 0 in the middle, and a tenth of
// the way from 0 to 1 is exactly the double 0.1.
class Interpolation {
 public:
  Interpolation() = default;

  Interpolation(double start, double stop, index_t steps)
      : start_(start), stop_(stop), steps_(static_cast<double>(steps)), inverse_(1 / steps_) {}

  NDFUSE_FN double operator()(index_t position) const {
    const auto taken = static_cast<double>(position);
    // Ends that are near overflow are scaled down, which is exact.
    const bool is_huge = larger(abs(start_), abs(stop_)) > range_step<double, 7>;
    const double shrink = is_huge ? range_step<double, -1> : 1;
    const auto first = exact_product(start_ * shrink, steps_ - taken);
    const auto second = exact_product(stop_ * shrink, taken);
    const auto sum = exact_sum(first.high, second.high);
    const double guess = sum.high * inverse_;
    const double rest = std::fma(-guess, steps_, sum.high) + (sum.low + (first.low + second.low));
    const double inner = std::fma(rest, inverse_, guess) * (is_huge ? range_step<double, 1> : 1);
    const double end = taken == 0 ? start_ : stop_;
    return select(taken == 0 || taken == steps_, end, select(is_finite(guess), inner, guess));
  }

 private:
  double start_;
  double stop_;
  double steps_;
  double inverse_;
};

// Wraps Interpolation as the function of a call node. The real and imaginary parts of a complex
// number are interpolated separately.
template <class T>
struct EvenlySpaced {
  using Output = T;

  Interpolation real;

  NDFUSE_FN lane_t<T> operator()(index_t position) const { return convert<T>(real(position)); }
};

template <ComplexNumber T>
struct EvenlySpaced<T> {
  using Output = T;

  Interpolation real;
  Interpolation imaginary;

  NDFUSE_FN lane_t<T> operator()(index_t position) const {
    return convert<T>(Complex<double>(real(position), imaginary(position)));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
