// Device memory, shared memory, vector accesses and copies.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "fixture.hpp"
#include "kernels.hpp"
#include "src/sanitizer.hpp"

namespace {

using Byte = unsigned char;

// UBSan would stop at the misaligned pointer before the emulator could see it.
template <class Vector>
__attribute__((no_sanitize("alignment"))) __global__ void copy_vector(Byte* to, const Byte* from) {
  const Vector vector = *reinterpret_cast<const Vector*>(from);
  *reinterpret_cast<Vector*>(to) = vector;
}

__global__ void read_then_write_shared(unsigned* seen, unsigned index) {
  seen[blockIdx.x] = shared<unsigned>()[index];
  shared<unsigned>()[index] = 1;
}

bool store_is_fatal(Byte* address) {
  return is_fatal([&] {
    launch({}, store<Byte>, address, Byte{1});
    cudaDeviceSynchronize();
  });
}

}  // namespace

TEST_CASE_METHOD(Emulator, "new memory is aligned and poisoned") {
  const std::size_t count = GENERATE(1U, 65U, 5000U);
  const float* const values = allocate<float>(count);
  CHECK(reinterpret_cast<std::uintptr_t>(values) % 256 == 0);
  CHECK(std::isnan(read(values)));
  CHECK(std::isnan(read(values + count - 1)));
}

TEST_CASE_METHOD(Emulator, "shared memory is poisoned for each block") {
  unsigned* const seen = upload(std::vector<unsigned>(3));
  launch({3, 1, 8}, read_then_write_shared, seen, 1U);
  CHECK(download(seen, 3) == std::vector<unsigned>(3, poison));
}

TEMPLATE_TEST_CASE("vector accesses are counted and must be aligned", "", uint2, uint4) {
  cuda_emulator::reset();
  constexpr std::size_t bytes = sizeof(TestType);
  const Byte* const source = upload(ascending<Byte>(64));
  Byte* const destination = allocate<Byte>(64);

  SECTION("aligned") {
    launch({}, copy_vector<TestType>, destination + bytes, source);
    CHECK(download(destination + bytes, bytes) == ascending<Byte>(bytes));
    CHECK(cuda_emulator::counters().accesses_16_bytes == (bytes == 16 ? 2 : 0));
    CHECK(cuda_emulator::counters().accesses_8_bytes == (bytes == 8 ? 2 : 0));
  }
  SECTION("misaligned load") {
    launch({}, copy_vector<TestType>, destination, source + (bytes / 2));
    CHECK(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);
  }
  SECTION("misaligned store") {
    launch({}, copy_vector<TestType>, destination + (bytes / 2), source);
    CHECK(cudaDeviceSynchronize() == cudaErrorMisalignedAddress);
  }
}

TEST_CASE_METHOD(Emulator, "the host cannot touch device memory") {
  volatile unsigned* const value = upload(std::vector{1U});
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(is_fatal([&] { return *value; }));
  CHECK(is_fatal([&] { *value = 2; }));
}

TEST_CASE_METHOD(Emulator, "a kernel can touch only the live memory of its device") {
  Byte* const bytes = allocate<Byte>(256);
  CHECK_FALSE(store_is_fatal(bytes + 255));
  SECTION("past the end") { CHECK(store_is_fatal(bytes + 256)); }
  SECTION("freed") {
    REQUIRE(cudaFree(bytes) == cudaSuccess);
    allocate<Byte>(256);
    CHECK(store_is_fatal(bytes));
  }
  SECTION("on another device") {
    REQUIRE(cudaSetDevice(1) == cudaSuccess);
    CHECK(store_is_fatal(bytes));
  }
}

TEST_CASE_METHOD(Emulator, "AddressSanitizer, when present, sees an overrun of one element") {
  constexpr bool seen = cuda_emulator::sanitizer::enabled;
  Byte* const bytes = allocate<Byte>(13);
  CHECK_FALSE(store_is_fatal(bytes + 12));
  CHECK(store_is_fatal(bytes + 13) == seen);
  CHECK(store_is_fatal(bytes - 1) == seen);

  unsigned* const result = allocate();
  const auto shared_access_is_fatal = [&](unsigned index) {
    return is_fatal([&] {
      launch({1, 1, 3 * sizeof(unsigned)}, read_then_write_shared, result, index);
      cudaDeviceSynchronize();
    });
  };
  CHECK_FALSE(shared_access_is_fatal(2));
  CHECK(shared_access_is_fatal(3) == seen);
}

