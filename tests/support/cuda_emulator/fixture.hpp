// What the emulator's own tests share.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <cuda_emulator.hpp>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/// Starts each test afresh, and frees what the one before it allocated.
struct Emulator {
  Emulator() { cuda_emulator::reset(); }
};

/// What an unsigned reads as before anything is written to it.
inline constexpr unsigned poison = 0x0101'0101U * cuda_emulator::poison_byte;

template <class T>
std::vector<T> ascending(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

template <class T = unsigned>
T* allocate(std::size_t count = 1) {
  T* pointer = nullptr;
  REQUIRE(cudaMalloc(&pointer, count * sizeof(T)) == cudaSuccess);
  return pointer;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* const pointer = allocate<T>(values.size());
  const std::size_t bytes = values.size() * sizeof(T);
  REQUIRE(cudaMemcpyAsync(pointer, values.data(), bytes, cudaMemcpyHostToDevice) == cudaSuccess);
  return pointer;
}

template <class T>
std::vector<T> download(const T* pointer, std::size_t count, cudaStream_t stream = nullptr) {
  std::vector<T> values(count);
  REQUIRE(cudaMemcpyAsync(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost,
                          stream) == cudaSuccess);
  return values;
}

template <class T>
T read(const T* pointer, cudaStream_t stream = nullptr) {
  return download(pointer, 1, stream).at(0);
}

inline cudaStream_t make_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, flags) == cudaSuccess);
  return stream;
}

/// Whether `action` kills a copy of this process.
template <class Action>
bool is_fatal(Action action) {
  const pid_t child = fork();
  if (child == 0) {
    // The death is expected, so it leaves no report, no core file and no failed assertion.
    const rlimit nothing{};
    setrlimit(RLIMIT_CORE, &nothing);
    close(STDERR_FILENO);
    std::signal(SIGSEGV, SIG_DFL);
    std::signal(SIGBUS, SIG_DFL);
    std::signal(SIGABRT, SIG_DFL);
    action();
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status != 0;
}
