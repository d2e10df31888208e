// A DArray on a device.
#include <cstddef>
#include <cstdint>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/cuda.hpp>

#include "support/arrays.hpp"

TEST_CASE("a DArray moves between places, and is read and written on a device") {
  const nd::NDArray<std::int16_t> host = {{1, 2, 3}, {4, 5, 6}};
  const nd::DArray device = nd::DArray(host).transpose().to(nd::Cuda{});
  CHECK(device.place() == nd::Cuda{});
  CHECK(device.as<std::int16_t, nd::DDim, nd::Cuda>().data() == device.data());
  CHECK_ERROR(device.as<std::int16_t>(), nd::TypeError, "as", "on Cuda");

  device.slice(1).fill(-1);
  device.set({2, 0}, 30);
  CHECK(device.get<int>({0, 1}) == 4);
  const auto back = device.transpose().to(nd::Cpu{}).as<std::int16_t>();
  CHECK(std::vector<int>(back.begin(), back.end()) == std::vector{1, -1, 30, 4, -1, 6});
  CHECK(nd::DArray({0}, 1.0).to(nd::Cuda{}).to(nd::Cpu{}).size() == 0);

  std::vector<std::byte> bytes;
  nd::save_npy(bytes, device.slice(nd::all, 0));
  CHECK(nd::load_npy(bytes).get<int>({2}) == 30);
}

// nvcc takes minutes over these, as they are compiled for every dtype on both places.
#if !defined(__CUDACC__)
TEST_CASE("add runs on a DArray's device") {
  const nd::DArray bytes({2, 3}, std::uint8_t{200}, nd::Cuda{});
  const nd::DArray sum = bytes + nd::DArray({3}, 0.5f, nd::Cuda{});
  CHECK(sum.place() == nd::Cuda{});
  CHECK(sum.get<float>({1, 2}) == 200.5f);
  CHECK_ERROR(bytes + nd::DArray({3}, 1), nd::TypeError, "add", "on Cpu");
}
#endif
