// Joins whose result is large enough to be written in slabs, in batches or in long pieces.
#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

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

TEST_CASE("contiguous parts are interleaved, or copied in long pieces") {
  struct Case {
    nd::index_t parts;
    nd::index_t rows;
    nd::index_t columns;
  };
  for (const Case each : {Case{2, 63, 1}, Case{2, 64, 1}, Case{3, 65, 1}, Case{4, 70'001, 1},
                          Case{5, 99, 1}, Case{2, 99, 2}, Case{3, 5, 4097}}) {
    CAPTURE(each.parts, each.rows, each.columns);
    const auto whole = nd::empty<std::uint8_t>({each.rows, each.parts * each.columns});
    for (nd::index_t at = 0; at < whole.size(); ++at) {
      whole.data()[at] = static_cast<std::uint8_t>(at % 251);
    }
    std::vector<nd::NDArray<std::uint8_t>> parts;
    for (nd::index_t first = 0; first < whole.shape(1); first += each.columns) {
      parts.emplace_back(whole.slice(nd::all, nd::range(first, first + each.columns)).clone());
    }
    const auto joined = nd::concatenate(parts, 1);
    REQUIRE(joined.shape() == whole.shape());
    CHECK(std::equal(whole.data(), whole.data() + whole.size(), joined.data()));
  }
}
