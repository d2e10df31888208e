// A view of a formula computes only what it shows.
#include <set>
#include <string>

#include "support/arrays.hpp"

namespace shown_work_test {

using Floats = nd::NDArray<float>;

// Element (i, j) is 10 i + j. A kernel may repeat a call to fill its lanes, so calls are not
// counted.
struct Spied {
  template <nd::Expression E>
  std::set<float> computed_for(const E& view) {
    seen.clear();
    static_cast<void>(nd::eval(view));
    return seen;
  }

  [[nodiscard]] auto fused() {
    return nd::map([this](float value) { return *seen.insert(value).first; }, x);
  }

  // A function that is not trivially copyable is a loop of its own.
  [[nodiscard]] auto loop() {
    return nd::map([this, name = std::string()](float value) { return *seen.insert(value).first; },
                   x);
  }

  std::set<float> seen;
  Floats x = {{0, 1, 2, 3}, {10, 11, 12, 13}, {20, 21, 22, 23}};
};

using Values = std::set<float>;

TEST_CASE_METHOD(Spied, "a view of elementwise work computes its own elements") {
  const auto formula = fused() + 1;
  const auto row = formula.slice(1);
  CHECK(seen.empty());
  CHECK(computed_for(row) == Values{10, 11, 12, 13});
  CHECK(computed_for(formula.slice(nd::range(0, 3, 2), -1)) == Values{3, 23});
  CHECK(computed_for(nd::diagonal(nd::flip(formula, 1))) == Values{3, 12, 21});
  CHECK(computed_for(nd::sliding_window_view(row, 2).slice(2)) == Values{12, 13});
  CHECK(computed_for(row.broadcast_to(nd::DDim{5, 4}).slice(nd::all, 0)) == Values{10});
  CHECK(computed_for(formula.reshape({6, 2}).slice(3)) == Values{12, 13});
  CHECK(computed_for(formula.transpose().reshape({12}).slice(nd::range(3, 6))) ==
        Values{1, 11, 21});
  CHECK(computed_for(formula.slice(nd::range(0, 0))).empty());
}

TEST_CASE_METHOD(Spied, "a view of a reduction or a normalisation computes its own rows") {
  CHECK(computed_for(nd::sum(fused(), 0).slice(2)) == Values{2, 12, 22});
  CHECK(computed_for(nd::sum(fused(), 1).slice(nd::range(0, 3, 2)).slice(1)) ==
        Values{20, 21, 22, 23});
  CHECK(computed_for(nd::layer_norm(fused()).slice(1, nd::range(2))) == Values{10, 11, 12, 13});
}

TEST_CASE_METHOD(Spied, "a view of a user's loop computes its own elements") {
  CHECK(computed_for(loop().slice(nd::range(1, 3), nd::range(0, 4, 3))) == Values{10, 13, 20, 23});
}

}  // namespace shown_work_test
