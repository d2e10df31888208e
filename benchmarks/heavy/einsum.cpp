// ndfuse's side of `heavy_calls.py einsum`.
#include <vector>

#include <ndfuse/einsum.hpp>

#include "repeated.hpp"

extern "C" void ndfuse_einsum(std::int64_t count, const Borrowed* out, const char* subscripts,
                              const Borrowed* operands, std::int64_t operand_count) {
  std::vector<nd::NDArray<float>> x;
  for (const Borrowed& operand : std::span(operands, static_cast<std::size_t>(operand_count))) {
    x.push_back(operand.as<float>());
  }
  repeat(count, *out, [&] {
    if (x.size() == 1) {
      return nd::einsum(subscripts, x[0]);
    }
    return x.size() == 2 ? nd::einsum(subscripts, x[0], x[1]) : nd::einsum(subscripts, x);
  });
}
