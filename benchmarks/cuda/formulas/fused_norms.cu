// Layer norm, fused with what comes before and after it.
#include "formula.hpp"

namespace bench {
namespace {

void define_fused_norms() {
  const auto add_layer_norm = [](const auto& x, const auto& residual, const auto& weight,
                                 const auto& bias) {
    return nd::layer_norm(x + residual, weight, bias);
  };
  define<float, float, float, float>("add_layer_norm", add_layer_norm);
  define<bfloat16, bfloat16, bfloat16, bfloat16>("add_layer_norm", add_layer_norm);

  define<float, float, float, float>("embedding_head", [](const auto& x, const auto& residual,
                                                          const auto& weight, const auto& bias) {
    return nd::normalize(nd::layer_norm(x + residual, weight, bias));
  });
}

const OnLoad on_load(define_fused_norms);

}  // namespace
}  // namespace bench
