#include <numeric>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/core/inline_vector.hpp>

TEST_CASE("an InlineVector keeps its elements as it outgrows its inline storage") {
  std::vector<int> expected(100);
  std::iota(expected.begin(), expected.end(), 0);

  ndfuse::detail::InlineVector<int, 4> vector;
  for (int value = 0; value < 5; ++value) {
    vector.push_back(value);
  }
  vector.append(expected.data() + 5, 95);
  CHECK(std::vector<int>(vector.begin(), vector.end()) == expected);

  vector.truncate(1);
  vector.push_back(vector[0]);
  CHECK(std::vector<int>(vector.begin(), vector.end()) == std::vector<int>{0, 0});
}
