#include <cstddef>
#include <string>

#include <cuda_emulator.hpp>

#include "runtime.hpp"

namespace cuda_emulator {

using detail::runtime;

Settings& settings() { return runtime().settings; }

Counters counters() { return runtime().counters; }

void reset_counters() {
  runtime().counters = {.live_allocations = runtime().counters.live_allocations};
}

void fail_call(std::size_t nth, cudaError_t error) {
  runtime().calls_until_failure = nth;
  runtime().planned_failure = error;
}

std::string fault_message() {
  const auto& fault = runtime().fault;
  return fault ? fault->message : "";
}

void reset() {
  runtime().streams.discard_work();
  runtime().memory.release_all();
  static_cast<detail::Resettable&>(runtime()) = {};
  detail::host_thread() = {};
}

}  // namespace cuda_emulator
