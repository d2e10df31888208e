// Norms of rows with one statistic, and one that the user spells out.
#include "formula.hpp"

namespace bench {
namespace {

void define_other_norms() {
  define<bfloat16, bfloat16>("rms_norm", [](const auto& x, const auto& weight) {
    return nd::rms_norm(x, weight, {.eps = 1e-5});
  });

  define<float16, float16>("rms_norm_of_queries", [](const auto& x, const auto& weight) {
    return nd::rms_norm(x.slice(all, range(0, weight.size())), weight, {.eps = 1e-5});
  });

  define<float>("normalize", [](const auto& x) { return nd::normalize(x, {.axis = 1}); });

  define<float>("standardize", [](const auto& x) {
    return (x - nd::mean(x, -1, keepdims)) / nd::sqrt(nd::var(x, -1, keepdims) + 1e-5F);
  });
}

const OnLoad on_load(define_other_norms);

}  // namespace
}  // namespace bench
