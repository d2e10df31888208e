#include <cstddef>

#include <cuda_runtime.h>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

namespace {

/// Allocates at once, or from a pool in the order of `stream` if there is one.
cudaError_t allocate(Runtime& state, void** pointer, std::size_t bytes, int device,
                     Stream* stream) {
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

  const SharedAllocation allocation = state.memory.promise(bytes, device);
  if (stream == nullptr) {
    Memory::commit(*allocation);
  } else {
    allocation->from_pool = true;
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
  if (!allocation->from_pool) {
    state.streams.synchronize_device(allocation->device);
  }
  release();
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return runtime_call([&](Runtime& state) {
    return allocate(state, pointer, bytes, host_thread().device, nullptr);
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    return allocate(state, pointer, bytes, target->device, target);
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
    return allocate(state, pointer, bytes, source->device, target);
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
