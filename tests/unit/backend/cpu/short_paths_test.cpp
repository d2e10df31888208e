// Small statements skip the planner. On both sides of each limit at which they stop doing so, they
// have the reference's values and the planner's bits.
#include <cstdint>
#include <utility>
#include <vector>

#include "support/arrays.hpp"
#include "support/reference.hpp"

namespace short_paths {

namespace reference = test::reference;
using test::Equals;
using test::Index;
using test::read;
using Floats = nd::NDArray<float>;

// Beside a batch, the scratch memory of each path, and the size at which threads start.
const std::vector<Index> lengths = {1,  2,  3,    4,    7,    8,    9,    15,   16,      17,     31,
                                    33, 65, 1024, 1025, 2048, 2049, 4096, 4097, 262'143, 262'144};

// Gaps between the rows and between the planes leave only the planner.
template <nd::Expression E>
test::Tensor planned(const E& formula) {
  const nd::DDim shape = formula.shape();
  const Floats out = nd::empty<float>(nd::DDim{2, shape[1] + 1, shape[2] + 1})
                         .slice(nd::all, nd::range(-1), nd::range(-1));
  out.assign(formula);
  return read(out);
}

TEST_CASE("one run of elements, at any step and beside any limit") {
  test::Random random(31);
  for (const Index length : lengths) {
    const auto run = [&](Index step) {
      return test::Layout{{length}, {step}, step < 0 ? (1 - length) * step : 0};
    };
    for (const auto& [from, to] : {std::pair{1, 1}, {2, 1}, {1, 3}, {-1, -2}}) {
      if (length > 5000 && from != 1) {
        continue;
      }
      CAPTURE(length, from, to);
      const auto a = test::sample(random.values({length}), run(from));
      const auto b = test::sample(random.values({length}), run(1));
      const test::Destination<float> out(run(to));
      out.array().assign(a.array * 2 + b.array);
      out.array() += b.array;
      CHECK_THAT(out.values(), Equals(a.values * 2 + b.values + b.values));
    }
  }
}

TEST_CASE("a run that overlaps its destination is read first") {
  test::Random random(32);
  for (const Index length : lengths) {
    const test::Tensor before = random.values({2 * length + 1});
    const test::Layout to{{length}, {1}, 1};
    for (const test::Layout& from : {test::Layout{{length}, {1}, 0},
                                     {{length}, {1}, 2},
                                     {{length}, {2}, 1},
                                     {{length}, {-1}, length}}) {
      CAPTURE(length, from);
      const Floats buffer = test::array(before);
      test::view(buffer, to) += test::view(buffer, from);
      const test::Tensor sums = test::gather(before, to) + test::gather(before, from);
      CHECK_THAT(read(buffer), Equals(test::scatter(before, to, sums)));
      if (length > 5000) {
        break;
      }
    }
  }
}

TEST_CASE("a short run whose operands are narrower or wider than its result") {
  test::Random random(33);
  for (const Index length : {1, 3, 15, 17, 63, 65}) {
    const test::Tensor values = random.values({length}, {.low = 1, .high = 100, .step = 1});
    const test::Destination<float> wider({{length}, {1}});
    wider.array().assign(test::array<std::uint8_t>(values));
    CHECK_THAT(wider.values(), Equals(values));
    const test::Destination<std::uint8_t> narrower({{length}, {1}});
    narrower.array().assign(nd::cast<std::uint8_t>(test::array<double>(values)));
    CHECK_THAT(narrower.values(), Equals(values));
  }
}

TEST_CASE("one tile has the bits of the planner") {
  test::Random random(34);
  for (const Index rows : {2, 3, 9, 40}) {
    for (const Index columns : {1, 2, 3, 7, 8, 15, 16, 17, 33, 64, 77, 255, 1024, 1025}) {
      CAPTURE(rows, columns);
      const test::Tensor values = random.values({2, rows, columns}, {.step = 0.001});
      const test::Tensor weights = random.values({columns});
      const Floats x = test::array(values);
      const Floats w = test::array(weights);
      const auto check = [&](const auto& formula, const test::Tensor& expected) {
        CHECK_THAT(read(formula), Equals(expected, {.relative = 1e-4, .absolute = 2e-4}));
        CHECK_THAT(read(formula), Equals(planned(formula)));
      };
      check(x * 2 + w, values * 2 + weights);
      check(nd::sum(x, -1, nd::keepdims), reference::sum(values, {2}));
      check(x - nd::sum(x, -1, nd::keepdims), values - reference::sum(values, {2}));
      check(nd::layer_norm(x), reference::layer_norm(values, {2}));

      const test::Tensor normalised = read(nd::layer_norm(x));
      x.assign(nd::layer_norm(x));
      CHECK_THAT(read(x), Equals(normalised));
    }
  }
}

}  // namespace short_paths
