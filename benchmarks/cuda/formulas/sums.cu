// Sums along and across memory.
#include "formula.hpp"

namespace bench {
namespace {

void define_sums() {
  define<float>("total", [](const auto& x) { return nd::sum(x, keepdims); });

  define<float>("row_sums", [](const auto& x) { return nd::sum(x, 1); });

  const auto column_sums = [](const auto& x) { return nd::sum(x, 0); };
  define<float>("column_sums", column_sums);
  define<bfloat16>("column_sums", column_sums);

  define<double>("outer_sums", [](const auto& x) { return nd::sum(x, {0, 2}); });

  define<float>("row_variance", [](const auto& x) { return nd::var(x, 1); });
}

const OnLoad on_load(define_sums);

}  // namespace
}  // namespace bench
