#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include <cuda_runtime.h>

#include "runtime.hpp"
#include "scheduler.hpp"

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace cuda_emulator::detail {
namespace {

Scheduler& scheduler_in_kernel() {
  Scheduler& scheduler = Scheduler::instance();
  if (!scheduler.in_kernel()) {
    throw std::logic_error("cuda_emulator: host code called a barrier, a vote or a shuffle");
  }
  return scheduler;
}

std::uint64_t meet_warp(Scheduler& scheduler, const WarpOperation& operation) {
  if (((operation.mask >> scheduler.lane()) & 1U) == 0) {
    scheduler.fail(cudaErrorLaunchFailure, "its own lane is missing from the mask");
  }
  return scheduler.meet_warp(operation);
}

unsigned source_lane(Shuffle kind, unsigned lane, unsigned operand, unsigned width) {
  const unsigned group = lane - (lane % width);
  if (kind == Shuffle::indexed) {
    return group + (operand % width);
  }
  // A butterfly may reach into an earlier group of lanes, but not into a later one.
  const unsigned partner = lane ^ (operand % warp_lanes);
  return partner < group + width ? partner : lane;
}

}  // namespace

void meet_cluster(CallSite site) { scheduler_in_kernel().meet_cluster(site); }

bool any_in_block(bool predicate, CallSite site) {
  return scheduler_in_kernel().meet_block(predicate, site);
}

bool any_in_warp(unsigned mask, bool predicate, CallSite site) {
  return meet_warp(scheduler_in_kernel(), {site, mask, predicate ? 1U : 0U, {}}) != 0;
}

unsigned ballot_in_warp(unsigned mask, bool predicate, CallSite site) {
  Scheduler& scheduler = scheduler_in_kernel();
  const unsigned vote = predicate ? 1U << scheduler.lane() : 0U;
  return static_cast<unsigned>(meet_warp(scheduler, {site, mask, vote, {}}));
}

std::uint64_t shuffle_bits(Shuffle kind, unsigned mask, std::uint64_t bits, int operand, int width,
                           CallSite site) {
  Scheduler& scheduler = scheduler_in_kernel();
  const auto lanes = static_cast<unsigned>(width);
  if (!std::has_single_bit(lanes) || lanes > warp_lanes) {
    scheduler.fail(cudaErrorLaunchFailure, "a shuffle's width is not a power of two up to 32");
  }
  const unsigned source =
      source_lane(kind, scheduler.lane(), static_cast<unsigned>(operand), lanes);
  return meet_warp(scheduler, {site, mask, bits, source});
}

void check_vector_access(const void* address, std::size_t bytes) {
  Scheduler& scheduler = Scheduler::instance();
  if (!scheduler.in_kernel()) {
    return;
  }
  if ((reinterpret_cast<std::uintptr_t>(address) & (bytes - 1)) != 0) {
    scheduler.fail(cudaErrorMisalignedAddress,
                   bytes == 16 ? "misaligned 16-byte access" : "misaligned 8-byte access");
  }
  Runtime& state = runtime();
  if (state.memory.find(address) != nullptr) {
    ++(bytes == 16 ? state.counters.accesses_16_bytes : state.counters.accesses_8_bytes);
  }
}

}  // namespace cuda_emulator::detail
