// Circular and hyperbolic functions, and their inverses.
#pragma once

#include <numbers>

#include <ndfuse/functors/math/complex_trigonometric.hpp>
#include <ndfuse/functors/math/exponential.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// Argument reduction for sin, cos and tan. It splits |x| into n pi/2 + r, with n whole and
// |r| <= pi/4, where short polynomials give sin(r) and cos(r). The last two bits of n then choose:
//
//   n mod 4      0         1         2         3
//   sin |x|    sin r     cos r    -sin r    -cos r
//
// xsimd's functions are not used, because they pick their method by the largest lane, which makes a
// value depend on its neighbours.
template <Simd V>
class Quadrants {
 public:
  using Mask = typename V::batch_bool_type;

  explicit Quadrants(V x) : n_(nearbyint(abs(x) * splat<V>(2 / std::numbers::pi))) {
    // pi/2 is split into four parts (Cody and Waite's method). All but the last have so few digits
    // that their products with n are exact.
    constexpr double single[] = {0x1.92p+0, 0x1.fcp-12, -0x1.58p-21, 0x1.10b462p-30};
    constexpr double twice[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                0x1.b839a252049c1p-104};
    const auto part = [&](int index) {
      return splat<V>(-(is_float_batch<V> ? single : twice)[index]);
    };
    // The earliest subtractions are exact. The rounding error of the first one that is not is
    // recovered in `dropped`.
    constexpr int rounding = is_float_batch<V> ? 2 : 1;
    const V start = fma(n_, part(0), abs(x));
    const V first = is_float_batch<V> ? fma(n_, part(1), start) : start;
    const V second = fma(n_, part(rounding), first);
    const V dropped = fma(n_, part(rounding), first - second);
    const V rest = fma(n_, part(3), is_float_batch<V> ? dropped : fma(n_, part(2), dropped));
    r_ = second + rest;
    low_ = rest + (second - r_);
  }

  // The lanes whose reduction is not accurate: n is too large, or r is so small that the four parts
  // of pi/2 have too few digits.
  [[nodiscard]] Mask unsure() const {
    const V smallest = n_ * splat<V>(is_float_batch<V> ? 0x1p-26 : 0x1p-60);
    return n_ > splat<V>(is_float_batch<V> ? 0x1p16 : 0x1p20) || abs(r_) < smallest;
  }

  // Whether n + `turns` has this bit set.
  template <int Bit>
  [[nodiscard]] Mask has_bit(int turns = 0) const {
    const auto quadrant = to_int(n_) + turns;
    using Integers = std::remove_const_t<decltype(quadrant)>;
    return batch_bool_cast<typename V::value_type>((quadrant & Integers(Bit)) != Integers(0));
  }

  [[nodiscard]] V sine() const {
    const V z = -r_ * r_;
    return r_ + fma(z * r_, series<inverse_factorial, 3, is_float_batch<V> ? 9 : 17, 2>(z), low_);
  }

  [[nodiscard]] V cosine() const {
    const V z = -r_ * r_;
    return fma(z, series<inverse_factorial, 2, is_float_batch<V> ? 10 : 16, 2>(z), V(1));
  }

  // The sine of |x| + turns pi/2.
  [[nodiscard]] V turned_sine(int turns) const {
    const V size = select(has_bit<1>(turns), cosine(), sine());
    return select(has_bit<2>(turns), -size, size);
  }

 private:
  V n_;
  V r_;
  V low_;  // The rounding error of r.
};

// Returns f(x) given f(|x|), for an odd function f.
template <Simd V>
V odd(V of_size, V x) {
  return of_size ^ bitofsign(x);
}

template <Simd V>
V sine(V x) {
  const Quadrants<V> angle(x);
  const auto careful = [](auto lane) { return std::sin(lane); };
  return with_fallback(odd(angle.turned_sine(0), x), angle.unsure(), careful, x);
}

template <Simd V>
V cosine(V x) {
  const Quadrants<V> angle(x);
  const auto careful = [](auto lane) { return std::cos(lane); };
  return with_fallback(angle.turned_sine(1), angle.unsure(), careful, x);
}

