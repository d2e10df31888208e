// Correct kernels and their launcher. This file is plain CUDA, which nvcc compiles too.
#pragma once

#include <cstddef>

#include <cuda_runtime.h>

extern __shared__ __align__(16) unsigned char ndfuse_shared_memory[];

namespace {

constexpr unsigned all_lanes = 0xFFFF'FFFF;

struct Geometry {
  dim3 grid{1};
  dim3 block{1};
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

template <class Kernel, class... Arguments>
cudaError_t launch(const Geometry& geometry, Kernel kernel, const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = geometry.grid;
  config.blockDim = geometry.block;
  config.dynamicSmemBytes = geometry.shared_bytes;
  config.stream = geometry.stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <class T>
__device__ __forceinline__ T* shared() {
  return reinterpret_cast<T*>(ndfuse_shared_memory);
}

template <class T>
__global__ void store(T* destination, const __grid_constant__ T value) {
  *destination = value;
}

template <class T>
__global__ void copy(T* destination, const T* source) {
  const T value = source[threadIdx.x];
  destination[threadIdx.x] = value;
}

/// Adds each thread's position in the whole grid to the element at that position.
template <class T>
__global__ void add_position(T* values) {
  const unsigned block = (((blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
  const unsigned thread = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
  const unsigned position = (block * blockDim.x * blockDim.y * blockDim.z) + thread;
  values[position] += static_cast<T>(position);
}

template <class T>
__device__ __attribute__((noinline)) T warp_sum(T value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(all_lanes, value, distance);
  }
  return value;
}

/// A block a row and a thread a column. It is correct only with its barrier.
template <class T, bool WithBarrier = true>
__global__ void __launch_bounds__(1024) sum_rows(T* sums, const T* rows) {
  const T partial = warp_sum(rows[(blockIdx.x * blockDim.x) + threadIdx.x]);
  if (threadIdx.x % 32 == 0) {
    shared<T>()[threadIdx.x / 32] = partial;
  }
  if constexpr (WithBarrier) {
    __syncthreads();
  }
  if (threadIdx.x < 32) {
    const T total = warp_sum(threadIdx.x < blockDim.x / 32 ? shared<T>()[threadIdx.x] : T{0});
    if (threadIdx.x == 0) {
      sums[blockIdx.x] = total;
    }
  }
}

/// Reverses one warp's values. It is correct only with its barrier.
template <bool WithBarrier = true>
__global__ void reverse_warp(unsigned* values) {
  shared<unsigned>()[threadIdx.x] = values[threadIdx.x];
  if constexpr (WithBarrier) {
    __syncwarp();
  }
  values[threadIdx.x] = shared<unsigned>()[blockDim.x - 1 - threadIdx.x];
}

template <class T>
__global__ void shuffle_lanes(T* indexed, T* butterfly, int operand, int width) {
  const auto lane = static_cast<T>(threadIdx.x);
  indexed[threadIdx.x] = __shfl_sync(all_lanes, lane, operand, width);
  butterfly[threadIdx.x] = __shfl_xor_sync(all_lanes, lane, operand, width);
}

/// Bit 0 of a result is the vote of the thread's half warp, and bit 1 the vote of its block.
template <class T>
__global__ void vote(T* results, unsigned voter) {
  const unsigned half_warp = threadIdx.x % 32 < 16 ? 0x0000'FFFF : 0xFFFF'0000;
  const int predicate = threadIdx.x == voter ? 1 : 0;
  const bool in_half_warp = __any_sync(half_warp, predicate) != 0;
  const bool in_block = __syncthreads_or(predicate) != 0;
  results[threadIdx.x] = (in_half_warp ? 1 : 0) + (in_block ? 2 : 0);
}

}  // namespace
