// Times work on the default stream with CUDA events. torch_times.py follows the same method.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

#include <cuda_runtime.h>

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

class Event {
 public:
  Event() { check(cudaEventCreateWithFlags(&handle_, cudaEventDefault)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { static_cast<void>(cudaEventDestroy(handle_)); }

  void record() const { check(cudaEventRecord(handle_)); }

  [[nodiscard]] double milliseconds_since(const Event& start) const {
    float elapsed = 0;
    check(cudaEventSynchronize(handle_));
    check(cudaEventElapsedTime(&elapsed, start.handle_, handle_));
    return elapsed;
  }

 private:
  cudaEvent_t handle_ = nullptr;
};

// The median over several batches of one run's time.
inline double median_milliseconds(const std::function<void()>& work) {
  constexpr int runs = 10;
  const Event start;
  const Event stop;
  std::array<double, 9> batches{};
  for (double& batch : batches) {
    work();  // Keeps the device busy while the host queues the timed runs.
    start.record();
    for (int run = 0; run < runs; ++run) {
      work();
    }
    stop.record();
    batch = stop.milliseconds_since(start) / runs;
  }
  std::sort(batches.begin(), batches.end());
  return batches[batches.size() / 2];
}

}  // namespace bench
