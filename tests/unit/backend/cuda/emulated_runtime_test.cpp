// What the runtime asks of CUDA, which only the emulator can count or make go wrong.
#include <thread>

#include <cuda_emulator.hpp>

#include "stream.hpp"
#include "support/arrays.hpp"

namespace emulated_runtime_test {

using cuda_emulator::counters;
using test::Equals;
using test::read;
using Floats = test::Array<float>;

Floats square_of(float value, const nd::Cuda& place) {
  return nd::full<float>(nd::DDim{8, 8}, value, place);
}

TEST_CASE("work on device 1 never selects device 0") {
  std::thread([] {
    const Floats x = square_of(1, nd::Cuda{1});
    CHECK_THAT(read(nd::matmul(x + x, x)), Equals(test::filled({8, 8}, 16)));
  }).join();
  CHECK(!counters().selected_devices[0]);
}

TEST_CASE("an array on cudaStreamPerThread may be dropped by another thread") {
  const nd::Cuda place{0, cudaStreamPerThread};
  Floats x = square_of(1, place);
  nd::synchronize(place);
  const Floats y = x + x;
  std::thread([&] { x = Floats(); }).join();
  CHECK_THAT(read(y), Equals(test::filled({8, 8}, 2)));
}

TEST_CASE("only products on the default stream share cuBLAS's workspace") {
  const test::Stream stream;
  const Floats x = square_of(1, {});
  const Floats y = square_of(2, stream.place());
  CHECK_THAT(read(nd::matmul(y, y)), Equals(test::filled({8, 8}, 32)));
  nd::capture({}, [&] { nd::matmul(x, x, y); }).launch();
  CHECK_THAT(read(y), Equals(test::filled({8, 8}, 8)));
  CHECK(counters().cublas_products == 2);
  CHECK(counters().products_in_default_workspace == 0);
}

TEST_CASE("a graph's temporaries share memory, and a launch is one call that allocates nothing") {
  const Floats x = square_of(1, {});
  Floats y;
  cuda_emulator::reset_counters();
  const auto graph = nd::capture({}, [&] {
    y = x;
    for (int step = 0; step < 10; ++step) {
      y = y + x;
    }
  });
  CHECK(counters().allocations == 2);
  cuda_emulator::reset_counters();
  graph.launch();
  CHECK(counters().graph_launches == 1);
  CHECK(counters().launches + counters().allocations + counters().synchronizations == 0);
  CHECK_THAT(read(y), Equals(test::filled({8, 8}, 11)));
}

TEST_CASE("a graph works on a device without pools, and records no other device") {
  cuda_emulator::settings().memory_pools_supported = false;
  const Floats near = square_of(1, nd::Cuda{0});
  const Floats far = square_of(1, nd::Cuda{1});
  nd::capture(far.place(), [&] { far.assign(far + Floats(far + far)); }).launch();
  CHECK_THAT(read(far), Equals(test::filled({8, 8}, 3)));
  CHECK_ERROR(nd::capture(far.place(), [&] { near.fill(0); }), nd::CudaError, "capture",
              "on device 1", "on device 0");
}

TEST_CASE("checking indices takes one wait and no copy") {
  const Floats x = square_of(1, {});
  const auto rows = test::array<nd::index_t>({2}, {-8, 7});
  cuda_emulator::reset_counters();
  const Floats taken = nd::take(x, rows, 0);
  CHECK(counters().synchronizations == 1);
  CHECK(counters().copies == 0);
}

TEST_CASE("empty_cache waits for the device and trims its pool") {
  square_of(1, {}).fill(2);
  nd::empty_cache();
  CHECK(counters().synchronizations == 1);
  CHECK(counters().pool_trims == 1);
}

}  // namespace emulated_runtime_test
