#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <cuda_emulator.hpp>

#include "fault.hpp"
#include "handles.hpp"
#include "memory.hpp"
#include "streams.hpp"

namespace cuda_emulator::detail {

struct Event {
  int device;
  std::vector<Marker> recorded;
};

struct Pool {
  int device;
  /// Whether the other device may reach its memory.
  bool is_open_to_peer = false;
};

/// A stream that is being captured.
struct Capture {
  Stream* stream;
  cudaGraph_t graph;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
};

/// The state of the process that reset() puts back.
struct Resettable {
  Settings settings;
  Counters counters;
  std::optional<Fault> fault;
  std::size_t calls_until_failure = 0;
  cudaError_t planned_failure = cudaSuccess;
  std::size_t live_bytes = 0;
  std::uint64_t launch_number = 0;
};

struct Runtime : Resettable {
  /// The stream behind a handle, or null. The null handle is the current device's legacy stream.
  Stream* find_stream(cudaStream_t handle);

  /// Whether a capture forbids this thread a call that runs at once and involves `stream`, which
  /// may be null. If so, the capture is spoilt.
  bool forbids_call(const Stream* stream);

  /// The same for a call that involves all of a device's streams.
  bool forbids_call_on_device(int device);

  std::mutex mutex;
  Memory memory;
  Streams streams;
  std::array<std::shared_ptr<Stream>, device_count> legacy_streams;
  Handles<cudaStream_t, std::shared_ptr<Stream>> created_streams;
  Handles<cudaEvent_t, Event> events;
  Handles<cudaMemPool_t, Pool> pools;
  std::vector<Capture> captures;
  Handles<cudaGraph_t, std::shared_ptr<Graph>> graphs;
  Handles<cudaGraphExec_t, std::shared_ptr<Graph>> executables;
  Handles<cudaUserObject_t, std::shared_ptr<void>> user_objects;
};

struct HostThread {
  int device = 0;
  cudaError_t last_error = cudaSuccess;
  /// The devices that were current before each context was pushed.
  std::vector<int> earlier_devices;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  /// What cudaStreamPerThread names on each device.
  std::array<std::shared_ptr<Stream>, device_count> streams;
};

Runtime& runtime();
HostThread& host_thread();

inline bool is_device(int device) { return device >= 0 && device < device_count; }

/// Does what all runtime calls share around `body`: locking, simulated failures, sticky errors
/// and the thread's last error.
cudaError_t runtime_call(const std::function<cudaError_t(Runtime&)>& body);

}  // namespace cuda_emulator::detail
