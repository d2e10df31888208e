// Softmax over the second axis, whatever the rank.
#include "formula.hpp"

namespace bench {
namespace {

void define_softmax() {
  const auto softmax = [](const auto& x) { return nd::softmax(x, 1); };
  define<float>("softmax", softmax);
  define<bfloat16>("softmax", softmax);
  define<float16>("softmax", softmax);
  define<double>("softmax", softmax);
}

const OnLoad on_load(define_softmax);

}  // namespace
}  // namespace bench
