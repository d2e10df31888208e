// softmax has an exponential of its own, for exponents that are not positive.
#include <cmath>
#include <limits>

#include <catch2/catch_template_test_macros.hpp>

#include "support/arrays.hpp"

TEMPLATE_TEST_CASE("softmax is accurate through the subnormals to 0", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  constexpr int count = 2000;
  const TestType highest = std::log(Limits::min()) + 5;
  const auto x = nd::empty<TestType>({count});
  x.data()[0] = 0;  // The others are too small to change the sum from 1.
  for (int index = 1; index < count; ++index) {
    x.data()[index] = highest - static_cast<TestType>(index) / 32;
  }
  const auto weights = nd::eval(nd::softmax(x));
  for (int index = 0; index < count; ++index) {
    const TestType wanted = std::exp(x.data()[index]);
    CAPTURE(x.data()[index]);
    REQUIRE(std::abs(weights.data()[index] - wanted) <=
            2 * Limits::epsilon() * wanted + Limits::denorm_min());
  }
  CHECK(weights.data()[count - 1] == 0);
}
