// What a test can set and observe in the emulated CUDA runtime.
// Use these while no other thread is calling the runtime.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <cuda_runtime.h>

namespace cuda_emulator {

inline constexpr int device_count = 2;

/// Fills new device and shared memory. It reads as NaN in every floating type.
inline constexpr unsigned char poison_byte = 0xFF;

enum class Machine : std::uint8_t { working, no_driver, no_device };

struct Settings {
  Machine machine = Machine::working;
  /// Picks the order of blocks and threads. After reset(), equal seeds give equal orders.
  std::uint64_t order_seed = 0;
  dim3 max_grid{0x7FFF'FFFF, 65'535, 65'535};
  int multiprocessors = 4;
  /// What kernels count as compiled for. Clusters take 90.
  int architecture = 90;
  bool memory_pools_supported = true;
  /// Shared by the devices.
  std::size_t memory_bytes = std::size_t{16} << 30U;
};

/// Calls count when they are accepted. Accesses count when the kernel runs, so synchronise first.
struct Counters {
  /// Every call that fail_call() can hit, whatever its result.
  std::size_t calls = 0;
  std::size_t launches = 0;
  /// The launches that are calls of cuBLAS.
  std::size_t cublas_products = 0;
  dim3 last_grid{0, 0, 0};
  dim3 last_block{0, 0, 0};
  std::size_t last_shared_bytes = 0;
  unsigned last_cluster_size = 0;
  /// Loads and stores of a uint4 or a uint2 in device memory; shared memory does not count.
  std::size_t accesses_16_bytes = 0;
  std::size_t accesses_8_bytes = 0;
  std::size_t allocations = 0;
  std::size_t allocated_bytes = 0;
  /// Allocations not yet given to cudaFree or cudaFreeAsync.
  std::size_t live_allocations = 0;
  std::size_t copies = 0;
  /// Calls of cudaStreamSynchronize and cudaDeviceSynchronize.
  std::size_t synchronizations = 0;
  std::size_t graph_launches = 0;
  std::size_t pool_trims = 0;
  /// The products that used the workspace of the handle, and not one of their own.
  std::size_t products_in_default_workspace = 0;
  /// Whether cudaSetDevice has named each device, which opens a context on it.
  std::array<bool, device_count> selected_devices{};
};

Settings& settings();

Counters counters();

/// Zeroes every counter but live_allocations.
void reset_counters();

/// Makes the nth runtime call from now (1 is the next) do nothing and return `error`.
/// Those that only ask for an error or for the state of a capture are not counted.
void fail_call(std::size_t nth, cudaError_t error = cudaErrorUnknown);

/// What caused the sticky error, or nothing. It is also written to the standard error stream.
std::string fault_message();

/// Drops queued work, frees all device memory, selects device 0, and clears errors, settings and
/// counters. Pools, streams and events stay valid, since the code under test may cache them.
void reset();

}  // namespace cuda_emulator