TEST_CASE_METHOD(Emulator, "an allocation can exceed 2^31 bytes") {
  constexpr std::size_t last = std::size_t{1} << 31U;
  Byte* const bytes = allocate<Byte>(last + 1);
  launch({}, store<Byte>, bytes + last, Byte{7});
  CHECK(read(bytes + last) == 7);
  CHECK(cudaFree(bytes) == cudaSuccess);
}

TEST_CASE_METHOD(Emulator, "allocations are counted, limited and freed once") {
  cuda_emulator::settings().memory_bytes = 100;
  Byte* const first = allocate<Byte>(60);
  void* second = nullptr;
  CHECK(cudaMalloc(&second, 41) == cudaErrorMemoryAllocation);
  CHECK(cudaMalloc(&second, SIZE_MAX) == cudaErrorMemoryAllocation);
  CHECK(cudaFree(first + 1) == cudaErrorInvalidValue);
  CHECK(cudaFree(first) == cudaSuccess);
  CHECK(cudaFree(first) == cudaErrorInvalidValue);
  CHECK(cudaMallocAsync(&second, 100, nullptr) == cudaSuccess);
  CHECK(cuda_emulator::counters().allocations == 2);
  CHECK(cuda_emulator::counters().allocated_bytes == 160);

  cuda_emulator::reset_counters();
  CHECK(cuda_emulator::counters().allocations == 0);
  CHECK(cuda_emulator::counters().live_allocations == 1);
  CHECK(cudaFreeAsync(second, nullptr) == cudaSuccess);
  CHECK(cudaFreeAsync(second, nullptr) == cudaErrorInvalidValue);
  CHECK(cuda_emulator::counters().live_allocations == 0);
}

TEST_CASE_METHOD(Emulator, "a pool allocates on its own device") {
  cudaMemPoolProps properties{};
  cudaMemPool_t pool = nullptr;
  CHECK(cudaMemPoolCreate(&pool, &properties) == cudaErrorInvalidValue);
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 1};
  REQUIRE(cudaMemPoolCreate(&pool, &properties) == cudaSuccess);
  std::uint64_t threshold = UINT64_MAX;
  CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold) == cudaSuccess);

  cuda_emulator::reset();
  Byte* bytes = nullptr;
  REQUIRE(cudaMallocFromPoolAsync(&bytes, 8, pool, nullptr) == cudaSuccess);
  cudaPointerAttributes attributes{};
  REQUIRE(cudaPointerGetAttributes(&attributes, bytes + 7) == cudaSuccess);
  CHECK(attributes.type == cudaMemoryTypeDevice);
  CHECK(attributes.device == 1);
  REQUIRE(cudaPointerGetAttributes(&attributes, &threshold) == cudaSuccess);
  CHECK(attributes.type == cudaMemoryTypeUnregistered);

  cuda_emulator::settings().memory_pools_supported = false;
  CHECK(cudaMallocFromPoolAsync(&bytes, 8, pool, nullptr) == cudaErrorNotSupported);
}

TEST_CASE_METHOD(Emulator, "a copy's direction must match its pointers") {
  const bool from_device = GENERATE(false, true);
  const bool to_device = GENERATE(false, true);
  const unsigned kind = GENERATE(0U, 1U, 2U, 3U, 4U, 5U);
  const unsigned host_source = 7;
  unsigned host_destination = 0;
  const unsigned* const source = from_device ? upload(std::vector{7U}) : &host_source;
  unsigned* const destination = to_device ? allocate() : &host_destination;

  const cudaError_t error = cudaMemcpyAsync(destination, source, 4, cudaMemcpyKind{kind});
  if (kind == cudaMemcpyDefault || kind == (from_device ? 2U : 0U) + (to_device ? 1U : 0U)) {
    CHECK(error == cudaSuccess);
    CHECK((to_device ? read(destination) : host_destination) == 7);
  } else {
    CHECK(error == cudaErrorInvalidMemcpyDirection);
  }
}

TEST_CASE_METHOD(Emulator, "a copy must stay inside live memory and not overlap itself") {
  std::vector<Byte> host(16);
  Byte* const bytes = allocate<Byte>(8);
  CHECK(cudaMemcpyAsync(bytes + 1, host.data(), 8, cudaMemcpyDefault) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(host.data(), bytes, 9, cudaMemcpyDefault) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(bytes, bytes + 3, 4, cudaMemcpyDefault) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(bytes, bytes + 4, 4, cudaMemcpyDefault) == cudaSuccess);
  REQUIRE(cudaFree(bytes) == cudaSuccess);
  CHECK(cudaMemcpyAsync(host.data(), bytes, 8, cudaMemcpyDefault) == cudaErrorInvalidValue);
  CHECK(cuda_emulator::counters().copies == 1);
}
