#include <ndfuse/einsum.hpp>

#include "call.hpp"

namespace differential {
namespace {

// The second argument is the codes of the subscripts' characters.
std::string subscripts_of(const Call& call) {
  const auto* const codes = static_cast<const int64_t*>(call.arguments[1].buffer);
  std::string text;
  for (int64_t index = 0; index < call.arguments[1].buffer_size; ++index) {
    text += static_cast<char>(codes[index]);
  }
  return text;
}

// The third is the number of further operands, which follow it.
template <class T>
std::vector<Array<T>> einsum_operands(const Array<T>& first, const Call& call) {
  std::vector<Array<T>> operands{first};
  for (int index = 0; index < call.integer(2); ++index) {
    operands.push_back(call.array<T>(3 + index));
  }
  return operands;
}

}  // namespace
}  // namespace differential

void differential::add_einsum() {
  GIVES("einsum", (Types<float, float16, int8_t>{} + Types<complex128, bool>{}),
        nd::einsum(subscripts_of(c), einsum_operands(x, c)));
  GIVES("mixed_einsum", Types<int8_t>{},
        nd::einsum(subscripts_of(c), x, c.array<float>(2), c.real(3)));
}
