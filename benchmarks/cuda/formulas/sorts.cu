// Sorts along the last axis.
#include "formula.hpp"

namespace bench {
namespace {

void define_sorts() {
  const auto sort = [](const auto& x) { return nd::sort(x); };
  define<float>("sort", sort);
  define<float16>("sort", sort);

  define<float>("argsort", [](const auto& x) { return nd::argsort(x); });
}

const OnLoad on_load(define_sorts);

}  // namespace
}  // namespace bench
