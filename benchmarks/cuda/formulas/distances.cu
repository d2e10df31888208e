// Reductions of reductions.
#include "formula.hpp"

namespace bench {
namespace {

void define_distances() {
  define<float, float>("cosine_similarity",
                       [](const auto& x, const auto& y) { return nd::cosine_similarity(x, y); });

  define<float, float>("nearest_centre", [](const auto& points, const auto& centres) {
    return nd::argmin(nd::sum(nd::square(points.unsqueeze(1) - centres), -1), 1);
  });
}

const OnLoad on_load(define_distances);

}  // namespace
}  // namespace bench
