// Iterators visit the elements of any layout in row-major order, and handles stay small.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <vector>

#include "support/arrays.hpp"

namespace iterator_test {

using Floats = nd::NDArray<float>;
using Matrix = nd::NDArray<float, nd::Dim<2>>;

constexpr std::size_t word = sizeof(nd::index_t);

static_assert(std::random_access_iterator<Floats::iterator>);
static_assert(std::random_access_iterator<Matrix::iterator>);
static_assert(sizeof(Floats::iterator) <= 8 * word);
static_assert(sizeof(Floats) == sizeof(void*));
static_assert(sizeof(Matrix) <= 6 * word);
static_assert(sizeof(Floats() + Floats() * 2) <= word + sizeof(nd::DDim));
static_assert(sizeof(nd::layer_norm(Matrix() + Matrix())) <= 3 * word);

TEST_CASE("iterators step and jump to the elements of any layout") {
  test::Random random(41);
  for (int trial = 0; trial < 200; ++trial) {
    test::Shape shape(static_cast<std::size_t>(random.between(0, 4)));
    std::ranges::generate(shape, [&] { return random.between(random.one_in(9) ? 0 : 1, 4); });
    const test::Layout layout = random.source(shape);
    CAPTURE(layout);
    const Floats buffer = nd::empty<float>({test::reach(layout)});
    const Floats array = test::view(buffer, layout);
    const auto position_of = [&](const float& element) { return &element - buffer.data(); };
    const std::vector<test::Index> expected = test::positions(layout);

    REQUIRE(array.end() - array.begin() == std::ssize(expected));
    CHECK(std::ranges::equal(array, expected, {}, position_of));
    CHECK(std::equal(
        expected.rbegin(), expected.rend(), std::reverse_iterator(array.end()),
        [&](test::Index at, const float& element) { return position_of(element) == at; }));
    auto jumping = array.end();
    for (int jump = 0; jump < 4 && !expected.empty(); ++jump) {
      const test::Index to = random.between(0, std::ssize(expected) - 1);
      jumping += to - (jumping - array.begin());
      CHECK(position_of(*jumping) == expected[static_cast<std::size_t>(to)]);
      CHECK(&array.begin()[to] == &*jumping);
    }
  }
}

TEST_CASE("an iterator outlives the view that gave it") {
  const Floats x = {{3, 1, 2}, {6, 4, 5}};
  const auto first = x.transpose().begin();
  const auto last = x.transpose().end();
  std::sort(first, last, std::greater<>());
  CHECK_THAT(test::read(x), test::Equals({2, 3}, {6, 4, 2, 5, 3, 1}));
}

}  // namespace iterator_test
