// The activation functions of neural networks.
#pragma once

#include <numbers>

#include <ndfuse/functors/math/exponential.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class T>
struct Relu : OnReals<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    const V zero(lane_t<T>{0});
    return select(x < zero, zero, x);
  }
};

// a / b, for callers that do not need it correctly rounded. A device then divides floats without a
// branch, with an error of up to 2 ULP.
template <class V>
NDFUSE_FN V quick_quotient(V a, V b) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::same_as<V, float>) {
    asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else {
    return a / b;
  }
#else
  return a / b;
#endif
}

// factor * sigmoid(x), for a factor that is finite wherever x is negative. Below 0 the sigmoid is
// exp(x) / (1 + exp(x)), so that no exponential overflows.
template <class T, class V>
NDFUSE_FN V times_sigmoid(V factor, V x) {
  const V small = exponential_of_nonpositive(copysign(x, V(T{-1})));
  return quick_quotient(factor * select(x < V(T{0}), small, V(T{1})), V(T{1}) + small);
}

template <class T>
struct Sigmoid : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return times_sigmoid<T>(V(T{1}), x);
  }
};

template <class T>
struct Silu : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return times_sigmoid<T>(at_least(x, V(lowest<T>)), x);
  }
};

template <class T>
struct Erf : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    // Only floats use xsimd's erf. For doubles, its error is up to 68 ULP.
    if constexpr (Simd<V> && std::same_as<T, float>) {
      return copysign(erf(at_most(abs(x), V(T{4}))), x);  // xsimd's x * x could overflow.
    } else {
      return each_lane([](T lane) { return std::erf(lane); }, x);
    }
  }
};

// The coefficients of two minimax polynomials, lowest power first. The first approximates the
// base-2 logarithm of the normal distribution's tail from 0 to 6, with the error weighted by the
// tail. The second approximates 2^r for |r| <= 1/2.
constexpr double normal_tail_fit(int power) {
  constexpr double fit[] = {-1,
                            -1.15110719,
                            -0.459185034,
                            -0.052582223,
                            7.20749982e-3,
                            -2.60295754e-4,
                            -1.30397297e-4,
                            2.6763315e-5,
                            -1.71665852e-6};
  return fit[power];
}

constexpr double power_of_two_fit(int power) {
  constexpr double fit[] = {
      1, 0.693147004, 0.240222424, 0.0555073358, 9.67151299e-3, 1.32647273e-3};
  return fit[power];
}

// The probability that a standard normal number is above `distance`, to within 1e-7. The distance
// must be from 0 to 6, and at 6 the result is 0. Unlike erf, this needs no division and no branch.
template <Simd V>
V normal_tail(V distance) {
  const auto within = distance < V(6);
  const V exponent = series<normal_tail_fit, 0, 8>(distance);
  const V whole = nearbyint(exponent);
  return select(within, ldexp(series<power_of_two_fit, 0, 5>(exponent - whole), to_int(whole)),
                V(0));
}

#if defined(__CUDA_ARCH__)
// A device computes 2^x in one instruction. That flushes subnormal results to zero, but the
// polynomial never goes so low.
__device__ inline float normal_tail(float distance) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(series<normal_tail_fit, 0, 8>(distance)));
  return distance < 6 ? power : 0;
}
#endif

template <class T>
struct Gelu : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    if constexpr ((Simd<V> || on_device) && std::same_as<T, float>) {
      // gelu(x) = relu(x) - |x| tail(|x|), where the second term is 0 for |x| >= 6.
      const V distance = select(abs(x) < V(6), abs(x), V(6));
      return fma(-distance, normal_tail(distance), at_least(x, V(-T{0})));
    } else {
      constexpr T inverse_root_two = std::numbers::sqrt2_v<T> / 2;
      return at_least(x, V(lowest<T>)) * V(T{0.5}) * (V(T{1}) + Erf<T>{}(x * V(inverse_root_two)));
    }
  }
};

// x (1 + tanh(u)) / 2 is computed as x sigmoid(2u), which has no cancellation for negative u.
template <class T>
struct GeluTanh : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    constexpr double factor = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    // Up to this size the exponential is a normal number. Beyond it, the sigmoid counts as 0 or 1.
    constexpr T limit = std::same_as<T, float> ? 10 : 21;
    const V y = at_most(at_least(x, V(-limit)), V(limit));
    const V slope = fma(y * y, V(static_cast<T>(0.044715 * factor)), V(static_cast<T>(factor)));
    return quick_quotient(select(x < V(-limit), V(-T{0}), x),
                          V(T{1}) + moderate_exponential(y * slope));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
