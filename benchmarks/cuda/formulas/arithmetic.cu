// Arithmetic on whole arrays and broadcasts.
#include "formula.hpp"

namespace bench {
namespace {

void define_arithmetic() {
  const auto add = [](const auto& x, const auto& y) { return x + y; };
  define<float, float>("add", add);
  define<bfloat16, bfloat16>("add", add);
  define<float16, float16>("add", add);
  define<double, double>("add", add);

  define<float>("to_bfloat16", [](const auto& x) { return nd::cast<bfloat16>(x); });

  define<float, float>("choose",
                       [](const auto& x, const auto& y) { return nd::where(x > 0, x, y * 0.1F); });

  const auto gate = [] NDFUSE_FN(float x, float y) { return x < 0 ? y : x * y; };
  define<float, float>("gate",
                       [gate](const auto& x, const auto& y) { return nd::map(gate, x, y); });
}

const OnLoad on_load(define_arithmetic);

}  // namespace
}  // namespace bench
