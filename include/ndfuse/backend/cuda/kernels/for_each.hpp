// The kernel that calls a function with each number below a count.
#pragma once

#include <ndfuse/backend/cuda/kernels/grid.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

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

template <class Function>
void launch_for_each(index_t count, const Function& function, const Cuda& place) {
  const cuda_runtime::DeviceScope scope(place.device);
  ForEachArguments<Function> arguments{0, count, function};
  launch_grid(for_each_kernel<Function>, arguments, arguments.first_block,
              {divide_up(count, for_each_threads), for_each_threads, 0, place});
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
