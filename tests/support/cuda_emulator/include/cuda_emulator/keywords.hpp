// CUDA's extensions to C++, for a compiler that has none of them.
#pragma once

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CUDA's.

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))

// Only the extern array of dynamic shared memory is emulated. A local variable cannot be weak, so
// static shared memory is diagnosed instead of quietly becoming private to each thread.
#define __shared__ __attribute__((weak))

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
