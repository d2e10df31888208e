#include "call.hpp"

void differential::add_arithmetic() {
  const auto numbers =
      Types<float>{} + Types<double, float16, int8_t, uint16_t, int64_t, complex64>{};
  const auto every_lane = Types<float, bfloat16, int32_t, complex128>{} +
                          Types<double, float16, int8_t, uint8_t, int16_t, uint64_t, complex64>{};
  const auto reals =
      Types<float, int32_t>{} + Types<double, float16, int8_t, uint8_t, int64_t, uint64_t>{};
  const auto floats = Types<float>{} + Types<double, float16>{};
  const auto rounded = Types<float>{} + Types<double, float16, int32_t>{};
  const auto parts = Types<complex64>{} + Types<complex128, float>{};

  BINARY(add, numbers);
  BINARY(subtract, numbers);
  BINARY(multiply, every_lane);
  BINARY(divide,
         (Types<float, complex64>{} + Types<double, bfloat16, int16_t, int32_t, complex128>{}));
  BINARY(floor_divide, reals);
  BINARY(remainder, reals);
  BINARY(pow, (Types<float, int32_t>{} + Types<double, float16, uint8_t, int64_t, complex64>{}));
  BINARY(maximum, reals);
  BINARY(minimum, rounded);
  BINARY(copysign, floats);
  BINARY(nextafter, (Types<float>{} + Types<double, float16, bfloat16>{}));
  BINARY(make_complex, floats);
  GIVES("fma", (Types<float>{} + Types<double, int32_t>{}),
        nd::fma(x, like(x, c, 1), like(x, c, 2)));
  GIVES("clip", rounded, nd::clip(x, like(x, c, 1), like(x, c, 2)));

  UNARY(negative, numbers);
  UNARY(positive, (Types<float>{} + Types<int8_t>{}));
  UNARY(abs, (Types<float, complex64>{} + Types<double, float16, int8_t, uint8_t, int64_t>{}));
  UNARY(sign, numbers);
  UNARY(square, numbers);
  UNARY(reciprocal, (Types<float>{} + Types<double, complex64>{}));
  UNARY(floor, rounded);
  UNARY(ceil, rounded);
  UNARY(trunc, rounded);
  UNARY(round, (Types<float>{} + Types<double, float16, int32_t, complex64>{}));
  UNARY(real, parts);
  UNARY(imag, parts);
  UNARY(conj, parts);
  UNARY(angle, parts);

  const auto sources = Types<float>{} + Types<double, int32_t, bfloat16>{};
  GIVES("astype", sources, nd::astype<float16>(x), nd::astype<bfloat16>(x), nd::astype<bool>(x),
        nd::astype<complex128>(x));
}
