// Where an array's elements live, and so which back end evaluates it.
#pragma once

#include <concepts>

// What cudaStream_t points to. Declared here so that Cuda needs no CUDA header.
struct CUstream_st;

namespace ndfuse {

/// Host memory, evaluated on SIMD lanes and OpenMP threads.
struct Cpu {
  friend constexpr bool operator==(Cpu, Cpu) = default;
};

/// The memory of one CUDA device, evaluated in order on one stream of that device.
struct Cuda {
  int device = 0;
  CUstream_st* stream = nullptr;  ///< A `cudaStream_t`; null is the default stream.

  friend constexpr bool operator==(Cuda, Cuda) = default;
};

namespace detail {

template <class P>
concept Place = std::same_as<P, Cpu> || std::same_as<P, Cuda>;

}  // namespace detail
}  // namespace ndfuse
