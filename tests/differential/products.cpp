#include "call.hpp"

void differential::add_products() {
  GIVES("matmul", (Types<float, float16, int8_t>{} + Types<complex128, bool>{}),
        nd::matmul(x, like(x, c, 1)));
  GIVES("mixed_matmul", Types<int8_t>{}, nd::matmul(x, c.array<float>(1)));
  GIVES("vecdot", (Types<float>{} + Types<complex128, int8_t>{}),
        nd::vecdot(x, like(x, c, 1), c.integer(2)));
  GIVES("tensordot", Types<float>{}, nd::tensordot(x, like(x, c, 1), c.list(2), c.list(3)));
  GIVES("tensordot_count", Types<float>{}, nd::tensordot(x, like(x, c, 1), c.integer(2)));
  GIVES("cross", (Types<float>{} + Types<int8_t, complex64>{}),
        nd::cross(x, like(x, c, 1), c.integer(2)));
  GIVES("kron", Types<float>{}, nd::kron(x, like(x, c, 1)));
  GIVES("trace", (Types<float>{} + Types<int8_t>{}), nd::trace(x, c.integer(1)));
  GIVES("outer", Types<float>{}, nd::outer(x, like(x, c, 1)));
}
