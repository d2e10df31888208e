// Stream capture and graphs. A graph is the list of work that one stream was given.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <cuda_runtime.h>

#include "runtime.hpp"

using namespace cuda_emulator::detail;

namespace {

/// Spoils each capture that is in conflict with a call, and says whether any was.
bool spoil(const Runtime& state, const auto& conflicts) {
  bool any = false;
  for (const Capture& capture : state.captures) {
    if (conflicts(capture)) {
      capture.stream->capture->is_spoilt = true;
      any = true;
    }
  }
  return any;
}

auto capture_of(Runtime& state, const Stream* stream) {
  return std::ranges::find(state.captures, stream, &Capture::stream);
}

}  // namespace

bool Runtime::forbids_call(const Stream* stream) {
  const cudaStreamCaptureMode mode = host_thread().capture_mode;
  return spoil(*this, [&](const Capture& capture) {
    const bool is_implied = stream != nullptr && stream->kind == Stream::Kind::legacy &&
                            stream->device == capture.stream->device &&
                            capture.stream->kind == Stream::Kind::blocking;
    if (capture.stream == stream || is_implied) {
      return true;
    }
    if (capture.thread == std::this_thread::get_id()) {
      return mode != cudaStreamCaptureModeRelaxed && capture.mode != cudaStreamCaptureModeRelaxed;
    }
    return mode == cudaStreamCaptureModeGlobal && capture.mode == cudaStreamCaptureModeGlobal;
  });
}

bool Runtime::forbids_call_on_device(int device) {
  return spoil(*this, [&](const Capture& capture) { return capture.stream->device == device; });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, host_thread().capture_mode);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call([&](Runtime& state) {
    Stream* const target = state.find_stream(stream);
    if (target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (target->kind == Stream::Kind::legacy || target->capture) {
      return cudaErrorStreamCaptureUnsupported;
    }
    target->capture = std::make_shared<Graph>();
    state.captures.push_back(
        {target, state.graphs.add(target->capture), mode, std::this_thread::get_id()});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call([&](Runtime& state) {
    const auto capture = capture_of(state, state.find_stream(stream));
    if (capture == state.captures.end()) {
      return cudaErrorInvalidValue;
    }
    const bool is_spoilt = std::exchange(capture->stream->capture, nullptr)->is_spoilt;
    *graph = capture->graph;
    state.captures.erase(capture);
    if (is_spoilt) {
      state.graphs.remove(std::exchange(*graph, nullptr));
      return cudaErrorStreamCaptureInvalidated;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph) {
  Runtime& state = runtime();
  const std::scoped_lock lock(state.mutex);
  const Stream* const target = state.find_stream(stream);
  if (target == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  *status = cudaStreamCaptureStatusNone;
  if (target->capture) {
    *status = target->capture->is_spoilt ? cudaStreamCaptureStatusInvalidated
                                         : cudaStreamCaptureStatusActive;
    *graph = capture_of(state, target)->graph;
    *id = reinterpret_cast<std::uintptr_t>(*graph);
  }
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  unsigned long long id = 0;
  cudaGraph_t graph = nullptr;
  return cudaStreamGetCaptureInfo(stream, status, &id, &graph);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return runtime_call([&](Runtime& state) {
    const auto* const found = state.graphs.find(graph);
    if (found == nullptr) {
      return cudaErrorInvalidValue;
    }
    *executable = state.executables.add(*found);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call([&](Runtime& state) {
    const auto* const found = state.executables.find(executable);
    Stream* const target = state.find_stream(stream);
    if (found == nullptr || target == nullptr) {
      return cudaErrorInvalidResourceHandle;
    }
    if (target->capture && state.forbids_call(target)) {
      return cudaErrorStreamCaptureUnsupported;
    }
    ++state.counters.graph_launches;
    const auto run = [graph = *found] {
      for (const Work& work : graph->work) {
        work.action();
      }
    };
    state.streams.enqueue(*target, {run, Timing::late, {}});
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&](Runtime& state) {
    return state.graphs.remove(graph) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call([&](Runtime& state) {
    return state.executables.remove(executable) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

// `destroy` runs with the runtime locked, so one that calls CUDA, which is not allowed, hangs.
cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* pointer, cudaHostFn_t destroy,
                                 unsigned count, unsigned flags) {
  return runtime_call([&](Runtime& state) {
    if (count != 1 || flags != cudaUserObjectNoDestructorSync) {
      return cudaErrorInvalidValue;
    }
    *object = state.user_objects.add(std::shared_ptr<void>(pointer, destroy));
    return cudaSuccess;
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  return runtime_call([&](Runtime& state) {
    const auto* const owner = state.graphs.find(graph);
    const auto* const held = state.user_objects.find(object);
    if (owner == nullptr || held == nullptr || count != 1 || flags != cudaGraphUserObjectMove) {
      return cudaErrorInvalidValue;
    }
    (*owner)->user_objects.push_back(*held);
    state.user_objects.remove(object);
    return cudaSuccess;
  });
}
