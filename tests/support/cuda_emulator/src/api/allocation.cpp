#include <array>
#include <cstddef>
#include <deque>
#include <vector>

#include <cuda_runtime.h>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

namespace {

/// Allocates at once, or from a pool in the order of `stream` if there is one.
cudaError_t allocate(Runtime& state, void** pointer, std::size_t bytes, const Pool& pool,
                     Stream* stream) {
  if (state.forbids_call(stream)) {
    return cudaErrorStreamCaptureUnsupported;
  }
  if (pointer == nullptr) {
    return cudaErrorInvalidValue;
  }
  *pointer = nullptr;
  if (stream != nullptr && !state.settings.memory_pools_supported) {
    return cudaErrorNotSupported;
  }
  if (bytes == 0) {
    return cudaSuccess;
  }
  const std::size_t capacity = state.settings.memory_bytes;
  if (bytes > capacity || state.live_bytes > capacity - bytes) {
    return cudaErrorMemoryAllocation;
  }

  const SharedAllocation allocation = state.memory.promise(bytes, pool.device);
  if (stream == nullptr) {
    Memory::commit(*allocation);
  } else {
    allocation->pool_is_open = &pool.is_open_to_peer;
    state.streams.enqueue(*stream, {[=] { Memory::commit(*allocation); }, Timing::late, {}});
  }
  *pointer = allocation->data;
  state.live_bytes += bytes;
  state.counters.allocated_bytes += bytes;
  ++state.counters.allocations;
  ++state.counters.live_allocations;
  return cudaSuccess;
}

/// Frees at once, or in the order of `stream` if there is one.
cudaError_t deallocate(Runtime& state, void* pointer, Stream* stream) {
  if (pointer == nullptr) {
    return cudaSuccess;
  }
  if (state.forbids_call(stream)) {
    return cudaErrorStreamCaptureUnsupported;
  }
  const SharedAllocation* const found = state.memory.find(pointer);
  if (found == nullptr || (*found)->data != pointer || (*found)->freed) {
    return cudaErrorInvalidValue;
  }
  const SharedAllocation allocation = *found;
  allocation->freed = true;
  state.live_bytes -= allocation->bytes;
  --state.counters.live_allocations;

  const auto release = [&state, allocation] { state.memory.release(allocation); };
  if (stream != nullptr) {
    state.streams.enqueue(*stream, {release, Timing::early, {}});
    return cudaSuccess;
  }
  // cudaFree waits for the device, unless the memory came from a pool.
  if (allocation->pool_is_open == nullptr) {
    state.streams.synchronize_device(allocation->device);
  }
  release();
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return runtime_call([&](Runtime& state) {
    return allocate(state, pointer, bytes, Pool{host_thread().device}, nullptr);
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    static constexpr std::array<Pool, cuda_emulator::device_count> defaults{{{0}, {1}}};
    return allocate(state, pointer, bytes, defaults.at(static_cast<std::size_t>(target->device)),
                    target);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    const Pool* const source = state.pools.find(pool);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (source == nullptr) {
      return cudaErrorInvalidValue;
    }
    return allocate(state, pointer, bytes, *source, target);
  });
}

cudaError_t cudaFree(void* pointer) {
  return runtime_call([&](Runtime& state) { return deallocate(state, pointer, nullptr); });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (!state.settings.memory_pools_supported) {
      return cudaErrorNotSupported;
    }
    return deallocate(state, pointer, target);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return runtime_call([&](Runtime& state) {
    if (!state.settings.memory_pools_supported) {
      return cudaErrorNotSupported;
    }
    if (pool == nullptr || properties == nullptr ||
        properties->allocType != cudaMemAllocationTypePinned ||
        properties->location.type != cudaMemLocationTypeDevice ||
        !is_device(properties->location.id)) {
      return cudaErrorInvalidValue;
    }
    *pool = state.pools.add({properties->location.id});
    return cudaSuccess;
  });
}

// Pools here never keep memory, so the threshold is checked and has no other effect.
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return runtime_call([&](Runtime& state) {
    const bool valid = state.pools.find(pool) != nullptr &&
                       attribute == cudaMemPoolAttrReleaseThreshold && value != nullptr;
    return valid ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* list,
                                 std::size_t count) {
  return runtime_call([&](Runtime& state) {
    Pool* const found = state.pools.find(pool);
    if (found == nullptr || count != 1 || list->location.type != cudaMemLocationTypeDevice ||
        !is_device(list->location.id) || list->location.id == found->device) {
      return cudaErrorInvalidValue;
    }
    found->is_open_to_peer = list->flags == cudaMemAccessFlagsProtReadWrite;
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t /*kept_bytes*/) {
  return runtime_call([&](Runtime& state) {
    ++state.counters.pool_trims;
    return state.pools.find(pool) != nullptr ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return runtime_call([&](Runtime& state) {
    if (state.forbids_call(nullptr)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    static auto* const blocks = new std::deque<std::vector<unsigned char>>;
    *pointer = blocks->emplace_back(bytes, cuda_emulator::poison_byte).data();
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call([&](Runtime& state) {
    if (attributes == nullptr) {
      return cudaErrorInvalidValue;
    }
    void* const address = const_cast<void*>(pointer);
    const SharedAllocation* const found = state.memory.find(pointer);
    if (found != nullptr && (*found)->contains(pointer, 1)) {
      *attributes = {cudaMemoryTypeDevice, (*found)->device, address, nullptr};
    } else {
      constexpr int no_device = -2;
      *attributes = {cudaMemoryTypeUnregistered, no_device, nullptr, address};
    }
    return cudaSuccess;
  });
}
