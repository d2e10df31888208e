// Moving arrays between the host, streams and devices.
#include <complex>
#include <sstream>
#include <string>
#include <vector>

#include <cuda_runtime.h>

#include "stream.hpp"
#include "support/arrays.hpp"
#include "unit/io/files.hpp"

namespace {

using test::Equals;
using test::read;
using test::Stream;
using Array = test::Array<float>;

template <class X>
std::string printed(const X& x) {
  std::ostringstream text;
  text << x;
  return text.str();
}

int device_count() {
  int count = 0;
  REQUIRE(cudaGetDeviceCount(&count) == cudaSuccess);
  return count;
}

int current_device() {
  int device = -1;
  REQUIRE(cudaGetDevice(&device) == cudaSuccess);
  return device;
}

// Enough elements that a device is still busy with one call when the host makes the next.
Array constant(float value, const nd::Cuda& place) {
  return nd::full<float>({1 << 18}, value, place);
}

Equals all_equal(double value) { return Equals(test::filled({1 << 18}, value)); }

}  // namespace

TEST_CASE("to() copies a view in every direction, and the copy is contiguous") {
  const Stream stream;
  const nd::NDArray<float> host = {{1, 2, 3}, {4, 5, 6}};
  const std::vector<float> transposed{1, 4, 2, 5, 3, 6};
  const Array device = host.to(nd::Cuda{});

  const auto back = device.transpose().to(nd::Cpu{});
  CHECK(back.shape() == nd::DDim{3, 2});
  CHECK(std::vector<float>(back.data(), back.data() + 6) == transposed);

  for (const Array& copy :
       {host.transpose().to(stream.place()), device.transpose().to(stream.place())}) {
    CHECK(copy.place() == stream.place());
    CHECK(copy.is_contiguous());
    CHECK_THAT(read(copy), Equals({3, 2}, {1, 4, 2, 5, 3, 6}));
  }
  CHECK_THAT(read(device.slice(1)), Equals({3}, {4, 5, 6}));
  CHECK_THAT(read(device.slice(nd::all, nd::range(nd::none, nd::none, -2))),
             Equals({2, 2}, {3, 1, 6, 4}));
  CHECK_THAT(read(device.slice(0).broadcast_to(nd::DDim{2, 3})),
             Equals({2, 3}, {1, 2, 3, 1, 2, 3}));
}

TEST_CASE("to() shares the elements only when the place is the same") {
  const Stream stream;
  const nd::NDArray<float> host = {1, 2};
  const Array device = host.to(nd::Cuda{});
  host.data()[0] = 9;
  const Array same = device.to(nd::Cuda{});
  const Array other = device.to(stream.place());
  CHECK_THAT(read(same), Equals({2}, {1, 2}));
  device.fill(5);
  CHECK_THAT(read(same), Equals({2}, {5, 5}));
  CHECK_THAT(read(other), Equals({2}, {1, 2}));
}

TEST_CASE("to() keeps the shape of an empty array") {
  const Stream stream;
  const auto device = nd::empty<float>(nd::DDim{2, 0, 3}).to(nd::Cuda{});
  CHECK(device.shape() == nd::DDim{2, 0, 3});
  CHECK(device.to(stream.place()).shape() == nd::DDim{2, 0, 3});
  CHECK(device.transpose().to(nd::Cpu{}).shape() == nd::DDim{3, 0, 2});
}

