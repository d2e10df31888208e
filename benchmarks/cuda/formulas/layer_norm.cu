// Layer norm.
#include "formula.hpp"

namespace bench {
namespace {

void define_layer_norm() {
  const auto layer_norm = [](const auto& x, const auto& weight, const auto& bias) {
    return nd::layer_norm(x, weight, bias);
  };
  define<float, float, float>("layer_norm", layer_norm);
  define<bfloat16, bfloat16, bfloat16>("layer_norm", layer_norm);
  define<float16, float16, float16>("layer_norm", layer_norm);
  define<double, double, double>("layer_norm", layer_norm);
}

const OnLoad on_load(define_layer_norm);

}  // namespace
}  // namespace bench
