// Reductions that look for the largest element.
#include "formula.hpp"

namespace bench {
namespace {

void define_extremes() {
  define<float>("row_argmax", [](const auto& x) { return nd::argmax(x, 1); });

  define<float16>("column_max", [](const auto& x) { return nd::max(x, 0); });

  define<bfloat16>("logsumexp", [](const auto& x) { return nd::logsumexp(x, 1); });

  define<bfloat16>("log_softmax", [](const auto& x) { return nd::log_softmax(x, 1); });
}

const OnLoad on_load(define_extremes);

}  // namespace
}  // namespace bench
