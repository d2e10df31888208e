// Small arrays with a repeated row skip the planner. These cases lie on both sides of that rule.
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "support/arrays.hpp"

namespace {

nd::NDArray<float> counting(const nd::DDim& shape, float first) {
  auto array = nd::empty<float>(shape);
  for (nd::index_t index = 0; index < array.size(); ++index) {
    array.data()[index] = first + static_cast<float>(index);
  }
  return array;
}

// Broadcasts by hand to rank 3.
float stretched(const nd::NDArray<float>& array, const nd::Dim<3>& index) {
  nd::index_t offset = 0;
  for (int axis = 0; axis < array.rank(); ++axis) {
    offset += index[3 - array.rank() + axis] % array.shape(axis) * array.strides()[axis];
  }
  return array.data()[offset];
}

}  // namespace

TEST_CASE("every pair of broadcast shapes gives each element its own operands") {
  for (const int length : {1, 3, 16, 17, 40}) {
    const std::vector<nd::DDim> shapes{{2, 3, length}, {3, length},    nd::DDim{length},
                                       {1, 1, length}, {2, 1, length}, {2, 3, 1},
                                       {3, 1},         nd::DDim{}};
    const auto x = counting({2, 3, length}, 0);
    for (const nd::DDim& first : shapes) {
      for (const nd::DDim& second : shapes) {
        const auto w = counting(first, 1);
        const auto b = counting(second, 500);
        const auto out = x.clone();
        out.assign(out * w + b);
        int wrong = 0;
        for (int at = 0; at < x.size(); ++at) {
          const nd::Dim<3> index{at / length / 3, at / length % 3, at % length};
          wrong += int{out.data()[at] != x.data()[at] * stretched(w, index) + stretched(b, index)};
        }
        CAPTURE(length, first, second);
        REQUIRE(wrong == 0);
      }
    }
  }
}

TEST_CASE("a repeated row of the destination is read before it is written") {
  constexpr int length = 32;
  for (int row = 0; row < 3; ++row) {
    const auto x = counting({3, length}, 1);
    const nd::NDArray<float> one_row = x.slice(row);
    x.assign(x + one_row);
    int wrong = 0;
    for (int at = 0; at < x.size(); ++at) {
      const int wanted = (1 + at) + (1 + row * length + at % length);
      wrong += int{x.data()[at] != static_cast<float>(wanted)};
    }
    CAPTURE(row);
    CHECK(wrong == 0);
  }
}
