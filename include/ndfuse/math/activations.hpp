// The activation functions of neural networks.
#pragma once

#include <numbers>

#include <ndfuse/math/exponential.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

template <class T>
struct Relu : OnReals<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    const V zero(lane_t<T>{0});
    return select(x < zero, zero, x);
  }
};

template <class T>
struct Sigmoid : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return V(T{1}) / (V(T{1}) + exponential(-x));
  }
};

template <class T>
struct Silu : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    return x / (V(T{1}) + exponential(-x));
  }
};

template <class T>
struct Erf : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    // For doubles, xsimd's is out by up to 68 ULP.
    if constexpr (Simd<V> && std::same_as<T, float>) {
      return copysign(erf(x), x);
    } else {
      return each_lane([](T lane) { return std::erf(lane); }, x);
    }
  }
};

template <class T>
struct Gelu : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    constexpr T inverse_root_two = std::numbers::sqrt2_v<T> / 2;
    return x * V(T{0.5}) * (V(T{1}) + Erf<T>{}(x * V(inverse_root_two)));
  }
};

// x (1 + tanh(u)) / 2 is x sigmoid(2u), which does not cancel.
template <class T>
struct GeluTanh : OnFloats<T> {
  template <class V>
  NDFUSE_FN V operator()(V x) const {
    constexpr double factor = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    const V slope = fma(x * x, V(static_cast<T>(0.044715 * factor)), V(static_cast<T>(factor)));
    return x / (V(T{1}) + exponential(x * slope));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
