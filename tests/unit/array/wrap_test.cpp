#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "support/arrays.hpp"

using test::Equals;
using test::read;

TEST_CASE("a wrapped pointer is read and written where it lies") {
  float memory[] = {0, 1, 2, 3, 4, 5};
  const std::size_t rows = 2;
  const auto a = nd::wrap(memory, {rows, 3});
  STATIC_CHECK(std::same_as<decltype(a), const nd::NDArray<float, nd::Dim<2>>>);
  a.slice(nd::all, 1).fill(9);
  memory[0] = 7;
  CHECK(memory[4] == 9);
  CHECK_THAT(read(a), Equals({2, 3}, {7, 9, 2, 3, 9, 5}));
}

TEST_CASE("wrapped strides count elements, and may be negative or zero") {
  const float memory[] = {0, 1, 2, 3, 4, 5};
  STATIC_CHECK(std::same_as<decltype(nd::wrap(memory, nd::DDim{6})), nd::NDArray<const float>>);
  CHECK_THAT(read(nd::wrap(memory, {2, 3}, {1, 2})), Equals({2, 3}, {0, 2, 4, 1, 3, 5}));
  CHECK_THAT(read(nd::wrap(memory + 5, nd::DDim{2, 2}, {0, -3})), Equals({2, 2}, {5, 2, 5, 2}));
  CHECK_THAT(read(nd::wrap(memory, {2, 2}, nd::DDim{1, 3})), Equals({2, 2}, {0, 3, 1, 4}));
  CHECK_ERROR(nd::wrap(memory, {2, 2}, nd::DDim{1}), nd::ShapeError, "wrap", "(2, 2)", "(1)");
}

TEST_CASE("a contiguous range is wrapped with no copy") {
  std::vector<float> vector{1, 2, 3, 4};
  const std::array<float, 2> fixed{5, 6};
  CHECK(nd::wrap(vector).data() == vector.data());
  CHECK(nd::wrap(fixed).data() == fixed.data());
  CHECK(nd::wrap(std::span(vector).subspan(1)).data() == &vector[1]);
  CHECK_THAT(read(nd::wrap(vector, {-1, 2})), Equals({2, 2}, {1, 2, 3, 4}));
}

TEST_CASE("a temporary range is moved into the array") {
  std::vector<float> vector{1, 2, 3, 4};
  const float* elements = vector.data();
  const auto a = nd::wrap(std::move(vector), {2, 2});
  vector.assign(4, 0);
  CHECK(a.data() == elements);
  CHECK_THAT(read(a), Equals({2, 2}, {1, 2, 3, 4}));
}

TEST_CASE("an owner lives as long as the last view or expression, and no longer") {
  auto owner = std::make_shared<std::array<float, 4>>(std::array<float, 4>{1, 2, 3, 4});
  const std::weak_ptr<void> watcher = owner;
  nd::NDArray<float> view = nd::wrap(owner->data(), {2, 2}, owner).slice(1);
  owner.reset();
  REQUIRE_FALSE(watcher.expired());
  {
    const auto sum = view + view;
    view = {};
    REQUIRE_FALSE(watcher.expired());
    view = sum;
  }
  CHECK(watcher.expired());
  CHECK_THAT(read(view), Equals({2}, {6, 8}));
}

TEST_CASE("a file with no CUDA can wrap, hold and view a device pointer") {
  float stand_in[6] = {};
  const nd::Cuda place{.device = 1};
  const auto row = nd::wrap(stand_in, {2, 3}, place).slice(1);
  CHECK(row.place() == place);
  CHECK(row.data() == stand_in + 3);
}

TEST_CASE("a bad argument of wrap is an error") {
  std::vector<float> memory(6);
  float* null = nullptr;
  CHECK(nd::wrap(null, {0, 3}).size() == 0);
  CHECK_ERROR(nd::wrap(null, {2, 3}), nd::ValueError, "wrap", "null", "(2, 3)");
  CHECK_ERROR(nd::wrap(memory.data(), {2, -3}), nd::ShapeError, "wrap", "(2, -3)");
  CHECK_ERROR(nd::wrap(memory, {2, 4}), nd::ShapeError, "wrap", "(6)", "(2, 4)");
  CHECK_ERROR(nd::wrap(memory.data(), nd::DDim{2, 3}, nd::DDim{1}), nd::ShapeError, "wrap",
              "(2, 3)", "(1)");
}
