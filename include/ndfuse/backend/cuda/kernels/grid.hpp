// How kernels are launched and reach their shared memory, and the simplest kernel: a parallel loop.
#pragma once

#include <cstddef>

#include <ndfuse/backend/cuda/runtime/runtime.hpp>
#include <ndfuse/core/integers.hpp>

extern __shared__ __align__(16) unsigned char ndfuse_shared_memory[];

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

template <class T>
__device__ T* shared_memory(int byte_offset = 0) {
  return reinterpret_cast<T*>(ndfuse_shared_memory + byte_offset);
}

struct Grid {
  index_t blocks;
  int threads;
  std::size_t shared_bytes;
  Cuda place;
  int cluster_size = 1;  // It divides the count of blocks.
};

// Grids are one-dimensional, since the other dimensions end at 65,535. One that is too large for a
// launch takes several, and `first_block`, a member of `arguments`, says where each starts.
template <class Arguments>
void launch_grid(void (*kernel)(Arguments), Arguments& arguments, index_t& first_block,
                 const Grid& grid) {
  const int limit = cuda_runtime::device_attribute(cudaDevAttrMaxGridDimX, grid.place.device);
  const index_t most_blocks = limit - limit % grid.cluster_size;
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {static_cast<unsigned>(grid.cluster_size), 1, 1};
  for (first_block = 0; first_block < grid.blocks; first_block += most_blocks) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(smaller(grid.blocks - first_block, most_blocks)));
    config.blockDim = dim3(static_cast<unsigned>(grid.threads));
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = cuda_runtime::stream_of(grid.place);
    config.attrs = &cluster;
    config.numAttrs = grid.cluster_size > 1 ? 1 : 0;
    cuda_runtime::check(cudaLaunchKernelEx(&config, kernel, arguments), "a kernel launch");
  }
}

template <class Function>
struct ForEachArguments {
  index_t first_block;
  index_t count;
  Function function;
};

// Small blocks leave a user's kernel all the registers that a thread can have.
inline constexpr int for_each_threads = 128;

template <class Function>
__global__ void __launch_bounds__(for_each_threads, 1)
    for_each_kernel(const __grid_constant__ ForEachArguments<Function> arguments) {
  const index_t item = (arguments.first_block + blockIdx.x) * blockDim.x + threadIdx.x;
  if (item < arguments.count) {
    arguments.function(item);
  }
}

// Calls the function with each number below `count`, in a thread of its own.
template <class Function>
void launch_for_each(index_t count, const Function& function, const Cuda& place) {
  const cuda_runtime::DeviceScope scope(place.device);
  ForEachArguments<Function> arguments{0, count, function};
  launch_grid(for_each_kernel<Function>, arguments, arguments.first_block,
              {divide_up(count, for_each_threads), for_each_threads, 0, place});
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
