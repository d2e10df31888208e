// Prefix sums, and the functions whose result has a size that depends on the elements.
#include "formula.hpp"

namespace bench {
namespace {

void define_scans() {
  const auto first_axis_scan = [](const auto& x) { return nd::cumulative_sum(x, 0); };
  define<float>("first_axis_scan", first_axis_scan);
  define<double>("first_axis_scan", first_axis_scan);

  define<float>("row_scan", [](const auto& x) { return nd::cumulative_sum(x, 1); });

  define<float>("above_one", [](const auto& x) { return nd::masked_select(x, x > 1); });

  define<std::int64_t>("unique", [](const auto& x) { return nd::unique_values(x); });
}

const OnLoad on_load(define_scans);

}  // namespace
}  // namespace bench
