// Joins whose result is large enough to be written in slabs.
#include <tuple>

#include "support/arrays.hpp"

TEST_CASE("narrow parts join across slabs") {
  constexpr nd::index_t length = 100'003;
  const nd::NDArray<float> v = nd::empty<float>({length});
  for (nd::index_t row = 0; row < length; ++row) {
    v(row) = static_cast<float>(row);
  }
  const auto pairs = nd::column_stack({v, nd::flip(v)});
  const auto table = nd::column_stack(std::tuple(pairs, v + v));
  const auto plane = nd::dstack({v, v.unsqueeze(0)});
  nd::index_t wrong = 0;
  for (nd::index_t row = 0; row < length; ++row) {
    const bool is_right = table(row, 0) == v(row) && table(row, 1) == v(-1 - row) &&
                          table(row, 2) == 2 * v(row) && plane(0, row, 0) == v(row) &&
                          plane(0, row, 1) == v(row);
    wrong += is_right ? 0 : 1;
  }
  CHECK(wrong == 0);
}
