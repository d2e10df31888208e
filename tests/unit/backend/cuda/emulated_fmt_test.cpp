// Formats arrays on a device. fmt's headers come before ours here, and after it in fmt_test.cpp.
#include <catch2/catch_test_macros.hpp>
#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <ndfuse/cuda.hpp>
#include <ndfuse/fmt.hpp>

namespace nd = ndfuse;

TEST_CASE("Cuda arrays and their formulas take a number's format") {
  const nd::NDArray<float, nd::DDim, nd::Cuda> x = nd::arange<float>(1001).to(nd::Cuda{});
  CHECK(fmt::format("{:g} {}", x, x.shape()) == "[   0    1    2 ...  998  999 1000] (1001)");
  const auto start = x.slice(nd::range(0, 2));
  CHECK(fmt::format("{0} {0:.1f}", start + start) == "[0. 2.] [0.0 2.0]");
}
