// The record of <ndfuse/cuda.hpp>, whose names only a file that evaluates on a device has.
// tests/unit/backend/cuda/capture_test.cpp compiles it.
#pragma once

#include <ndfuse/cuda.hpp>

#include "packaging/api/record.hpp"

namespace record::on_device {

void work();

GIVES(nd::capture(nd::Cuda{}, work), nd::CudaGraph);
GIVES(nd::CudaGraph().launch(), void);
GIVES(nd::current_stream(), cudaStream_t);
GIVES(nd::current_stream(nd::Cuda{}), cudaStream_t);
GIVES(nd::empty_cache(), void);
GIVES(nd::empty_cache(nd::Cuda{}), void);

}  // namespace record::on_device
