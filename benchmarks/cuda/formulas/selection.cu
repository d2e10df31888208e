// Order statistics.
#include "formula.hpp"

namespace bench {
namespace {

void define_selection() {
  define<float>("top_8", [](const auto& x) { return nd::topk(x, 8).values; });

  define<float>("top_50", [](const auto& x) { return nd::topk(x, 50).values; });

  define<float>("top_100", [](const auto& x) { return nd::topk(x, 100).values; });

  define<float>("median", [](const auto& x) { return nd::median(x); });
}

const OnLoad on_load(define_selection);

}  // namespace
}  // namespace bench
