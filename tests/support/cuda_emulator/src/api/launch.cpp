#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>
#include <vector>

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

unsigned cluster_size(const cudaLaunchConfig_t& config) {
  return config.numAttrs == 0 ? 1 : config.attrs->val.clusterDim.x;
}

cudaError_t check_limits(const cudaLaunchConfig_t& config, std::size_t parameter_bytes) {
  if (!fits(config.gridDim, settings().max_grid) || !fits(config.blockDim, max_block) ||
      volume(config.blockDim) > max_block_threads) {
    return cudaErrorInvalidConfiguration;
  }
  if (config.dynamicSmemBytes > max_shared_bytes || parameter_bytes > max_parameter_bytes) {
    return cudaErrorInvalidValue;
  }
  const unsigned blocks = cluster_size(config);
  const bool has_clusters = settings().architecture >= 90;
  return blocks >= 1 && blocks <= (has_clusters ? max_cluster_blocks : 1) &&
                 config.gridDim.x % blocks == 0
             ? cudaSuccess
             : cudaErrorInvalidConfiguration;
}

// The blocks of a cluster take turns with the one array of shared memory. This has each one's
// contents while another runs, and none for a block that has not started or has ended.
std::vector<std::vector<unsigned char>> parked_memory;
unsigned running_rank = 0;

struct Grid {
  cudaLaunchConfig_t config;
  std::function<void()> kernel;
  int device;
  Order order;
  unsigned cluster_blocks;

  void operator()() {
    const Access access(runtime().memory.usable_on(device));
    sanitizer::forbid(ndfuse_shared_memory, sizeof ndfuse_shared_memory);
    sanitizer::allow(ndfuse_shared_memory, config.dynamicSmemBytes);
    gridDim = config.gridDim;
    blockDim = config.blockDim;

    order.for_each(volume(gridDim) / cluster_blocks,
                   [&](std::uint64_t cluster) { run_cluster(cluster * cluster_blocks); });
  }

  // Each round takes every block to the cluster's next barrier, or to its end.
  void run_cluster(std::uint64_t first_block) {
    parked_memory.assign(cluster_blocks, {});
    unsigned ended = 0;
    for (bool starts = true; ended == 0; starts = false) {
      order.for_each(cluster_blocks, [&](std::uint64_t rank) {
        ended += run_block(first_block + rank, static_cast<unsigned>(rank), starts) ? 1U : 0U;
      });
    }
    if (ended != cluster_blocks) {
      throw Fault{cudaErrorLaunchFailure, "deadlock; a block has left its cluster at a barrier"};
    }
  }

  bool run_block(std::uint64_t block, unsigned rank, bool starts) {
    blockIdx = {static_cast<unsigned>(block % gridDim.x),
                static_cast<unsigned>(block / gridDim.x % gridDim.y),
                static_cast<unsigned>(block / gridDim.x / gridDim.y)};
    running_rank = rank;
    Scheduler& scheduler = Scheduler::of_rank(rank);
    std::vector<unsigned char>& parked = parked_memory[rank];
    if (starts) {
      std::memset(ndfuse_shared_memory, poison_byte, config.dynamicSmemBytes);
      scheduler.start_block(kernel, order);
    } else {
      std::copy(parked.begin(), parked.end(), ndfuse_shared_memory);
    }
    const bool ends = scheduler.resume_block();
    parked.assign(ndfuse_shared_memory,
                  ndfuse_shared_memory + (ends ? 0 : config.dynamicSmemBytes));
    return ends;
  }
};

}  // namespace

void* shared_memory_of(unsigned rank, const void* own) {
  const auto offset = static_cast<const unsigned char*>(own) - ndfuse_shared_memory;
  if (rank == running_rank) {
    return ndfuse_shared_memory + offset;
  }
  if (rank >= parked_memory.size() || parked_memory[rank].empty()) {
    Scheduler::instance().fail(cudaErrorLaunchFailure,
                               "it reaches for the shared memory of a block that is not running");
  }
  return parked_memory[rank].data() + offset;
}

cudaError_t describe_kernel(cudaFuncAttributes* attributes) {
  return runtime_call([&](Runtime& state) {
    attributes->ptxVersion = state.settings.architecture;
    return cudaSuccess;
  });
}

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
    state.counters.last_cluster_size = cluster_size(*config);
    state.counters.last_block = config->blockDim;
    state.counters.last_shared_bytes = config->dynamicSmemBytes;

    const Order order(state.settings.order_seed ^ (++state.launch_number << 32U));
    Grid grid{*config, std::move(kernel), stream->device, order, cluster_size(*config)};
    state.streams.enqueue(*stream, {std::move(grid), Timing::late, {}});
    return cudaSuccess;
  });
}

}  // namespace cuda_emulator::detail
