// A write that a user's function cuts short leaves the formulas that read its array stale.
#include <stdexcept>

#include "support/arrays.hpp"

namespace failed_writes_test {

struct ThrowingOnNegatives {
  float operator()(float x) const {
    if (x < 0) {
      throw std::domain_error("negative");
    }
    return x;
  }
};

TEST_CASE("formulas are stale after a write that a user's function cuts short") {
  const auto source = nd::ones<float>({1000});
  source(-1) = -1;
  const auto u = nd::zeros<float>({1000});
  const auto v = nd::zeros<float>({1000});
  const auto of_u = -u;
  const auto of_v = -v;
  const auto checked = nd::map(ThrowingOnNegatives{}, source);

  SECTION("assign") {
    CHECK_THROWS_AS(u.assign(checked), std::domain_error);
    CHECK_ERROR(nd::eval(of_u), nd::Error, "eval", "nd::eval");
    CHECK(nd::eval(of_v)(0) == 0);
  }
  SECTION("tie") {
    CHECK_THROWS_AS(nd::tie(u, v).assign(-source, checked), std::domain_error);
    CHECK_ERROR(nd::eval(of_u), nd::Error, "eval", "nd::eval");
    CHECK_ERROR(nd::eval(of_v), nd::Error, "eval", "nd::eval");
  }
}

}  // namespace failed_writes_test
