// A CUDA stream for the length of a test.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cuda_runtime.h>

#include <ndfuse/cuda.hpp>

namespace test {

/// On device 0, and in no implicit order with the default stream. Declare it before its arrays.
class Stream {
 public:
  Stream() {
    REQUIRE(cudaStreamCreateWithFlags(&place_.stream, cudaStreamNonBlocking) == cudaSuccess);
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { static_cast<void>(cudaStreamDestroy(place_.stream)); }

  [[nodiscard]] ndfuse::Cuda place() const { return place_; }

 private:
  ndfuse::Cuda place_;
};

}  // namespace test
