// The pool of each device's memory, which is allocated and freed in the order of a stream.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <ndfuse/backend/cuda/runtime/calls.hpp>
#include <ndfuse/core/memory/array_keeper.hpp>

namespace ndfuse::detail::cuda_runtime {

// The default pool hands its memory back to the driver at every synchronisation, and belongs to the
// whole program, so ndfuse keeps one of its own.
//
// Memory that another library has used may still be read by any of its streams when it is dropped.
// It is put in quarantine, and freed in batches by a stream that first waits for the whole device.
// The host never waits. Members that call CUDA need the pool's device to be current.
class Pool {
 public:
  static Pool& of(int device) {
    struct Pools {
      std::mutex mutex;
      std::map<int, Pool> by_device;
    };
    auto& pools = process_wide<Pools>();
    const std::scoped_lock lock(pools.mutex);
    return pools.by_device.try_emplace(device, device).first->second;
  }

  explicit Pool(int device) : device_(device) {}

  [[nodiscard]] bool is_supported() const {
    return device_attribute(cudaDevAttrMemoryPoolsSupported, device_) != 0;
  }

  // Allocates in the order of `stream`, which must not be recording a graph.
  cudaError_t allocate(void** data, index_t bytes, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    if (quarantine_.size() >= most_quarantined || quarantined_bytes_ >= most_quarantined_bytes) {
      free_quarantined(stream);
    }
    const cudaError_t status = cudaMallocFromPoolAsync(data, to_size(bytes), handle(), stream);
    if (status != cudaErrorMemoryAllocation || quarantine_.empty()) {
      return status;
    }
    ignore(status);
    free_quarantined(stream);
    return cudaMallocFromPoolAsync(data, to_size(bytes), handle(), stream);
  }

  // Sets memory aside to be freed later. It makes no call into CUDA.
  void quarantine(void* data, index_t bytes, bool pooled) {
    const std::scoped_lock lock(mutex_);
    quarantine_.push_back({data, pooled});
    quarantined_bytes_ += bytes;
  }

  // Frees the quarantined memory at once. This is for a device without pools, where each free waits
  // for the device.
  void free_quarantined_now() {
    const std::scoped_lock lock(mutex_);
    free_quarantined(cudaStreamLegacy);
  }

  // Waits for the device, and gives all idle memory back to the driver.
  void trim() {
    free_quarantined_now();
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    if (is_supported()) {
      const std::scoped_lock lock(mutex_);
      check(cudaMemPoolTrimTo(handle(), 0), "cudaMemPoolTrimTo");
    }
  }

  // Other libraries copy between devices with plain calls, which a pool refuses unless it has
  // granted access. That makes the pool slower to grow, so it waits until memory is shared.
  void open_to_peers() {
    if (is_open_to_peers_) {
      return;
    }
    const OutsideCapture allowed;
    const std::scoped_lock lock(mutex_);
    for (int peer = 0; peer < device_count(); ++peer) {
      int can_access = 0;
      if (peer != device_) {
        check(cudaDeviceCanAccessPeer(&can_access, peer, device_), "cudaDeviceCanAccessPeer");
      }
      if (can_access != 0) {
        cudaMemAccessDesc access{};
        access.location.type = cudaMemLocationTypeDevice;
        access.location.id = peer;
        access.flags = cudaMemAccessFlagsProtReadWrite;
        // A device has a limited number of peers. Work on this one must not fail for that.
        ignore(cudaMemPoolSetAccess(handle(), &access, 1));
      }
    }
    is_open_to_peers_ = true;
  }

  // Waiting for the whole device would spoil any graph that is being recorded on it, so the
  // quarantine stays shut while one of these lives.
  class Pause {
   public:
    explicit Pause(Pool& pool) : pool_(pool) { add(1); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { add(-1); }

   private:
    void add(int count) {
      const std::scoped_lock lock(pool_.mutex_);
      pool_.pauses_ += count;
    }

    Pool& pool_;
  };

 private:
  struct Dropped {
    void* data;
    bool pooled;
  };

  static constexpr std::size_t most_quarantined = 64;
  static constexpr index_t most_quarantined_bytes = index_t{32} << 20;

