// A faster way to draw normal numbers of a type narrower than double. It gives the same bits as
// Normal<T>, with half of the arithmetic.
//
// Normal computes 53 bits and then rounds to 24 or fewer. This estimates the number to 36 bits, and
// rounds both ends of the interval in which the true value must lie. If the ends round alike, so
// does everything between them (Ziv, 1991). If not, which happens for one element in a few
// thousand, it calls Normal. This pays on a device, where arithmetic on doubles limits the speed of
// a draw.
//
// The estimate's relative error is below 2^-36.2, as the sum of these:
//
//   the logarithm's quotient and polynomial, halved by the square root   2^-39 + 2^-38.7
//   the square root                                                      2^-38.2
//   the sine's polynomial, or the cosine's                               2^-37.6
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include <ndfuse/functors/random/random.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// A device has approximate instructions for the reciprocal and its square root, which read and
// write only the upper 32 bits of a double. The host imitates them with this.
NDFUSE_FN inline double upper_half(double x) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 32U << 32U);
}

NDFUSE_FN inline double rough_reciprocal(double x) {
#if defined(__CUDA_ARCH__)
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
#else
  return upper_half(1 / upper_half(x));
#endif
}

NDFUSE_FN inline double rough_reciprocal_root(double x) {
#if defined(__CUDA_ARCH__)
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
#else
  return upper_half(1 / std::sqrt(upper_half(x)));
#endif
}

// Estimates the two standard normal numbers of a block, each multiplied by 2. They are NaN where
// the radius of the Box-Muller transform is 0.
class NormalEstimate {
 public:
  static constexpr double error_bound = 0x1.6p-36;

  NDFUSE_FN void operator()(const RandomBlock& block, double (&doubled)[2]) const {
    const auto [exponent, fraction] = split_near_one(1 - block.fraction<double>(0));
    const double reciprocal = rough_reciprocal(fraction + 1);
    const double rough_ratio = (fraction - 1) * reciprocal;
    const double ratio = std::fma(rough_ratio, std::fma(fraction + 1, -reciprocal, 1), rough_ratio);
    const double square = std::fma(static_cast<double>(exponent), minus_two_ln2_,
                                   ratio * polynomial(logarithm_, ratio * ratio));
    // One step of Newton's method refines the root. Its halving is left out, which doubles the
    // result.
    const double reciprocal_root = rough_reciprocal_root(square);
    const double root = square * reciprocal_root;
    const double diameter = root * std::fma(-root, reciprocal_root, 3);

    const double turn = block.fraction<double>(1) - 0.5;  // In quarters.
    const double sine = turn * polynomial(sine_, turn * turn);
    const double cosine = polynomial(cosine_, turn * turn);
    NDFUSE_UNROLL
    for (int index = 0; index < 2; ++index) {
      doubled[index] = diameter * mirrored(block, index, sine, cosine);
    }
  }

 private:
  template <std::size_t Terms>
  NDFUSE_FN static double polynomial(const double (&coefficients)[Terms], double x) {
    double sum = coefficients[Terms - 1];
    NDFUSE_UNROLL
    for (std::size_t term = Terms - 1; term > 0; --term) {
      sum = std::fma(sum, x, coefficients[term - 1]);
    }
    return sum;
  }

  // The coefficients are members, because a device takes two instructions to build a literal double
  // at each use. They interpolate -4 atanh(r) / r, sin(t pi/2) / t and cos(t pi/2) at Chebyshev's
  // points in r^2 or t^2.
  double logarithm_[5] = {-0x1.000000000498ap+2, -0x1.555554db6a07ap+0, -0x1.999a9bc4f41a9p-1,
                          -0x1.2432eb5163b8fp-1, -0x1.e3a9ee2d7c0d3p-2};
  double sine_[5] = {0x1.921fb5443b587p+0, -0x1.4abbce56ae6e6p-1, 0x1.466bbac8a54e8p-4,
                     -0x1.32ca9d79fc665p-8, 0x1.4bc85ccb213adp-13};
  double cosine_[6] = {0x1.ffffffffffe0bp-1,  -0x1.3bd3cc9bd2c35p+0, 0x1.03c1f074ded21p-2,
                       -0x1.55d3ba300cd50p-6, 0x1.e1e7ccccb387ap-11, -0x1.a0ee132c60c09p-16};
  double minus_two_ln2_ = -2 * std::numbers::ln2;
};

template <class T>
class QuickNormal {
 public:
  using Output = T;
  static constexpr int per_block = 2;

  QuickNormal(double mean, double deviation)
      : exact_{mean, deviation},
        least_scale_(deviation / 2 * (1 - NormalEstimate::error_bound)),
        most_scale_(deviation / 2 * (1 + NormalEstimate::error_bound)) {}

  NDFUSE_FN void fill(const RandomBlock& block, T* elements) const {
    double doubled[per_block];
    estimate_(block, doubled);
    bool is_certain = true;
    NDFUSE_UNROLL
    for (int index = 0; index < per_block; ++index) {
      const auto inner = static_cast<float>(std::fma(doubled[index], least_scale_, exact_.mean));
      const auto outer = static_cast<float>(std::fma(doubled[index], most_scale_, exact_.mean));
      // Two results are uncertain even if the ends agree. A zero may have the wrong sign, and a
      // float whose last 12 bits are zero may be halfway between two 16-bit floats.
      const unsigned decisive = std::bit_cast<unsigned>(inner) & (Half<T> ? 0xFFFU : 0x7FFF'FFFFU);
      is_certain &= (inner == outer) & (decisive != 0);
      elements[index] = convert<T>(inner);
    }
    if (!is_certain) {
      elements[0] = exact_(block, 0);
      elements[1] = exact_(block, 1);
    }
  }

 private:
  Normal<T> exact_;
  double least_scale_;
  double most_scale_;
  NormalEstimate estimate_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
