// The CUDA back end. Include this, and compile with nvcc, to create and evaluate Cuda arrays.
//
// Under another compiler it adds nothing: such a file can hold, view and pass Cuda arrays.
#pragma once

#include <ndfuse/ndfuse.hpp>

// The second macro is set by the project's tests, which run the kernels on an emulator.
#if defined(__CUDACC__) || defined(NDFUSE_EMULATE_CUDA)
#include <ndfuse/cuda/backend.hpp>
#endif
