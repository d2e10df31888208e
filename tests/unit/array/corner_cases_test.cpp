// Arguments and element types that tests/differential does not draw. The values are NumPy's.
#include <complex>
#include <cstdint>
#include <limits>
#include <tuple>

#include "support/arrays.hpp"

using test::array;
using test::Equals;
using test::Index;
using test::read;

TEST_CASE("a 16-bit expression is rounded by a cast and as a mask, and not by arithmetic") {
  const auto x = array<nd::float16>({2}, {1e-4, 512});
  CHECK_THAT(read(x * x / x), Equals(read(x)));
  CHECK_THAT(read(nd::cast<nd::float16>(x * x) / x), Equals({2}, {0, test::infinity}));
  CHECK_THAT(read(nd::flatnonzero(x * x)), Equals({1}, {1}));
}

TEST_CASE("a 64-bit integer rounds to bfloat16 once") {
  constexpr std::int64_t tie = (std::int64_t{1} << 60) + (std::int64_t{1} << 52);
  STATIC_CHECK((nd::bfloat16(tie) == 0x1p60 && nd::bfloat16(tie + 1) == 0x1.02p60));
  STATIC_CHECK((nd::bfloat16(-tie) == -0x1p60 && nd::bfloat16(-tie - 1) == -0x1.02p60));
}

TEST_CASE("a quantile stays between its neighbours, and does not decrease") {
  const auto x = array({2}, {100.1, 100.10001});
  float last = x(0);
  for (int step = 0; step <= 1000; ++step) {
    const float next = nd::quantile(x, step / 1000.0);
    REQUIRE(next >= last);
    last = next;
  }
  CHECK(last == x(1));
  CHECK(nd::median(array({2}, {-3e38, 3e38})) == 0);
  CHECK_THAT(read(nd::quantile(x, 0.5, {})), Equals(read(x)));
}

TEST_CASE("limits and sought values need not fit the elements") {
  const auto bytes = array<std::uint8_t>({2}, {0, 255});
  CHECK_THAT(read(nd::clip(bytes, -1, 300)), Equals({2}, {0, 255}));
  CHECK_ERROR(nd::clip(bytes, 300, nd::none), nd::TypeError, "clip", "300");
  CHECK(nd::searchsorted(bytes, 300) == 2);
  const auto large = nd::asarray({16'777'216, 16'777'217});
  CHECK_THAT(read(nd::searchsorted(large, array({1}, {16'777'216}), {.right = true})),
             Equals({1}, {1}));
}

TEST_CASE("bincount takes long input, and refuses weights of another shape") {
  const auto x = nd::eval(nd::arange<int>(100'000) % 3);
  CHECK_THAT(read(nd::bincount(x)), Equals({3}, {33'334, 33'333, 33'333}));
  CHECK_THAT(read(nd::bincount(x, x)), Equals({3}, {0, 33'333, 66'666}));
  CHECK_ERROR(nd::bincount(x, x.slice(nd::range(1))), nd::ShapeError, "bincount", "(1)",
              "(100000)");
  CHECK_ERROR(nd::bincount(x, -3), nd::ShapeError, "bincount", "(-3)");
}

TEST_CASE("indexing takes arrays of different ranks, and a view too large to copy") {
  const auto x = nd::arange<float>(4).reshape({2, 2});
  const auto i = nd::asarray({1, 0});
  CHECK_THAT(read(nd::index(x, std::tuple(i.unsqueeze(1), i))), Equals({2, 2}, {3, 2, 1, 0}));
  CHECK_THAT(read(nd::take(x.broadcast_to({Index{1} << 50, 2, 2}), i - 2)), Equals({2}, {3, 2}));
}

TEST_CASE("a complex number with a NaN in either part sorts last") {
  using Complex = std::complex<float>;
  const auto z = nd::asarray({Complex(1, std::numeric_limits<float>::quiet_NaN()), Complex(2, 0)});
  CHECK_THAT(read(nd::argsort(z)), Equals({2}, {1, 0}));
}
