// The CUDA back end. Include this, and compile with nvcc, to create and evaluate Cuda arrays.
//
// Under another compiler it adds nothing: such a file can hold, view and pass Cuda arrays.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#if NDFUSE_EVALUATES_CUDA
#include <ndfuse/backend/cuda/backend.hpp>
#include <ndfuse/backend/cuda/capture.hpp>
#include <ndfuse/backend/cuda/gemm.hpp>
#include <ndfuse/backend/cuda/sorts.hpp>
#include <ndfuse/backend/cuda/std_routines.hpp>

namespace ndfuse {

/// The `cudaStream_t` on which to launch a kernel of your own, so that it is in order with the
/// arrays of a place and is recorded by `capture`.
[[nodiscard]] inline cudaStream_t current_stream(const Cuda& place = {}) {
  return detail::cuda_runtime::stream_of(place);
}

/// Waits for the device of the place, and gives the memory that no array holds back to the driver.
inline void empty_cache(const Cuda& place = {}) {
  namespace runtime = detail::cuda_runtime;
  runtime::require_running(place);
  const runtime::DeviceScope scope(place.device);
  runtime::Pool::of(place.device).trim();
}

}  // namespace ndfuse
#endif

#include <ndfuse/core/restore_macros.hpp>
