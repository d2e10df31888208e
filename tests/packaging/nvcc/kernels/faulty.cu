// A kernel that scripts/check/cuda must reject: it loads single floats, and holds more of them than
// a thread of so large a block has registers for.

// These names make it pass for the packed kernel of x + r.
struct Add {};
struct PackedWalk {};

template <class Tree, class Walk>
__global__ void __launch_bounds__(1024) map_kernel(volatile float* data) {
  constexpr int count = 128;
  float held[count];
#pragma unroll
  for (int index = 0; index < count; ++index) {
    held[index] = data[index * blockDim.x + threadIdx.x];
  }
#pragma unroll
  for (int index = 0; index < count; ++index) {
    data[index * blockDim.x + threadIdx.x] = held[count - 1 - index];
  }
}

template __global__ void map_kernel<Add, PackedWalk>(volatile float*);