TEST_CASE("wrap reads and writes the caller's device memory, and does not free it") {
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  float* memory = nullptr;
  constexpr auto bytes = 6 * sizeof(float);
  REQUIRE(cudaMalloc(&memory, bytes) == cudaSuccess);
  REQUIRE(cudaMemcpyAsync(memory, values.data(), bytes, cudaMemcpyHostToDevice) == cudaSuccess);
  {
    const Array matrix = nd::wrap(memory, {2, 3}, nd::Cuda{});
    const Array column = nd::wrap(memory + 1, {2}, {3}, nd::Cuda{});
    CHECK_THAT(read(matrix), Equals({2, 3}, {1, 2, 3, 4, 5, 6}));
    column.assign(column + column);
  }
  REQUIRE(cudaMemcpyAsync(values.data(), memory, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(values == std::vector<float>{1, 4, 3, 4, 10, 6});
  CHECK(cudaFree(memory) == cudaSuccess);
}

TEST_CASE("Cuda arrays print, save and give their item") {
  const Array x = test::array({2, 2}, {1, 2, 3, 4});
  CHECK(printed(x.transpose()) == "[[1. 3.]\n [2. 4.]]");
  CHECK(printed(x + x) == "[[2. 4.]\n [6. 8.]]");
  CHECK(x.slice(1, 0).item() == 3);

  const nd::test::ScratchFolder folder;
  nd::save_npy(folder / "x.npy", x + x.transpose());
  const std::vector<float> sums{2, 5, 5, 8};
  CHECK(nd::test::contents(folder / "x.npy")
            .ends_with(std::string(reinterpret_cast<const char*>(sums.data()), 16)));
  CHECK(nd::load_npy<float>(folder / "x.npy").shape() == nd::DDim{2, 2});
}

TEST_CASE("an evaluation waits for the streams of its operands") {
  const Stream first;
  const Stream second;
  const Stream third;
  const Array a = constant(1, first.place());
  const Array b = constant(2, second.place());
  SECTION("into a new array, which is on the stream of the first") {
    const Array sum = a + b;
    CHECK(sum.place() == first.place());
    CHECK_THAT(read(sum), all_equal(3));
  }
  SECTION("into an array on another stream") {
    const Array out = constant(0, third.place());
    out.assign(a + b);
    CHECK_THAT(read(out), all_equal(3));
  }
  SECTION("as a copy") { CHECK_THAT(read(a.to(third.place())), all_equal(1)); }
}

TEST_CASE("an operand's stream waits for the evaluation that reads it") {
  const Stream reader;
  const Stream owner;
  const Array out = constant(0, reader.place());
  Array operand = constant(2, owner.place());
  nd::synchronize(owner.place());
  out.assign(operand + operand);
  const Array copy = operand.to(reader.place());
  SECTION("before it overwrites the operand") { operand.fill(9); }
  SECTION("before it frees the operand and reuses the memory") {
    operand = Array();
    operand = constant(9, owner.place());
  }
  CHECK_THAT(read(operand), all_equal(9));
  CHECK_THAT(read(out), all_equal(4));
  CHECK_THAT(read(copy), all_equal(2));
}

TEST_CASE("a device that does not exist is named in the error") {
  for (const int device : {-1, device_count()}) {
    const std::string text = "there is no device " + std::to_string(device);
    CHECK_ERROR(constant(1, nd::Cuda{device}), nd::CudaError, "cuda", text.c_str());
    CHECK_ERROR(nd::synchronize(nd::Cuda{device}), nd::CudaError, "cuda", text.c_str());
  }
  CHECK(current_device() == 0);
}

TEST_CASE("running out of memory says how much was asked for, and the device still works") {
  CHECK_ERROR(nd::empty<float>({1 << 20, 1 << 20}, nd::Cuda{}), nd::CudaError, "cuda",
              "4398046511104 bytes on device 0", "out of memory");
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK_THAT(read(constant(1, {})), all_equal(1));
}

TEST_CASE("an error has CUDA's code") {
  const auto error_of = [](const nd::DDim& shape, const nd::Cuda& place) {
    try {
      static_cast<void>(nd::empty<float>(shape, place));
    } catch (const nd::CudaError& error) {
      return error;
    }
    return nd::CudaError("none");
  };
  CHECK(error_of({1 << 20, 1 << 20}, {}).code() == int{cudaErrorMemoryAllocation});
  CHECK(error_of({1 << 20, 1 << 20}, {}).is_out_of_memory());
  CHECK(error_of({1}, nd::Cuda{-1}).code() == int{cudaErrorInvalidDevice});
  CHECK(!error_of({1}, nd::Cuda{-1}).is_out_of_memory());
}

TEST_CASE("matmul takes complex numbers that are aligned only as their parts are") {
  // Each matrix is 1 + i throughout, so each element of the product is 8 * 2i.
  const Array parts = nd::full<float>(nd::DDim{3, 130}, 1, nd::Cuda{});
  const auto matrix = [&](int row, int shift) {
    auto* const first = reinterpret_cast<std::complex<float>*>(parts.slice(row).data() + shift);
    return nd::wrap(first, nd::DDim{8, 8}, nd::Cuda{});
  };
  for (int shifted = 0; shifted < 3; ++shifted) {
    const auto out = matrix(2, shifted == 2 ? 1 : 0);
    out.fill(0);
    nd::matmul(matrix(0, shifted == 0 ? 1 : 0), matrix(1, shifted == 1 ? 1 : 0), out);
    for (const std::complex<float> element : out.to(nd::Cpu{})) {
      REQUIRE(element == std::complex<float>(0, 16));
    }
  }
}

TEST_CASE("each device evaluates its own arrays, and the caller's stays current") {
  if (device_count() < 2) {
    SKIP("this needs two devices");
  }
  for (const int current : {1, 0}) {
    REQUIRE(cudaSetDevice(current) == cudaSuccess);
    {
      const Array near = constant(1, nd::Cuda{0});
      const Array far = constant(2, nd::Cuda{1});
      CHECK_ERROR(near + far, nd::CudaError, "add", "devices 0 and 1");
      CHECK_ERROR(far.assign(near), nd::CudaError, "assign", "devices 1 and 0");

      const Array there = far + near.to(far.place());
      CHECK(there.place().device == 1);
      CHECK_THAT(read(there), all_equal(3));
      // The source is freed as soon as the copy is queued.
      const Array here = nd::eval(far + there).to(near.place());
      CHECK_THAT(read(here + near), all_equal(6));
      CHECK(current_device() == current);
    }
    CHECK(current_device() == current);
  }
}
