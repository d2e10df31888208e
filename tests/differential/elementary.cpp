#include "call.hpp"

void differential::add_elementary() {
  const auto floats = Types<float>{} + Types<double>{};
  const auto inexact = Types<float, complex64>{} + Types<double>{};
  const auto every_kind =
      Types<float, complex128>{} + Types<double, float16, bfloat16, uint8_t, int32_t>{};

  UNARY(sqrt, every_kind);
  UNARY(exp, every_kind);
  UNARY(expm1, inexact);
  UNARY(log, inexact);
  UNARY(log2, inexact);
  UNARY(log10, inexact);
  UNARY(log1p, inexact);
  UNARY(sin, inexact);
  UNARY(cos, inexact);
  UNARY(tan, inexact);
  UNARY(asin, inexact);
  UNARY(acos, inexact);
  UNARY(atan, inexact);
  UNARY(sinh, inexact);
  UNARY(cosh, inexact);
  UNARY(tanh, inexact);
  UNARY(asinh, inexact);
  UNARY(acosh, inexact);
  UNARY(atanh, inexact);

  UNARY(exp2, floats);
  UNARY(cbrt, floats);
  UNARY(rsqrt, floats);
  BINARY(atan2, floats);
  BINARY(hypot, floats);
  BINARY(logaddexp, floats);

  UNARY(relu, (Types<float>{} + Types<double, int8_t>{}));
  UNARY(sigmoid, floats);
  UNARY(silu, floats);
  UNARY(erf, floats);
  UNARY(gelu, (Types<float>{} + Types<double, bfloat16>{}));
  UNARY(gelu_tanh, floats);
}
