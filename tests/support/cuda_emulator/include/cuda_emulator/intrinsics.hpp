// What a kernel sees of its grid: indices, barriers, votes and shuffles.
//
// The rules are stricter than a GPU's. Every thread that an operation names must reach it on the
// same source line; none may have exited.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cuda_emulator/vectors.hpp>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CUDA's.

extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

inline constexpr int warpSize = 32;

namespace cuda_emulator::detail {

/// As a defaulted last parameter, the caller's position. (clang 14 has no std::source_location.)
struct CallSite {
  const char* file;
  int line;

  CallSite(const char* caller_file = __builtin_FILE(), int caller_line = __builtin_LINE())
      : file(caller_file), line(caller_line) {}
};

enum class Shuffle : std::uint8_t { indexed, butterfly };

void meet_cluster(CallSite site);
void* shared_memory_of(unsigned rank, const void* own);
bool any_in_block(bool predicate, CallSite site);
bool any_in_warp(unsigned mask, bool predicate, CallSite site);
unsigned ballot_in_warp(unsigned mask, bool predicate, CallSite site);
std::uint64_t shuffle_bits(Shuffle kind, unsigned mask, std::uint64_t bits, int operand, int width,
                           CallSite site);

template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(std::uint64_t))
T shuffle(Shuffle kind, unsigned mask, T value, int operand, int width, CallSite site) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = shuffle_bits(kind, mask, bits, operand, width, site);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace cuda_emulator::detail

inline void __syncthreads(cuda_emulator::detail::CallSite site = {}) {
  cuda_emulator::detail::any_in_block(false, site);
}

inline int __syncthreads_or(int predicate, cuda_emulator::detail::CallSite site = {}) {
  return cuda_emulator::detail::any_in_block(predicate != 0, site) ? 1 : 0;
}

// Arriving does nothing, and waiting is the whole barrier.
inline void __cluster_barrier_arrive() {}
inline void __cluster_barrier_arrive_relaxed() {}

inline void __cluster_barrier_wait(cuda_emulator::detail::CallSite site = {}) {
  cuda_emulator::detail::meet_cluster(site);
}

inline void* __cluster_map_shared_rank(const void* own, unsigned rank) {
  return cuda_emulator::detail::shared_memory_of(rank, own);
}

inline void __syncwarp(unsigned mask = 0xFFFF'FFFF, cuda_emulator::detail::CallSite site = {}) {
  cuda_emulator::detail::any_in_warp(mask, false, site);
}

inline int __any_sync(unsigned mask, int predicate, cuda_emulator::detail::CallSite site = {}) {
  return cuda_emulator::detail::any_in_warp(mask, predicate != 0, site) ? 1 : 0;
}

inline unsigned __ballot_sync(unsigned mask, int predicate,
                              cuda_emulator::detail::CallSite site = {}) {
  return cuda_emulator::detail::ballot_in_warp(mask, predicate != 0, site);
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

inline int __ffs(int bits) { return __builtin_ffs(bits); }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>((static_cast<__uint128_t>(a) * b) >> 64U);
}

// In both shuffles the unary plus promotes a narrow integer to int, as CUDA's overloads do.
template <class T>
auto __shfl_sync(unsigned mask, T value, int source_lane, int width = warpSize,
                 cuda_emulator::detail::CallSite site = {}) {
  constexpr auto kind = cuda_emulator::detail::Shuffle::indexed;
  return cuda_emulator::detail::shuffle(kind, mask, +value, source_lane, width, site);
}

template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = warpSize,
                     cuda_emulator::detail::CallSite site = {}) {
  constexpr auto kind = cuda_emulator::detail::Shuffle::butterfly;
  return cuda_emulator::detail::shuffle(kind, mask, +value, lane_mask, width, site);
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