  cudaMemPool_t handle() {
    if (handle_ == nullptr) {
      cudaMemPoolProps properties{};
      properties.allocType = cudaMemAllocationTypePinned;
      properties.location.type = cudaMemLocationTypeDevice;
      properties.location.id = device_;
      cudaMemPool_t created = nullptr;
      check(cudaMemPoolCreate(&created, &properties), "cudaMemPoolCreate");
      handle_ = created;
      std::uint64_t keep = UINT64_MAX;
      check(cudaMemPoolSetAttribute(handle_, cudaMemPoolAttrReleaseThreshold, &keep),
            "cudaMemPoolSetAttribute");
    }
    return handle_;
  }

  NDFUSE_NOINLINE void free_quarantined(cudaStream_t stream) {
    if (quarantine_.empty() || pauses_ > 0) {
      return;
    }
    auto& driver = process_wide<Driver>();
    const Event all_work;
    check(driver.record_context(driver.primary_context(device_), all_work.handle),
          "cuCtxRecordEvent");
    check(cudaStreamWaitEvent(stream, all_work.handle, 0), "cudaStreamWaitEvent");
    for (const Dropped& dropped : quarantine_) {
      ignore(dropped.pooled ? cudaFreeAsync(dropped.data, stream) : cudaFree(dropped.data));
    }
    quarantine_.clear();
    quarantined_bytes_ = 0;
  }

  int device_;
  std::mutex mutex_;
  cudaMemPool_t handle_ = nullptr;
  std::atomic<bool> is_open_to_peers_ = false;
  std::vector<Dropped> quarantine_;
  index_t quarantined_bytes_ = 0;
  int pauses_ = 0;
};

// Frees one allocation, and holds what is known of it until then.
struct DeviceDeleter {
  Cuda place;
  index_t bytes;
  bool pooled;
  // Whether streams other than the place's may use it unseen. Threads reach it through `shared`.
  bool is_shared = false;

  // Null for memory that ndfuse did not allocate.
  static DeviceDeleter* of(const Owner& owner) { return owner.deleter<DeviceDeleter>(); }

  std::atomic_ref<bool> shared() { return std::atomic_ref(is_shared); }

  // False for memory that ndfuse did not allocate.
  static bool mark_shared(const Owner& owner) {
    DeviceDeleter* const facts = of(owner);
    if (facts != nullptr) {
      facts->shared() = true;
    }
    return facts != nullptr;
  }

  void operator()(void* data) const noexcept {
    // If this fails, the memory is lost.
    ignoring_errors([&] {
      if (array_keeper != nullptr) {
        // A kernel of the graph may have the address from an accessor that was made earlier.
        keep_in_graph(data);
      } else if (is_shared || is_capturing(own_stream(place))) {
        Pool::of(place.device).quarantine(data, bytes, pooled);
      } else {
        free(data);
      }
    });
  }

 private:
  NDFUSE_COLD void keep_in_graph(void* data) const {
    // If keeping it fails, the new owner's deleter runs at once, and must not come back here.
    ArrayKeeper* const keeper = array_keeper;
    const KeeperScope none(nullptr);
    keeper->keep(Owner(data, *this));
  }

  // The default stream is the current device's, so the device must be set for it.
  void free(void* data) const {
    if (must_skip_calls()) {
      return;
    }
    std::optional<DeviceScope> scope;
    ignoring_errors([&] { scope.emplace(place.device); });  // Freeing may still succeed.
    const OutsideCapture allowed;
    ignore(pooled ? cudaFreeAsync(data, own_stream(place)) : cudaFree(data));
  }
};

// Allocates in the order of `stream`, and frees in that of the place, whose device is current.
inline Buffer allocate_from_pool(index_t bytes, const Cuda& place, cudaStream_t stream) {
  Pool& pool = Pool::of(place.device);
  const bool pooled = pool.is_supported();
  if (!pooled) {
    pool.free_quarantined_now();
  }
  void* data = nullptr;
  const cudaError_t status =
      pooled ? pool.allocate(&data, bytes, stream) : cudaMalloc(&data, to_size(bytes));
  if (status != cudaSuccess) {
    fail_call(status,
              concatenate_text("allocating ", bytes, " bytes on device ", place.device).c_str());
  }
  return {static_cast<std::byte*>(data), Owner(data, DeviceDeleter{place, bytes, pooled})};
}

}  // namespace ndfuse::detail::cuda_runtime
