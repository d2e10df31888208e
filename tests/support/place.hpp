// The place that the operator tests run on.
#pragma once

#include <ndfuse/ndfuse.hpp>

#if defined(NDFUSE_TEST_CUDA)
#include <ndfuse/cuda.hpp>
#endif

namespace nd = ndfuse;

namespace test {

#if defined(NDFUSE_TEST_CUDA)
using Place = nd::Cuda;
#else
using Place = nd::Cpu;
#endif

}  // namespace test
