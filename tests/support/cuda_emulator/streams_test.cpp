// Stream order: what is ordered works, and what is not goes wrong every time.
#include <vector>

#include <catch2/generators/catch_generators.hpp>

#include "fixture.hpp"
#include "kernels.hpp"

namespace {

void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event = nullptr;
  REQUIRE(cudaEventCreateWithFlags(&event, cudaEventDisableTiming) == cudaSuccess);
  REQUIRE(cudaEventRecord(event, earlier) == cudaSuccess);
  REQUIRE(cudaStreamWaitEvent(later, event) == cudaSuccess);
  REQUIRE(cudaEventDestroy(event) == cudaSuccess);
}

struct TwoStreams : Emulator {
  cudaStream_t producer = make_stream();
  cudaStream_t consumer = make_stream();
  unsigned* value = allocate();
  unsigned* result = allocate();

  void produce(unsigned number = 7) const {
    REQUIRE(launch({.stream = producer}, store<unsigned>, value, number) == cudaSuccess);
  }

  void consume() const {
    REQUIRE(launch({.stream = consumer}, copy<unsigned>, result, value) == cudaSuccess);
  }
};

}  // namespace

TEST_CASE_METHOD(TwoStreams, "a consumer sees the value after an event or a synchronisation") {
  produce();
  SECTION("event") { order(producer, consumer); }
  SECTION("stream") { cudaStreamSynchronize(producer); }
  SECTION("device") { cudaDeviceSynchronize(); }
  SECTION("cudaFree") { cudaFree(allocate()); }
  consume();
  CHECK(read(result, consumer) == 7);
}

TEST_CASE_METHOD(TwoStreams, "a missing event gives poison") {
  produce();
  consume();
  if (GENERATE(false, true)) {
    cudaDeviceSynchronize();
  }
  CHECK(read(result, consumer) == poison);
}

TEST_CASE_METHOD(TwoStreams, "an event covers only the work before it") {
  produce(1);
  order(producer, consumer);
  produce(2);
  consume();
  CHECK(read(result, consumer) == 1);
  CHECK(read(value, producer) == 2);
}

TEST_CASE_METHOD(TwoStreams, "the legacy stream orders itself with blocking streams only") {
  const unsigned flags = GENERATE(cudaStreamDefault, cudaStreamNonBlocking);
  const bool legacy_first = GENERATE(false, true);
  producer = legacy_first ? cudaStreamLegacy : make_stream(flags);
  consumer = legacy_first ? make_stream(flags) : nullptr;
  produce();
  consume();
  CHECK(read(result, consumer) == (flags == cudaStreamDefault ? 7 : poison));
}

TEST_CASE_METHOD(TwoStreams, "two blocking streams do not wait for each other") {
  REQUIRE(cudaStreamCreate(&producer) == cudaSuccess);
  REQUIRE(cudaStreamCreate(&consumer) == cudaSuccess);
  produce();
  consume();
  CHECK(read(result, consumer) == poison);
}

TEST_CASE_METHOD(TwoStreams, "a destroyed stream finishes its work and takes no more") {
  produce();
  REQUIRE(cudaStreamDestroy(producer) == cudaSuccess);
  CHECK(cudaStreamSynchronize(producer) == cudaErrorInvalidResourceHandle);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(read(value) == 7);
  CHECK(cuda_emulator::counters().synchronizations == 1);
}

TEST_CASE_METHOD(TwoStreams, "a copy from the host takes its bytes at once, but lands in order") {
  unsigned host = 7;
  REQUIRE(cudaMemcpyAsync(value, &host, 4, cudaMemcpyHostToDevice, producer) == cudaSuccess);
  host = 8;
  CHECK(read(value, consumer) == poison);
  CHECK(read(value, producer) == host - 1);
}

TEST_CASE_METHOD(TwoStreams, "another stream must wait for an allocation") {
  REQUIRE(cudaMallocAsync(&value, 4, producer) == cudaSuccess);
  SECTION("with an event") {
    produce();
    order(producer, consumer);
    consume();
    CHECK(read(result, consumer) == 7);
  }
  SECTION("a kernel without one") {
    consume();
    CHECK(is_fatal([&] { cudaStreamSynchronize(consumer); }));
  }
  SECTION("a copy without one") {
    CHECK(cudaMemcpyAsync(result, value, 4, cudaMemcpyDefault, consumer) == cudaSuccess);
    CHECK(cudaStreamSynchronize(consumer) == cudaErrorIllegalAddress);
  }
  SECTION("a free without one") {
    CHECK(cudaFreeAsync(value, consumer) == cudaSuccess);
    CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  }
}

TEST_CASE_METHOD(TwoStreams, "a free must wait for the streams that use the memory") {
  REQUIRE(cudaMallocAsync(&value, 4, producer) == cudaSuccess);
  produce();
  order(producer, consumer);
  SECTION("with an event") {
    consume();
    order(consumer, producer);
    REQUIRE(cudaFreeAsync(value, producer) == cudaSuccess);
    CHECK(cudaStreamSynchronize(producer) == cudaSuccess);
    CHECK(read(result, consumer) == 7);
  }
  SECTION("a kernel without one") {
    consume();
    REQUIRE(cudaFreeAsync(value, producer) == cudaSuccess);
    CHECK(is_fatal([&] { cudaStreamSynchronize(consumer); }));
  }
  SECTION("a copy without one") {
    REQUIRE(cudaMemcpyAsync(result, value, 4, cudaMemcpyDefault, consumer) == cudaSuccess);
    REQUIRE(cudaFreeAsync(value, producer) == cudaSuccess);
    CHECK(cudaStreamSynchronize(consumer) == cudaErrorIllegalAddress);
  }
  SECTION("cudaFree does not wait for memory from a pool") {
    REQUIRE(cudaStreamSynchronize(producer) == cudaSuccess);
    consume();
    REQUIRE(cudaFree(value) == cudaSuccess);
    CHECK(is_fatal([&] { cudaStreamSynchronize(consumer); }));
  }
}

TEST_CASE_METHOD(TwoStreams, "streams and events belong to a device") {
  produce();
  cudaEvent_t event = nullptr;
  REQUIRE(cudaEventCreateWithFlags(&event, cudaEventDefault) == cudaSuccess);
  REQUIRE(cudaEventRecord(event, producer) == cudaSuccess);

  REQUIRE(cudaSetDevice(1) == cudaSuccess);
  CHECK(launch({.stream = producer}, store<unsigned>, value, 8U) == cudaErrorInvalidResourceHandle);
  CHECK(cudaEventRecord(event) == cudaErrorInvalidResourceHandle);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(read(value) == poison);
  CHECK(cudaStreamWaitEvent(nullptr, event) == cudaSuccess);
  CHECK(read(value) == 7);
}
