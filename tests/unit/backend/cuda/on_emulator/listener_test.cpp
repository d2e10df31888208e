#include <cstdint>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cuda_emulator.hpp>

TEST_CASE("each part of a test case has a thread order of its own") {
  static std::set<std::uint64_t> seen{cuda_emulator::Settings{}.order_seed};
  static_cast<void>(GENERATE(1, 2, 3));
  CHECK(seen.insert(cuda_emulator::settings().order_seed).second);
}

// Hidden, since it must fail. CMakeLists.txt runs it and expects that.
TEST_CASE("a deliberate leak", "[.][leaks]") {
  void* pointer = nullptr;
  CHECK(cudaMalloc(&pointer, 4) == cudaSuccess);
}
