#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include <cuda_runtime.h>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

namespace {

struct Copy {
  void* destination;
  const void* source;
  std::size_t bytes;
  /// The device memory at either end.
  std::vector<SharedAllocation> allocations;
  /// If not empty, it stands in for the source.
  std::vector<std::byte> staged;

  void operator()() const {
    const Access access(allocations);
    std::memcpy(destination, staged.empty() ? source : staged.data(), bytes);
  }
};

bool is_valid_range(const Memory& memory, const void* address, std::size_t bytes) {
  if (const SharedAllocation* const found = memory.find(address)) {
    return !(*found)->freed && (*found)->contains(address, bytes);
  }
  return address != nullptr && !memory.was_released(address);
}

bool overlap(const void* first, const void* second, std::size_t bytes) {
  const auto distance =
      reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(second);
  return distance < bytes || -distance < bytes;
}

cudaMemcpyKind direction(bool from_device, bool to_device) {
  if (from_device) {
    return to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  }
  return to_device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

/// All host memory is pageable. So a copy from it takes its bytes before the call returns, and a
/// copy into it has finished by then.
void submit(Streams& streams, Stream& stream, Copy copy, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToDevice) {
    const auto* const first = static_cast<const std::byte*>(copy.source);
    copy.staged.assign(first, first + copy.bytes);
  }
  streams.enqueue(stream, {std::move(copy), Timing::late, {}});
  if (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyHostToHost) {
    streams.synchronize(stream);
  }
}

/// The devices that a peer copy names.
struct Peers {
  int from;
  int to;
};

/// Only a peer copy takes memory between devices from or to a pool that has granted no access.
bool can_reach(const SharedAllocation* from, const SharedAllocation* to, const Peers* peers) {
  if (from == nullptr || to == nullptr) {
    return peers == nullptr;
  }
  if (peers != nullptr) {
    return (*from)->device == peers->from && (*to)->device == peers->to;
  }
  const auto is_open = [](const SharedAllocation& allocation) {
    return allocation->pool_is_open == nullptr || *allocation->pool_is_open;
  };
  return (*from)->device == (*to)->device || (is_open(*from) && is_open(*to));
}

cudaError_t copy_async(void* destination, const void* source, std::size_t bytes,
                       cudaMemcpyKind kind, const Peers* peers, cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (bytes == 0) {
      return cudaSuccess;
    }
    if (!is_valid_range(state.memory, destination, bytes) ||
        !is_valid_range(state.memory, source, bytes) || overlap(destination, source, bytes)) {
      return cudaErrorInvalidValue;
    }

    const SharedAllocation* const from = state.memory.find(source);
    const SharedAllocation* const to = state.memory.find(destination);
    const cudaMemcpyKind actual = direction(from != nullptr, to != nullptr);
    if (kind != actual && kind != cudaMemcpyDefault) {
      return cudaErrorInvalidMemcpyDirection;
    }
    if (!can_reach(from, to, peers)) {
      return cudaErrorInvalidValue;
    }

    if (actual != cudaMemcpyDeviceToDevice && target->capture && state.forbids_call(target)) {
      return cudaErrorStreamCaptureUnsupported;
    }

    Copy copy{destination, source, bytes, {}, {}};
    for (const SharedAllocation* const end : {from, to}) {
      if (end != nullptr) {
        copy.allocations.push_back(*end);
      }
    }
    ++state.counters.copies;
    submit(state.streams, *target, std::move(copy), actual);
    return cudaSuccess;
  });
}

}  // namespace

cudaError_t cudaMemcpyAsync(void* destination, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_async(destination, source, bytes, kind, nullptr, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* destination, int destination_device, const void* source,
                                int source_device, std::size_t bytes, cudaStream_t stream) {
  const Peers peers{source_device, destination_device};
  return copy_async(destination, source, bytes, cudaMemcpyDeviceToDevice, &peers, stream);
}
