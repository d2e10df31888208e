// Places, arrays and a caller's own graph, for the tests of CUDA graphs.
#pragma once

#include <vector>

#include <catch2/generators/catch_generators.hpp>
#include <cuda_runtime.h>

#include "stream.hpp"
#include "support/arrays.hpp"

namespace capture_test {

using Floats = test::Array<float>;
using Indices = test::Array<nd::index_t>;

// Each case runs on the default stream, which CUDA cannot capture, and on one that it can.
inline nd::Cuda either_place(const test::Stream& stream) {
  return GENERATE(false, true) ? stream.place() : nd::Cuda{};
}

inline Floats vector_of(const std::vector<double>& values, const nd::Cuda& place) {
  return test::array({static_cast<nd::index_t>(values.size())}, values).to(place);
}

inline Indices indices_of(const std::vector<double>& values, const nd::Cuda& place) {
  return test::array<nd::index_t>({static_cast<nd::index_t>(values.size())}, values).to(place);
}

inline Floats everywhere(float value, nd::index_t size, const nd::Cuda& place) {
  return nd::full<float>(nd::DDim{size}, value, place);
}

// A graph that is made as PyTorch makes one.
class CallersGraph {
 public:
  template <class Function>
  CallersGraph(const nd::Cuda& place, Function function) : stream_(place.stream) {
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal) == cudaSuccess);
    function();
    REQUIRE(cudaStreamEndCapture(stream_, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&executable_, graph, 0) == cudaSuccess);
    REQUIRE(cudaGraphDestroy(graph) == cudaSuccess);
  }

  CallersGraph(const CallersGraph&) = delete;
  CallersGraph& operator=(const CallersGraph&) = delete;
  ~CallersGraph() { static_cast<void>(cudaGraphExecDestroy(executable_)); }

  void launch() const { REQUIRE(cudaGraphLaunch(executable_, stream_) == cudaSuccess); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace capture_test
