// A stand-in for CUDA's header of the same name. With it, a host compiler builds kernels and
// launch code as they are, and they run on the CPU. Tests steer it through <cuda_emulator.hpp>.
#pragma once

#include <cuda_emulator/atomics.hpp>
#include <cuda_emulator/intrinsics.hpp>
#include <cuda_emulator/keywords.hpp>
#include <cuda_emulator/launch.hpp>
#include <cuda_emulator/runtime_api.hpp>
#include <cuda_emulator/runtime_types.hpp>
#include <cuda_emulator/vectors.hpp>