template <Simd V>
V tangent(V x) {
  const Quadrants<V> angle(x);
  const auto turned = angle.template has_bit<1>();
  const V ratio =
      select(turned, -angle.cosine(), angle.sine()) / select(turned, angle.sine(), angle.cosine());
  const auto careful = [](auto lane) { return std::tan(lane); };
  return with_fallback(odd(ratio, x), angle.unsure(), careful, x);
}

// The coefficients of a Chebyshev fit to (asin(s) - s) / s^3, in powers of s^2, for |s| <= 1/2.
constexpr double arc_sine_coefficient(int power) {
  constexpr double fit[] = {0.16666666666666669,  0.07499999999998433,  0.04464285714635543,
                            0.030381944138531247, 0.02237217294214989,  0.017352392720869973,
                            0.013971212973552933, 0.011479177415184906, 0.01032281435018578,
                            0.005457506718640358, 0.01740087944269402,  -0.014851887071247204,
                            0.028757851367421566};
  return fit[power];
}

// For doubles, xsimd's acos takes two square roots and two divisions. This takes one square root:
//
//   acos(x) = pi / 2 - asin(x)                   for |x| <= 1/2
//   acos(x) = 2 asin(sqrt((1 - x) / 2))          above that
//   acos(x) = pi - 2 asin(sqrt((1 + x) / 2))     below
template <Simd V>
V arc_cosine(V x) {
  if constexpr (is_float_batch<V>) {
    return acos(x);
  } else {
    const auto central = abs(x) <= V(0.5);
    const V z = select(central, x * x, fma(abs(x), V(-0.5), V(0.5)));
    const V s = select(central, -x, odd(V(2) * sqrt(z), x));
    const V fit = fma(z, series<arc_sine_coefficient, 1, 11, 2>(z * z),
                      series<arc_sine_coefficient, 0, 12, 2>(z * z));
    const V right_angles = select(central, V(1), select(x < V(0), V(2), V(0)));
    const V high = right_angles * V(0x1.921fb54442d18p+0);
    const V low = right_angles * V(0x1.1a62633145c07p-54);
    const V sum = high + s;
    return sum + fma(s * z, fit, ((high - sum) + s) + low);
  }
}

// For doubles, xsimd's atan has an error of nearly 2 ULP. So they use this formula, where c is 0,
// 0.5, 1, 2 or infinity, whichever is near |x|:
//
//   atan(|x|) = atan(c) + atan((|x| - c) / (1 + c |x|))
template <Simd V>
V arc_tangent(V x) {
  if constexpr (is_float_batch<V>) {
    return atan(x);
  } else {
    const V size = abs(x);
    const auto by_size = [&](double half, double one, double two, double beyond) {
      const V low = select(size < V(0.3), V(0), V(half));
      return select(size < V(0.72), low,
                    select(size < V(1.4), V(one), select(size < V(3.4), V(two), V(beyond))));
    };
    const V centre = by_size(0.5, 1, 2, 0);
    const V high = by_size(0x1.dac670561bb4fp-2, 0x1.921fb54442d18p-1, 0x1.1b6e192ebbe44p+0,
                           0x1.921fb54442d18p+0);
    const V low = by_size(0x1.a2b7f222f65e2p-56, 0x1.1a62633145c07p-55, 0x1.b1b466a88828ep-54,
                          0x1.1a62633145c07p-54);
    const auto centred = size < V(3.4);
    const V t =
        select(centred, size - centre, V(-1)) / select(centred, fma(centre, size, V(1)), size);
    const V z = -t * t;
    return copysign(high + (t + fma(t * z, series<inverse, 3, 29, 2>(z), low)), x);
  }
}

template <Simd V>
V hyperbolic_sine(V x) {
  const V z = x * x;
  const V near_zero =
      fma(x * z, series<inverse_factorial, 3, is_float_batch<V> ? 11 : 19, 2>(z), x);
  const V growth = exponential(abs(x));
  const V elsewhere = odd(fma(growth, V(0.5), V(-0.5) / growth), x);
  const auto careful = [](auto lane) { return std::sinh(lane); };
  return with_fallback(select(z < V(1), near_zero, elsewhere), abs(x) > exp_overflow_threshold<V>(),
                       careful, x);
}

