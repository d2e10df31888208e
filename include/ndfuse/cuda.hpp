// The CUDA back end. Include this, and compile with nvcc, to create and evaluate Cuda arrays.
//
// Under another compiler it adds nothing: such a file can hold, view and pass Cuda arrays.
#pragma once

#include <ndfuse/ndfuse.hpp>

#if NDFUSE_EVALUATES_CUDA
#include <ndfuse/cuda/backend.hpp>
#include <ndfuse/cuda/gemm.hpp>
#endif
