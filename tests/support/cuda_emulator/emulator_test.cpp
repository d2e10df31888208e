// Threads, barriers and shuffles: correct kernels give correct results, and broken ones are caught.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "fixture.hpp"
#include "kernels.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::uint64_t seeds = 16;

/// The number of seeds for which `is_right` holds.
template <class Check>
std::uint64_t seeds_passing(Check is_right) {
  std::uint64_t passed = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    cuda_emulator::reset();
    cuda_emulator::settings().order_seed = seed;
    passed += is_right() ? 1U : 0U;
  }
  return passed;
}

template <class T, bool WithBarrier>
bool sums_are_right(unsigned columns, T unit) {
  constexpr unsigned rows = 8;
  std::vector<T> values(std::size_t{rows} * columns);
  std::vector<T> expected(rows);
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = static_cast<T>(index % 7) * unit;
    expected[index / columns] += values[index];
  }
  T* const sums = allocate<T>(rows);
  launch({rows, columns, 32 * sizeof(T)}, sum_rows<T, WithBarrier>, sums, upload(values));
  return download(sums, rows) == expected;
}

template <bool WithBarrier>
bool reversal_is_right(unsigned lanes = 32) {
  std::vector<unsigned> values = ascending<unsigned>(lanes);
  unsigned* const reversed = upload(values);
  launch({1, lanes, lanes * sizeof(unsigned)}, reverse_warp<WithBarrier>, reversed);
  std::reverse(values.begin(), values.end());
  return download(reversed, lanes) == values;
}

__global__ void log_order(unsigned* log) { log[++log[0]] = blockIdx.x + threadIdx.x; }

__global__ void exit_before_barrier() {
  if (threadIdx.x != 40) {
    __syncthreads();
  }
}

__global__ void two_barriers() {
  if (threadIdx.x < 32) {
    __syncthreads();
    return;
  }
  __syncthreads();
}

__global__ void exit_before_shuffle() {
  if (threadIdx.x != 40) {
    warp_sum(1);
  }
}

__global__ void shuffle_against_barrier() {
  if (threadIdx.x != 40) {
    warp_sum(1);
  }
  __syncthreads();
}

__global__ void two_shuffles() {
  if (threadIdx.x % 2 == 0) {
    __shfl_sync(all_lanes, 1, 0);
  } else {
    __shfl_xor_sync(all_lanes, 1, 1);
  }
}

__global__ void masks_disagree() { __syncwarp(threadIdx.x == 40 ? 0xFFFF : all_lanes); }

__global__ void mask_without_caller() { __any_sync(1, 1); }

__global__ void odd_width() { __shfl_sync(all_lanes, 1, 0, 12); }

__global__ void read_absent_lane(unsigned* result) { *result = __shfl_sync(1, 7U, 1); }

}  // namespace

TEST_CASE_METHOD(Emulator, "every thread of a three-dimensional grid runs once") {
  constexpr std::size_t threads = std::size_t{3} * 5 * 2 * 7 * 3 * 4;
  unsigned* const values = upload(std::vector<unsigned>(threads));
  REQUIRE(launch({{3, 5, 2}, {7, 3, 4}}, add_position<unsigned>, values) == cudaSuccess);
  CHECK(download(values, threads) == ascending<unsigned>(threads));
}

TEMPLATE_TEST_CASE("a block reduction is right in every order", "", int, unsigned, std::int64_t,
                   std::uint64_t, float, double) {
  const unsigned columns = GENERATE(32U, 96U, 1024U);
  // A unit that is wide enough to show a shuffle that dropped the upper half of a value.
  const auto unit = static_cast<TestType>(sizeof(TestType) == 8 ? 0x1'0000'0001 : 1);
  CHECK(seeds_passing([&] { return sums_are_right<TestType, true>(columns, unit); }) == seeds);
}

TEST_CASE("a removed __syncthreads gives wrong results") {
  CHECK(seeds_passing([] { return sums_are_right<float, false>(128, 1); }) == 0);
}

TEST_CASE("a removed __syncwarp gives wrong results") {
  CHECK(seeds_passing([] { return reversal_is_right<true>(); }) == seeds);
  CHECK(seeds_passing([] { return reversal_is_right<false>(); }) == 0);
}

TEST_CASE_METHOD(Emulator, "a full mask suits a warp that the block cuts short") {
  CHECK(reversal_is_right<true>(20));
}

TEST_CASE_METHOD(Emulator, "shuffles keep to groups of their width") {
  unsigned* const indexed = allocate(32);
  unsigned* const butterfly = allocate(32);
  launch({1, 32}, shuffle_lanes<unsigned>, indexed, butterfly, 9, 8);
  for (unsigned lane = 0; lane < 32; ++lane) {
    CHECK(read(indexed + lane) == (lane / 8 * 8) + 1);
    CHECK(read(butterfly + lane) == (lane % 16 < 8 ? lane : lane ^ 9U));
  }
}

TEST_CASE_METHOD(Emulator, "a shuffle from a lane outside the mask gives poison") {
  unsigned* const result = upload(std::vector{0U});
  launch({}, read_absent_lane, result);
  CHECK(read(result) == poison);
}

TEST_CASE_METHOD(Emulator, "votes cover the lanes of their mask, or the block") {
  int* const results = allocate<int>(64);
  launch({1, 64}, vote<int>, results, 40U);
  std::vector<int> expected(64, 2);
  std::fill_n(expected.begin() + 32, 16, 3);
  CHECK(download(results, 64) == expected);

  launch({1, 64}, vote<int>, results, 64U);
  CHECK(download(results, 64) == std::vector<int>(64, 0));
}

TEST_CASE("the seed decides the order of blocks and of threads") {
  const Geometry geometry = GENERATE(Geometry{100, 1}, Geometry{1, 100});
  const auto order = [&](std::uint64_t seed) {
    cuda_emulator::reset();
    cuda_emulator::settings().order_seed = seed;
    unsigned* const log = upload(std::vector<unsigned>(101));
    launch(geometry, log_order, log);
    return download(log + 1, 100);
  };
  CHECK(order(1) == order(1));
  CHECK(std::set{order(1), order(2), order(3)}.size() == 3);
}

TEST_CASE_METHOD(Emulator, "threads that cannot meet are a sticky fault") {
  const auto [kernel, diagnosis] = GENERATE(table<void (*)(), const char*>({
      {exit_before_barrier, "thread (40, 0, 0) has exited"},
      {two_barriers, "thread (32, 0, 0) waits at"},
      {exit_before_shuffle, "for lanes 0xffffffff; thread (40, 0, 0) has exited"},
      {shuffle_against_barrier, "for the block"},
      {two_shuffles, "thread (1, 0, 0) waits at"},
      {masks_disagree, "deadlock"},
      {mask_without_caller, "missing from the mask"},
      {odd_width, "width"},
  }));
  REQUIRE(launch({2, 64}, kernel) == cudaSuccess);
  CHECK(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
  CHECK_THAT(cuda_emulator::fault_message(), ContainsSubstring(diagnosis));
  CHECK(cudaGetLastError() == cudaErrorLaunchFailure);
  CHECK(cudaGetLastError() == cudaErrorLaunchFailure);
  CHECK(launch({}, kernel) == cudaErrorLaunchFailure);

  cuda_emulator::reset();
  CHECK(cuda_emulator::fault_message().empty());
  CHECK(sums_are_right<int, true>(128, 1));
}

TEST_CASE("host code cannot call a barrier") { CHECK_THROWS_AS(__syncthreads(), std::logic_error); }
