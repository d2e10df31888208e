// The state in which a scan keeps a running total.
//
// `of` makes the total of one element. `none` makes the total of no elements, which changes no bit
// of a total that it is joined to. Operator + joins an earlier total to a later one. A total that
// will be joined to many more must first be `settled`, which brings it back into range.
#pragma once

#include <bit>
#include <cmath>
#include <limits>

#include <ndfuse/backend/cuda/algorithms/block.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

template <class Op>
struct RunningTotal {
  using Element = typename Op::Input;
  using Value = lane_t<Element>;

  // Whether totals are to be joined in the one order that keeps them from decreasing.
  static constexpr bool keeps_order = Floating<Element>;

  Value total;

  __device__ static RunningTotal of(Value element) { return {element}; }

  // The identity of a sum is -0, since adding +0 would turn a -0 into +0.
  __device__ static RunningTotal none() {
    return {std::same_as<Op, math::Add<Element>> ? Value(-Value(0)) : Value(1)};
  }

  __device__ Value value() const { return total; }
  __device__ RunningTotal settled() const { return *this; }

  friend __device__ RunningTotal operator+(RunningTotal earlier, RunningTotal later) {
    return {Op{}(earlier.total, later.total)};
  }
};

// A stretch of a floating product can overflow where the whole does not, as the last two factors of
// 1e-30 * 1e30 * 1e30 do. So the exponent is kept apart, as an integer.
template <Inexact T>
struct RunningTotal<math::Multiply<T>> {
  using Value = lane_t<T>;

  static constexpr bool keeps_order = false;

  Value fraction;
  int exponent;

  __device__ static RunningTotal of(Value element) { return RunningTotal{element, 0}.rescaled(); }
  __device__ static RunningTotal none() { return {Value(1), 0}; }

  __device__ Value value() const { return scaled(fraction, exponent); }

  __device__ RunningTotal settled() const {
    // The exponent is clamped to a limit that is far beyond the range of any floating type, but
    // small enough that a sum of dozens fits in an int.
    constexpr int limit = 1 << 24;
    const RunningTotal state = rescaled();
    return {state.fraction, larger(smaller(state.exponent, limit), -limit)};
  }

  friend __device__ RunningTotal operator+(RunningTotal earlier, RunningTotal later) {
    return {times(earlier.fraction, later.fraction), earlier.exponent + later.exponent};
  }

 private:
  using Real = part_t<T>;
  using Bits = unsigned_t<sizeof(Real)>;

  static constexpr int stored_digits = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;

  // By the usual formula, a complex 1 times an infinity would have a NaN in it.
  __device__ static Value times(Value a, Value b) {
    if constexpr (ComplexNumber<T>) {
      if (a == Value(1) || b == Value(1)) {
        return select(a == Value(1), b, a);
      }
    }
    return a * b;
  }

  __device__ static Real power_of_two(int power) {
    return std::bit_cast<Real>(static_cast<Bits>(power + bias) << stored_digits);
  }

  // Returns x * 2^shift, in two multiplications. Only the second can round a result that is not
  // zero.
  __device__ static Value scaled(Value x, int shift) {
    shift = larger(smaller(shift, 2 * (bias - 1)), -2 * (bias - 1));
    const Real first = power_of_two(shift >> 1);
    const Real second = power_of_two(shift - (shift >> 1));
    if constexpr (ComplexNumber<T>) {
      return {x.re * first * second, x.im * first * second};
    } else {
      return x * first * second;
    }
  }

  // Returns the same number with a fraction from 1 up to 2, unless it is zero or not finite. Dozens
  // of such fractions can be multiplied without overflow.
  __device__ RunningTotal rescaled() const {
    Real size;
    if constexpr (ComplexNumber<T>) {
      size = larger(std::abs(fraction.re), std::abs(fraction.im));
    } else {
      size = std::abs(fraction);
    }
    // A subnormal number has no exponent to read until it is scaled up.
    constexpr int lift = stored_digits + 1;
    const bool is_small = size < 1;
    const auto bits = std::bit_cast<Bits>(is_small ? size * power_of_two(lift) : size);
    const int shift = static_cast<int>(bits >> stored_digits) - bias - (is_small ? lift : 0);
    return {scaled(fraction, -shift), exponent + shift};
  }
};

// Converts a total to an element of the result. The types differ only for 16-bit floats, whose
// totals are kept in float.
template <class To, class Value>
__device__ To stored_as(Value value) {
  if constexpr (Half<To>) {
    return math::convert<To>(value);
  } else {
    return value;
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