template <Simd V>
V hyperbolic_cosine(V x) {
  const V growth = exponential(abs(x));
  const auto careful = [](auto lane) { return std::cosh(lane); };
  return with_fallback(fma(growth, V(0.5), V(0.5) / growth), abs(x) > exp_overflow_threshold<V>(),
                       careful, x);
}

template <Simd V>
V hyperbolic_tangent(V x) {
  const V size = at_most(abs(x), V(20));
  const V growth = moderate_exponential_minus_one(size + size);
  return copysign(growth / (growth + V(2)), x);
}

// xsimd's acosh gives a number instead of NaN for some x far below 1.
template <Simd V>
V inverse_hyperbolic_cosine(V x) {
  return select(x < V(1), V(not_a_number<typename V::value_type>), acosh(x));
}

// With 2^n near (1 + x) / (1 - x), atanh(x) = n log(2) / 2 + atanh(s), where s is small:
//
//   s = ((1 + x) - 2^n (1 - x)) / ((1 + x) + 2^n (1 - x))
//
// That takes one division, where xsimd's takes three. With FMA, each half of it rounds only once.
template <Simd V>
V inverse_hyperbolic_tangent(V x) {
  if constexpr (has_fma) {
    using E = Exponent<V>;
    using Bits = typename E::Bits;
    const V size = abs(x);
    // The bits of a number are roughly its logarithm.
    const auto log_ratio = E::bits(V(1) + size) - E::bits(V(1) - size);
    const auto octaves = (log_ratio + (Bits{1} << (E::digits - 2))) >> (E::digits - 1);
    const auto biased = octaves + E::bits(V(E::zero));
    const V n = bitwise_cast<typename E::T>(biased) - V(E::zero);
    const V less = V(1) - E::power(biased);
    const V more = V(1) + E::power(biased);
    const V s = fma(size, more, less) / fma(size, less, more);
    const V tail = s * (s * s) * series<inverse, 3, is_float_batch<V> ? 11 : 23, 2>(s * s);
    const V rest = fma(n, V(log_of_two<typename E::T>.low / 2), tail);
    const V result = fma(n, V(log_of_two<typename E::T>.high / 2), s) + rest;
    const auto careful = [](auto lane) { return std::atanh(lane); };
    const V nearly_one(1 - 4 * std::numeric_limits<typename E::T>::epsilon());
    return with_fallback(odd(result, x), !(size < nearly_one), careful, x);
  } else {
    return atanh(x);
  }
}

NDFUSE_ELEMENTARY_OP(Sin, sin, sine)
NDFUSE_ELEMENTARY_OP(Cos, cos, cosine)
NDFUSE_ELEMENTARY_OP(Tan, tan, tangent)
NDFUSE_ELEMENTARY_OP(Asin, asin, asin)
NDFUSE_ELEMENTARY_OP(Acos, acos, arc_cosine)
NDFUSE_ELEMENTARY_OP(Atan, atan, arc_tangent)
NDFUSE_ELEMENTARY_OP(Sinh, sinh, hyperbolic_sine)
NDFUSE_ELEMENTARY_OP(Cosh, cosh, hyperbolic_cosine)
NDFUSE_ELEMENTARY_OP(Tanh, tanh, hyperbolic_tangent)
NDFUSE_ELEMENTARY_OP(Asinh, asinh, asinh)
NDFUSE_ELEMENTARY_OP(Acosh, acosh, inverse_hyperbolic_cosine)
NDFUSE_ELEMENTARY_OP(Atanh, atanh, inverse_hyperbolic_tangent)

template <class T>
struct Atan2 : OnFloats<T> {
  static constexpr int long_functions = 1;

  template <class V>
  NDFUSE_FN V operator()(V y, V x) const {
    const auto careful = [](T a, T b) { return std::atan2(a, b); };
    if constexpr (Simd<V>) {
      const V slope = abs(y / x);
      const V angle = Atan<T>{}(slope);
      const V size = select(copysign(V(1), x) < V(0), splat<V>(std::numbers::pi) - angle, angle);
      return with_fallback(copysign(size, y), slope != slope, careful, y, x);
    } else {
      return careful(y, x);
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
