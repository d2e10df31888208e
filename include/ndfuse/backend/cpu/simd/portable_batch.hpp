// A batch of plain numbers, for the element types that xsimd lacks, and for all of them under nvcc,
// which cannot parse xsimd.
//
// It has only the primitives that reducers use. Elementwise ops are applied lane by lane, so a new
// op needs nothing here. The loops have a constant length, which lets the host compiler vectorise
// them.
#pragma once

#include <cstddef>
#include <cstring>

#include <ndfuse/functors/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T, std::size_t N>
struct PortableBatch;

template <class Function, class First, std::size_t N, class... Rest>
auto lanewise(Function function, const PortableBatch<First, N>& first, const Rest&... rest) {
  PortableBatch<decltype(function(first.lane[0], rest.lane[0]...)), N> result;
  for (std::size_t index = 0; index < N; ++index) {
    result.lane[index] = function(first.lane[index], rest.lane[index]...);
  }
  return result;
}

template <class T, std::size_t N>
struct PortableBatch {
  using value_type = T;
  using Self = PortableBatch;
  // Each lane is 0 or 1.
  using Mask = PortableBatch<unsigned_t<sizeof(T)>, N>;
  static constexpr std::size_t size = N;

  T lane[size];

  PortableBatch() = default;

  NDFUSE_HOST_CALLEE explicit PortableBatch(T value) {
    for (T& element : lane) {
      element = value;
    }
  }

  static Self load_unaligned(const T* from) {
    Self batch;
    std::memcpy(batch.lane, from, sizeof batch.lane);
    return batch;
  }

  void store_unaligned(T* to) const { std::memcpy(to, lane, sizeof lane); }

#define NDFUSE_LANEWISE(Result, op, expression)                                                    \
  friend NDFUSE_HOST_CALLEE Result operator op(const Self& left, const Self& right) {              \
    return lanewise([](T a, T b) { return static_cast<typename Result::value_type>(expression); }, \
                    left, right);                                                                  \
  }
  NDFUSE_LANEWISE(Self, +, math::wrapping(a) + math::wrapping(b))
  NDFUSE_LANEWISE(Self, -, math::wrapping(a) - math::wrapping(b))
  NDFUSE_LANEWISE(Self, *, math::wrapping(a) * math::wrapping(b))
  NDFUSE_LANEWISE(Self, /, a / b)
  NDFUSE_LANEWISE(Self, ||, a | b)
  NDFUSE_LANEWISE(Self, &&, a& b)
  NDFUSE_LANEWISE(Mask, <, a < b)
  NDFUSE_LANEWISE(Mask, <=, a <= b)
  NDFUSE_LANEWISE(Mask, >, a > b)
  NDFUSE_LANEWISE(Mask, ==, a == b)
  NDFUSE_LANEWISE(Mask, !=, a != b)
#undef NDFUSE_LANEWISE

  friend NDFUSE_HOST_CALLEE Self operator-(const Self& x) {
    return lanewise([](T a) { return -a; }, x);
  }
  friend NDFUSE_HOST_CALLEE Mask operator!(const Self& x) { return x == Self(T{0}); }
  friend NDFUSE_HOST_CALLEE Self fma(const Self& a, const Self& b, const Self& c) {
    return a * b + c;
  }
  friend NDFUSE_HOST_CALLEE Self abs(const Self& x) {
    return lanewise([](T a) { return math::abs(a); }, x);
  }
  friend NDFUSE_HOST_CALLEE Self sqrt(const Self& x) {
    return lanewise([](T a) { return math::sqrt(a); }, x);
  }
  friend NDFUSE_HOST_CALLEE Self logarithm(const Self& x) {
    return lanewise([](T a) { return math::logarithm(a); }, x);
  }

  friend NDFUSE_HOST_CALLEE Self exponential(const Self& x) {
    return lanewise([](T a) { return math::exponential(a); }, x);
  }

  friend NDFUSE_HOST_CALLEE Self select(const Mask& mask, const Self& left, const Self& right) {
    return lanewise([](unsigned_t<sizeof(T)> chosen, T a, T b) { return chosen != 0 ? a : b; },
                    mask, left, right);
  }

  template <class Function, class... Others>
  friend NDFUSE_HOST_CALLEE Self each_lane(Function function, Self first, Others... others) {
    return lanewise(function, first, others...);
  }

  // The barrier of functors/contraction.hpp. It covers all the lanes at once, since a barrier on
  // each lane would move them out of their vector register.
  friend NDFUSE_HOST_CALLEE Self rounded(Self x) {
#if defined(NDFUSE_FLOAT_REGISTER)
    if constexpr (std::floating_point<T>) {
      double whole __attribute__((vector_size(16)));
      static_assert(sizeof whole == sizeof x.lane);
      std::memcpy(&whole, x.lane, sizeof whole);
      __asm__("" : NDFUSE_FLOAT_REGISTER(whole));
      std::memcpy(x.lane, &whole, sizeof whole);
    }
#endif
    return x;
  }

  friend NDFUSE_HOST_CALLEE bool any(const Self& mask) {
    bool found = false;
    for (const T element : mask.lane) {
      found = found || element != 0;
    }
    return found;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
