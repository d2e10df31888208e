// Maps of views that are shifted, stepped or reversed.
#include "formula.hpp"

namespace bench {
namespace {

void define_slices() {
  define<float>("stencil", [](const auto& x) {
    const auto before = range(0, -2);
    const auto inner = range(1, -1);
    const auto after = range(2, none);
    return (x.slice(before, inner) + x.slice(after, inner) + x.slice(inner, before) +
            x.slice(inner, after)) *
           0.25F;
  });

  define<float16>("differences",
                  [](const auto& x) { return x.slice(range(1, none)) - x.slice(range(0, -1)); });

  define<float>("even_times_odd", [](const auto& x) {
    return x.slice(all, range(0, none, 2)) * x.slice(all, range(1, none, 2));
  });

  define<bfloat16>("mirror", [](const auto& x) { return nd::flip(x, 1).clone(); });

  define<float, float>("concatenate",
                       [](const auto& x, const auto& y) { return nd::concatenate({x, y}, 1); });

  define<float>("pad", [](const auto& x) { return nd::pad(x, {{1, 1}, {1, 1}}); });
}

const OnLoad on_load(define_slices);

}  // namespace
}  // namespace bench
