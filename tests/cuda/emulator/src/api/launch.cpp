#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#include <cuda_emulator.hpp>

#include "order.hpp"
#include "runtime.hpp"
#include "sanitizer.hpp"
#include "scheduler.hpp"

namespace {

constexpr std::size_t max_shared_bytes = std::size_t{48} * 1024;
constexpr std::size_t max_parameter_bytes = 32'764;
constexpr dim3 max_block{1024, 1024, 64};

}  // namespace

// Twice the limit, so that even the largest request is followed by forbidden bytes.
alignas(16) unsigned char ndfuse_shared_memory[2 * max_shared_bytes];

namespace cuda_emulator::detail {
namespace {

std::uint64_t volume(dim3 extents) { return std::uint64_t{extents.x} * extents.y * extents.z; }

bool fits(dim3 extents, dim3 limits) {
  return extents.x <= limits.x && extents.y <= limits.y && extents.z <= limits.z &&
         volume(extents) != 0;
}

cudaError_t check_limits(const cudaLaunchConfig_t& config, std::size_t parameter_bytes) {
  if (!fits(config.gridDim, settings().max_grid) || !fits(config.blockDim, max_block) ||
      volume(config.blockDim) > max_block_threads) {
    return cudaErrorInvalidConfiguration;
  }
  if (config.dynamicSmemBytes > max_shared_bytes || parameter_bytes > max_parameter_bytes) {
    return cudaErrorInvalidValue;
  }
  return config.numAttrs == 0 ? cudaSuccess : cudaErrorNotSupported;
}

struct Grid {
  cudaLaunchConfig_t config;
  std::function<void()> kernel;
  int device;
  Order order;

  void operator()() {
    const Access access(runtime().memory.usable_on(device));
    sanitizer::forbid(ndfuse_shared_memory, sizeof ndfuse_shared_memory);
    sanitizer::allow(ndfuse_shared_memory, config.dynamicSmemBytes);
    gridDim = config.gridDim;
    blockDim = config.blockDim;

    order.for_each(volume(gridDim), [&](std::uint64_t block) {
      blockIdx = {static_cast<unsigned>(block % gridDim.x),
                  static_cast<unsigned>(block / gridDim.x % gridDim.y),
                  static_cast<unsigned>(block / gridDim.x / gridDim.y)};
      std::memset(ndfuse_shared_memory, poison_byte, config.dynamicSmemBytes);
      Scheduler::instance().run_block(kernel, order);
    });
  }
};

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t* config, std::size_t parameter_bytes,
                   std::function<void()> kernel) {
  return runtime_call([&](Runtime& state) {
    if (config == nullptr) {
      return cudaErrorInvalidValue;
    }
    Stream* const stream = state.find_stream(config->stream);
    if (stream == nullptr || stream->device != host_thread().device) {
      return cudaErrorInvalidResourceHandle;
    }
    if (const cudaError_t error = check_limits(*config, parameter_bytes); error != cudaSuccess) {
      return error;
    }

    ++state.counters.launches;
    state.counters.last_grid = config->gridDim;
    state.counters.last_block = config->blockDim;
    state.counters.last_shared_bytes = config->dynamicSmemBytes;

    const Order order(state.settings.order_seed ^ (++state.launch_number << 32U));
    Grid grid{*config, std::move(kernel), stream->device, order};
    state.streams.enqueue(*stream, {std::move(grid), Timing::late, {}});
    return cudaSuccess;
  });
}

}  // namespace cuda_emulator::detail
