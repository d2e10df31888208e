// Reductions with one state cross a tile in bands of rows. These shapes end a band, a batch and a
// tile in every way.
#include <algorithm>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "support/arrays.hpp"

TEST_CASE("a reduction down the columns takes each element once") {
  for (const int rows : {1, 7, 8, 9, 24, 255, 256, 257, 600}) {
    for (const int columns : {3, 16, 17, 40, 67, 4099}) {
      const auto x = nd::empty<float>({rows, columns});
      std::vector<float> sums(static_cast<std::size_t>(columns), 0);
      std::vector<float> peaks = sums;
      for (std::size_t at = 0; at < static_cast<std::size_t>(x.size()); ++at) {
        // Whole numbers, so that the sums are exact in any order.
        const float element = x.data()[at] = static_cast<float>(at * 7919 % 1009);
        const std::size_t column = at % sums.size();
        sums[column] += element;
        peaks[column] = std::max(peaks[column], element);
      }
      CAPTURE(rows, columns);
      CHECK(std::ranges::equal(nd::eval(nd::sum(x, 0)), sums));
      CHECK(std::ranges::equal(nd::eval(nd::max(x, 0)), peaks));
    }
  }
}
