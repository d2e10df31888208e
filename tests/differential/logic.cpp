#include "call.hpp"

void differential::add_logic() {
  const auto reals = Types<float>{} + Types<double, float16, int8_t, uint64_t, bool>{};
  const auto numbers = Types<float>{} + Types<float16, int32_t, complex64>{};
  const auto integers = Types<int32_t>{} + Types<int8_t, uint16_t, int64_t, uint64_t, bool>{};
  const auto truths = Types<bool>{} + Types<float, int8_t>{};

  BINARY(equal, numbers);
  BINARY(not_equal, numbers);
  BINARY(less, reals);
  BINARY(less_equal, reals);
  BINARY(greater, reals);
  BINARY(greater_equal, reals);
  UNARY(isnan, numbers);
  UNARY(isinf, numbers);
  UNARY(isfinite, numbers);
  UNARY(signbit, reals);

  BINARY(bitwise_and, integers);
  BINARY(bitwise_or, integers);
  BINARY(bitwise_xor, integers);
  BINARY(bitwise_left_shift, integers);
  BINARY(bitwise_right_shift, integers);
  UNARY(bitwise_invert, integers);
  BINARY(logical_and, truths);
  BINARY(logical_or, truths);
  BINARY(logical_xor, truths);
  UNARY(logical_not, truths);

  GIVES("where", numbers, nd::where(c.array<bool>(2), x, like(x, c, 1)));
  GIVES("where_less", reals, nd::where(x < like(x, c, 1), x, like(x, c, 2)));
  GIVES("less_than_int64", (Types<uint64_t>{} + Types<int8_t, uint32_t>{}),
        x < c.array<int64_t>(1));
  GIVES("masked_fill", numbers, nd::masked_fill(x, c.array<bool>(1), 7));
  ENTRY("isclose", numbers,
        const nd::CloseOptions options{.rtol = 0.25, .atol = 0.5, .equal_nan = c.flag(2)};
        c.give(nd::isclose(x, like(x, c, 1), options), nd::allclose(x, like(x, c, 1), options),
               nd::array_equal(x, like(x, c, 1))));
}
