// Launch limits, devices, errors and simulated failures.
#include <array>
#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include <catch2/generators/catch_generators.hpp>

#include "fixture.hpp"
#include "kernels.hpp"

namespace {

template <class... Parameters>
__global__ void ignore(Parameters... /*parameters*/) {}

/// The launch is only queued, so even the largest grid costs nothing.
cudaError_t try_launch(const Geometry& geometry) { return launch(geometry, ignore<>); }

}  // namespace

TEST_CASE_METHOD(Emulator, "grids have CUDA's limits") {
  CHECK(try_launch({.grid = {0x7FFF'FFFF, 65'535, 65'535}}) == cudaSuccess);
  const dim3 grid = GENERATE(dim3{0x8000'0000}, dim3{1, 65'536}, dim3{1, 1, 65'536}, dim3{0},
                             dim3{1, 0}, dim3{1, 1, 0});
  CHECK(try_launch({.grid = grid}) == cudaErrorInvalidConfiguration);
}

TEST_CASE_METHOD(Emulator, "the grid limit can be lowered") {
  cuda_emulator::settings().max_grid.x = 7;
  CHECK(try_launch({.grid = 7}) == cudaSuccess);
  CHECK(try_launch({.grid = 8}) == cudaErrorInvalidConfiguration);
}

TEST_CASE_METHOD(Emulator, "blocks have CUDA's limits") {
  CHECK(try_launch({.block = {1, 1024}}) == cudaSuccess);
  CHECK(try_launch({.block = {4, 4, 64}}) == cudaSuccess);
  const dim3 block = GENERATE(dim3{1025}, dim3{32, 33}, dim3{1, 1, 65}, dim3{0});
  CHECK(try_launch({.block = block}) == cudaErrorInvalidConfiguration);
}

TEST_CASE_METHOD(Emulator, "shared memory is limited to 48 KiB") {
  CHECK(try_launch({.shared_bytes = 49'152}) == cudaSuccess);
  CHECK(try_launch({.shared_bytes = 49'153}) == cudaErrorInvalidValue);
}

TEST_CASE_METHOD(Emulator, "parameters are limited to 32,764 bytes, padding included") {
  using Large = std::array<int, 8'190>;
  CHECK(launch({}, ignore<Large, int>, Large{}, 0) == cudaSuccess);
  CHECK(launch({}, ignore<char, Large, char>, 'a', Large{}, 'b') == cudaErrorInvalidValue);
}

TEST_CASE_METHOD(Emulator, "a refused launch is neither counted nor sticky") {
  CHECK(try_launch({{2, 3}, 64, 128}) == cudaSuccess);
  CHECK(try_launch({.grid = 0}) == cudaErrorInvalidConfiguration);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);
  CHECK(cudaGetLastError() == cudaSuccess);

  const cuda_emulator::Counters counters = cuda_emulator::counters();
  CHECK(counters.launches == 1);
  CHECK(counters.last_grid.y == 3);
  CHECK(counters.last_block.x == 64);
  CHECK(counters.last_shared_bytes == 128);
}

TEST_CASE_METHOD(Emulator, "there are two devices") {
  int value = 0;
  CHECK(cudaGetDeviceCount(&value) == cudaSuccess);
  CHECK(value == 2);
  CHECK(cudaSetDevice(1) == cudaSuccess);
  CHECK(cudaSetDevice(2) == cudaErrorInvalidDevice);
  CHECK(cudaGetDevice(&value) == cudaSuccess);
  CHECK(value == 1);

  cuda_emulator::settings().multiprocessors = 132;
  CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 1) == cudaSuccess);
  CHECK(value == 132);
  CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrMemoryPoolsSupported, 0) == cudaSuccess);
  CHECK(value == 1);
  CHECK(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, -1) ==
        cudaErrorInvalidDevice);
}

TEST_CASE_METHOD(Emulator, "host threads work at once, each with its own current device") {
  std::array<unsigned, 2> results{};
  const auto work = [&](int device, unsigned* result) {
    cudaSetDevice(device);
    unsigned* value = nullptr;
    cudaMalloc(&value, sizeof(unsigned));
    for (unsigned round = 1; round <= 100; ++round) {
      launch({1, 64}, store<unsigned>, value, round);
      cudaMemcpyAsync(result, value, sizeof(unsigned), cudaMemcpyDeviceToHost);
    }
  };
  std::thread other(work, 1, &results.back());
  work(0, &results.front());
  other.join();
  CHECK(results == std::array{100U, 100U});
  int device = -1;
  cudaGetDevice(&device);
  CHECK(device == 0);
}

TEST_CASE_METHOD(Emulator, "the driver or the devices can be missing") {
  int count = 0;
  cuda_emulator::settings().machine = cuda_emulator::Machine::no_driver;
  CHECK(cudaGetDeviceCount(&count) == cudaErrorInsufficientDriver);
  cuda_emulator::settings().machine = cuda_emulator::Machine::no_device;
  CHECK(try_launch({}) == cudaErrorNoDevice);
}

TEST_CASE_METHOD(Emulator, "a chosen call fails and has no effect") {
  cuda_emulator::fail_call(2, cudaErrorLaunchOutOfResources);
  CHECK(try_launch({}) == cudaSuccess);
  CHECK(try_launch({}) == cudaErrorLaunchOutOfResources);
  CHECK(try_launch({}) == cudaSuccess);
  CHECK(cuda_emulator::counters().calls == 3);
  CHECK(cuda_emulator::counters().launches == 2);
}

TEST_CASE("errors have names and descriptions") {
  CHECK(std::string(cudaGetErrorName(cudaError_t{716})) == "cudaErrorMisalignedAddress");
  CHECK(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)) == "out of memory");
  CHECK(std::string(cudaGetErrorName(cudaError_t{12'345})) == "unrecognized error code");
}
