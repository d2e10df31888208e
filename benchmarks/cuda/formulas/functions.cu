// Elementary functions and activations.
#include "formula.hpp"

namespace bench {
namespace {

void define_functions() {
  define<bfloat16, bfloat16>("biased_gelu",
                             [](const auto& x, const auto& bias) { return nd::gelu(x + bias); });

  define<bfloat16>("swiglu", [](const auto& x) {
    const nd::index_t half = x.shape(1) / 2;
    return nd::silu(x.slice(all, range(0, half))) * x.slice(all, range(half, none));
  });

  define<float, float>("elementary", [](const auto& x, const auto& y) {
    return nd::exp(x) * nd::sin(y) + nd::tanh(x);
  });

  define<float, float>("power",
                       [](const auto& x, const auto& y) { return nd::pow(nd::abs(x), y); });
}

const OnLoad on_load(define_functions);

}  // namespace
}  // namespace bench
