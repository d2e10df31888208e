// Changes in the order of axes.
#include "formula.hpp"

namespace bench {
namespace {

void define_transposes() {
  define<float, float>("add_transposed",
                       [](const auto& x, const auto& y) { return x + y.transpose(); });

  const auto transpose = [](const auto& x) { return x.transpose().clone(); };
  define<bfloat16>("transpose", transpose);
  define<double>("transpose", transpose);

  define<bfloat16>("channels_last", [](const auto& x) { return x.permute({0, 2, 3, 1}).clone(); });

  define<float16>("split_heads", [](const auto& x) { return x.permute({0, 2, 1, 3}).clone(); });

  define<std::uint8_t>("image_to_planes",
                       [](const auto& x) { return x.permute({0, 3, 1, 2}) / 255.F; });
}

const OnLoad on_load(define_transposes);

}  // namespace
}  // namespace bench
