// What the algorithms' kernels share: their launch, scratch memory, and sums across a block.
//
// Everything that leads to a kernel is a template, so a file compiles only the kernels it uses.
#pragma once

#include <cstring>

#include <ndfuse/backend/cuda/kernels/divider.hpp>
#include <ndfuse/backend/cuda/kernels/grid.hpp>
#include <ndfuse/backend/cuda/runtime/memory.hpp>
#include <ndfuse/plan/algorithms.hpp>
#include <ndfuse/plan/sort_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

using cuda_engine::bits_for;
using cuda_engine::Divider;
using cuda_engine::launch_for_each;
using cuda_engine::shared_memory;
using cuda_engine::warp_size;
using cuda_engine::whole_warp;

inline constexpr int block_threads = 256;
inline constexpr int block_warps = block_threads / warp_size;

// Device memory for the length of a scope. It is freed in the order of the stream, so after the
// kernels that use it.
template <class T>
class Scratch {
 public:
  Scratch(index_t count, const Cuda& place)
      : buffer_(cuda_runtime::allocate_device(count * size_of<T>, place)) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(buffer_.data); }

 private:
  Buffer buffer_;
};

template <class Work>
struct BlockArguments {
  index_t first_block;
  Work work;
};

// A multiprocessor holds 1,024, 1,536 or 2,048 threads, by architecture. The compiler warns of
// launch bounds that ask for more.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 800
inline constexpr int most_resident_blocks = 1024 / block_threads;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int most_resident_blocks = 2048 / block_threads;
#else
inline constexpr int most_resident_blocks = 1536 / block_threads;
#endif

// A kernel may name how many of its blocks should fit on one multiprocessor. The compiler then
// limits its registers to match.
template <class Work>
inline constexpr int resident_blocks = 0;

template <class Work>
  requires(Work::resident_blocks > 0)
inline constexpr int resident_blocks<Work> = smaller(Work::resident_blocks, most_resident_blocks);

template <class Work>
__global__ void __launch_bounds__(block_threads, resident_blocks<Work>)
    block_kernel(const __grid_constant__ BlockArguments<Work> arguments) {
  const index_t block = arguments.first_block + blockIdx.x;
  if constexpr (requires { typename Work::Shared; }) {
    arguments.work(block, *shared_memory<typename Work::Shared>());
  } else {
    arguments.work(block);
  }
}

// Every thread calls `work` with the number of its block, and with the block's shared memory if
// Work names a type `Shared` for it.
template <class Work>
void launch_blocks(index_t blocks, const Work& work, const Cuda& place) {
  std::size_t shared_bytes = 0;
  if constexpr (requires { typename Work::Shared; }) {
    shared_bytes = sizeof(typename Work::Shared);
  }
  const cuda_runtime::DeviceScope scope(place.device);
  BlockArguments<Work> arguments{0, work};
  cuda_engine::launch_grid(block_kernel<Work>, arguments, arguments.first_block,
                           {blocks, block_threads, shared_bytes, place});
}

[[nodiscard]] __device__ inline int thread_number() { return static_cast<int>(threadIdx.x); }
[[nodiscard]] __device__ inline int lane_number() { return thread_number() % warp_size; }
[[nodiscard]] __device__ inline int warp_number() { return thread_number() / warp_size; }

// Each thread takes several items, since a block with only a few hundred would take longer to start
// than to run.
template <class Function>
struct Items {
  Function function;
  index_t count;
  int per_thread;

  __device__ void operator()(index_t block) const {
    const index_t first = block * per_thread * block_threads;
    const index_t end = smaller(first + index_t{per_thread} * block_threads, count);
    NDFUSE_NO_UNROLL
    for (index_t item = first + thread_number(); item < end; item += block_threads) {
      function(item);
    }
  }
};

// Calls a function with each number below `count`.
template <class Function>
void launch_items(index_t count, const Function& function, const Cuda& place) {
  const index_t per_thread = smaller<index_t>(count / (1 << 20) + 1, 16);
  launch_blocks(divide_up(count, per_thread * block_threads),
                Items<Function>{function, count, static_cast<int>(per_thread)}, place);
}

template <class T>
struct Clear {
  T* elements;

  __device__ void operator()(index_t item) const { elements[item] = T{}; }
};

template <class T>
void clear(T* elements, index_t count, const Cuda& place) {
  launch_items(count, Clear<T>{elements}, place);
}

// Copies one element to the host, which waits for the stream.
template <class T>
T read_back(const T* element, const Cuda& place) {
  T value{};
  cuda_runtime::copy(&value, place, element, place, size_of<T>);
  cuda_runtime::synchronize_stream(place);
  return value;
}

// Returns another lane's value, of any type. The whole warp must call it.
template <class T>
__device__ T shuffle(const T& value, int lane) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof(T));
  NDFUSE_DEVICE_UNROLL
  for (unsigned& word : words) {
    word = __shfl_sync(whole_warp, word, lane);
  }
  T result;
  memcpy(static_cast<void*>(&result), words, sizeof(T));
  return result;
}

template <class T>
struct BlockSum {
  T earlier;  // The sum of the threads before this one.
  T total;
};

// Computes the exclusive prefix sum and the total over a block. The type must have an exact +, with
// T{} as its zero. Every thread of the block must call it.
template <class T>
__device__ BlockSum<T> block_sum(const T& value, T (&warp_totals)[block_warps]) {
  const int lane = lane_number();
  T through = value;
  NDFUSE_DEVICE_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const T other = shuffle(through, (lane - distance) & (warp_size - 1));
    through = lane >= distance ? other + through : through;
  }
  if (lane == warp_size - 1) {
    warp_totals[warp_number()] = through;
  }
  const T previous = shuffle(through, (lane - 1) & (warp_size - 1));
  BlockSum<T> sum{lane == 0 ? T{} : previous, T{}};
  __syncthreads();
  NDFUSE_DEVICE_UNROLL
  for (int warp = 0; warp < block_warps; ++warp) {
    if (warp == warp_number()) {
      sum.earlier = sum.total + sum.earlier;
    }
    sum.total = sum.total + warp_totals[warp];
  }
  __syncthreads();
  return sum;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
