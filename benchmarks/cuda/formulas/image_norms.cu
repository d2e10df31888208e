// Statistics over several axes of NCHW images.
#include "formula.hpp"

namespace bench {
namespace {

void define_image_norms() {
  define<bfloat16, bfloat16, bfloat16>("silu_group_norm",
                                       [](const auto& x, const auto& weight, const auto& bias) {
                                         return nd::silu(nd::group_norm(x, 32, weight, bias));
                                       });

  define<float16>("centre_channels",
                  [](const auto& x) { return x - nd::mean(x, {0, 2, 3}, keepdims); });

  define<float>("channel_variance", [](const auto& x) { return nd::var(x, {0, 2, 3}); });

  define<float16>("average_pool", [](const auto& x) { return nd::mean(x, {2, 3}); });
}

const OnLoad on_load(define_image_norms);

}  // namespace
}  // namespace bench
