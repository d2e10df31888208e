// Atomic operations on integers. One thread runs at a time, so each is a plain read and write.
//
// Those on floating types are left out: their results depend on the order of the threads.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CUDA's.

namespace cuda_emulator::detail {

template <class T>
concept AtomicWord = std::same_as<T, unsigned> || std::same_as<T, unsigned long long>;

}  // namespace cuda_emulator::detail

template <cuda_emulator::detail::AtomicWord T>
T atomicExch(T* word, std::type_identity_t<T> value) {
  return std::exchange(*word, value);
}

template <cuda_emulator::detail::AtomicWord T>
T atomicAdd(T* word, std::type_identity_t<T> value) {
  return atomicExch(word, *word + value);
}

template <cuda_emulator::detail::AtomicWord T>
T atomicMax(T* word, std::type_identity_t<T> value) {
  return atomicExch(word, std::max(*word, value));
}

template <cuda_emulator::detail::AtomicWord T>
T atomicCAS(T* word, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return atomicExch(word, *word == expected ? value : *word);
}

inline void __threadfence() {}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
