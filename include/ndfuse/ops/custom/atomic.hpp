// Updates to an element that several calls of a kernel share.
#pragma once

#include <atomic>
#include <type_traits>

#include <ndfuse/core/vec.hpp>

namespace ndfuse::inline NDFUSE_BUILD {

/// Adds to an element as one step, and returns what it held before. A Vec or a Mat takes a step for
/// each component. The order of the steps varies, and so does the rounding of a floating sum.
template <class T>
NDFUSE_FN T atomic_add(T& element, const std::type_identity_t<T>& value) {
  if constexpr (detail::VecOrMat<T>) {
    T before;
    for (int index = 0; index < detail::component_count<T>; ++index) {
      detail::component(before, index) =
          ndfuse::atomic_add(detail::component(element, index), detail::component(value, index));
    }
    return before;
  } else {
    static_assert(detail::Element<T> && std::is_arithmetic_v<T> && sizeof(T) >= 4,
                  "ndfuse: atomic_add takes a writable float, double, or 32- or 64-bit integer");
#if defined(__CUDA_ARCH__)
    using Word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    using Operand = std::conditional_t<std::integral<T>, Word, T>;
    return static_cast<T>(
        atomicAdd(reinterpret_cast<Operand*>(&element), static_cast<Operand>(value)));
#else
    return std::atomic_ref<T>(element).fetch_add(value, std::memory_order_relaxed);
#endif
  }
}

}  // namespace ndfuse::inline NDFUSE_BUILD
