// Recording launches as a CUDA graph, and launching that.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <ndfuse/backend/cuda/cublas.hpp>
#include <ndfuse/backend/cuda/runtime/stream_order.hpp>
#include <ndfuse/expr/watch_list.hpp>

namespace ndfuse {
namespace detail::cuda_runtime {

// The capture of a stream, which is ended however the scope is left.
class StreamCapture {
 public:
  explicit StreamCapture(cudaStream_t stream) : stream_(stream) {
    // Calls of this thread that would run at once, such as cudaMalloc, are errors. Other threads
    // carry on.
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
          "cudaStreamBeginCapture");
  }

  StreamCapture(const StreamCapture&) = delete;
  StreamCapture& operator=(const StreamCapture&) = delete;

  ~StreamCapture() {
    if (stream_ != nullptr) {
      ignore(cudaStreamEndCapture(stream_, &graph_.handle));
    }
  }

  // The graph lasts as long as this object.
  cudaGraph_t finish() {
    check(cudaStreamEndCapture(std::exchange(stream_, nullptr), &graph_.handle),
          "cudaStreamEndCapture");
    return graph_.handle;
  }

 private:
  cudaStream_t stream_;
  Unique<cudaGraph_t, cudaGraphDestroy> graph_;
};

// A recording and the graph that was made of it.
class CapturedGraph {
 public:
  template <class Function>
  CapturedGraph(const Cuda& place, Function& function) {
    const DeviceScope scope(place.device);
    if (recording_of(place) != nullptr) {
      fail_to_capture("a graph is being recorded already, and captures do not nest");
    }
    // Making a handle uses the device in ways that a capture may refuse.
    static_cast<void>(CublasHandle(place.device));
    wait_on_host(place);

    // The legacy stream cannot be captured, so another one stands in for it.
    std::optional<SideStream> stand_in;
    cudaStream_t stream = own_stream(place);
    if (stream == cudaStreamLegacy) {
      stream = stand_in.emplace().handle;
    }
    recording_ = std::make_unique<Recording>(Recording::Kind::own, place, stream);
    const Pool::Pause pause(Pool::of(place.device));
    StreamCapture capture(stream);
    {
      const KeeperScope recording_scope(recording_.get());
      function();
    }
    check(cudaGraphInstantiate(&executable_.handle, capture.finish(), 0), "cudaGraphInstantiate");
    recording_->finish();
  }

  [[nodiscard]] const std::vector<Cuda>& places() const { return recording_->places(); }
  [[nodiscard]] const std::vector<Region>& writes() const { return recording_->writes(); }
  [[nodiscard]] cudaGraphExec_t executable() const { return executable_.handle; }

 private:
  std::unique_ptr<Recording> recording_;
  Unique<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace detail::cuda_runtime

/// Launches that `capture` recorded. It keeps alive the arrays that they use, and the streams of
/// those arrays must outlive it. It may be destroyed while it runs.
class CudaGraph {
 public:
  /// Holds no graph, as one that was moved from.
  CudaGraph() = default;

  /// Queues the launches on the stream of the place, in order with the streams of all the arrays
  /// that they use. The host does not wait. Two threads may not launch one graph at once.
  void launch() const {
    namespace runtime = detail::cuda_runtime;
    if (captured_ == nullptr) {
      detail::fail<ValueError>("launch: this CudaGraph holds no graph; nd::capture makes one");
    }
    const Cuda& place = captured_->places().front();
    if (runtime::recording_of(place) != nullptr) {
      runtime::fail_to_capture("a graph cannot be launched while another is being recorded");
    }
    runtime::run_in_order(place, captured_->places(), [&] {
      runtime::check(cudaGraphLaunch(captured_->executable(), runtime::own_stream(place)),
                     "cudaGraphLaunch");
    });
    for (const detail::Region& written : captured_->writes()) {
      detail::announce_write(written);
    }
  }

 private:
  template <std::invocable Function>
  friend CudaGraph capture(const Cuda& place, Function&& function);

  std::unique_ptr<const detail::cuda_runtime::CapturedGraph> captured_;
};

/// Calls `function` once, and records its work on the device as a CUDA graph instead of running it.
///
///     auto graph = nd::capture(place, [&] { y.assign(model(x)); });
///     graph.launch();
///
/// Shapes, scalars and the arrays' addresses are fixed. Each launch reads the elements as they are
/// then, and draws new random numbers. An index that is out of range is an IndexError at the next
/// synchronisation, and from there on its launch writes nothing through indices. Throws CudaError
/// if the function waits for the device, copies to or from the host or uses another device; the
/// stream can then be used as before.
template <std::invocable Function>
[[nodiscard]] CudaGraph capture(const Cuda& place, Function&& function) {
  CudaGraph graph;
  graph.captured_ = std::make_unique<detail::cuda_runtime::CapturedGraph>(place, function);
  return graph;
}

}  // namespace ndfuse
