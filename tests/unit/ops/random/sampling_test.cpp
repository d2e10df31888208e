// Generator's state, choice and shuffle. tests/differential restates their streams.
#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "support/arrays.hpp"

TEST_CASE("a generator resumes from its state, and a failed call leaves that alone") {
  nd::Generator generator(3);
  const auto draw = [](nd::Generator& from) {
    return test::read(from.choice(1000, {9}, {}, test::Place{}));
  };
  draw(generator);
  const nd::Generator::State state = generator.state();
  CHECK(state == nd::Generator::State{3, 1});
  const auto next = draw(generator);
  nd::Generator resumed(state);
  CHECK_THAT(draw(resumed), test::Equals(next));

  generator.set_state(state);
  const auto v = test::array({3}, {1, 2, 3});
  CHECK_ERROR(generator.choice(v, {4}, {.replace = false}), nd::ValueError, "choice", "4 of 3");
  CHECK_ERROR(generator.choice(v.slice(nd::range(0)), {1}), nd::ValueError, "choice", "1 of 0");
  CHECK_ERROR(generator.choice(v, {1}, {.p = {1, 1}}), nd::ShapeError, "choice", "(2)");
  CHECK_ERROR(generator.choice(v, {1}, {.p = {1, -1, 1}}), nd::ValueError, "choice", "from -1");
  CHECK_ERROR(generator.choice(v, {1}, {.p = {1, test::not_a_number, 1}}), nd::ValueError, "choice",
              "nan");
  CHECK_ERROR(generator.choice(v, {2}, {.replace = false, .p = {0, 1, 0}}), nd::ValueError,
              "choice", "fewer than 2");
  CHECK_ERROR(generator.shuffle(v, 1), nd::IndexError, "shuffle", "axis 1");
  CHECK_THAT(draw(generator), test::Equals(next));
}

TEST_CASE("a sample without replacement is the start of a shuffle, on every place") {
  // On the host, a small share of the numbers is found without listing them.
  for (const test::Index size : {0, 1, 150, 5000}) {
    const auto all = nd::Generator(size).choice(5000, {5000}, {.replace = false});
    const auto some = nd::Generator(size).choice(5000, {size}, {.replace = false}, test::Place{});
    CHECK(std::ranges::equal(some.to(nd::Cpu{}), all.slice(nd::range(size))));
    std::ranges::sort(all);
    CHECK(std::ranges::adjacent_find(all) == all.end());
    CHECK((all(0) == 0 && all(-1) == 4999));
  }
}

TEST_CASE("shuffle moves whole rows, and is a write") {
  const auto x = test::array({4, 2}, {0, 0, 1, 1, 2, 2, 3, 3});
  const auto v = test::array({4}, {0, 1, 2, 3});
  const auto order = test::read(nd::Generator(2).choice(4, {4}, {.replace = false}, test::Place{}));
  REQUIRE_FALSE(std::ranges::is_sorted(order.values));
  CHECK_THAT(test::read(nd::Generator(2).permutation(v)), test::Equals(order));

  const auto formula = v + v;
  nd::Generator(2).shuffle(v);
  nd::Generator(2).shuffle(x);
  CHECK_THAT(test::read(v), test::Equals(order));
  CHECK_THAT(test::read(x.slice(nd::all, 0)), test::Equals(order));
  CHECK_THAT(test::read(x.slice(nd::all, 1)), test::Equals(order));
  CHECK_THROWS_AS(nd::eval(formula), nd::Error);
  CHECK_THROWS_AS(nd::Generator(2).shuffle(v.flatten()), nd::Error);
}

TEST_CASE("samples have the frequencies that they should") {
  // Each count must lie within four standard deviations of its mean.
  const auto check = [](const std::map<double, int>& counts, const std::map<double, double>& shares,
                        double draws) {
    REQUIRE(counts.size() == shares.size());
    for (const auto& [value, share] : shares) {
      CHECK(std::abs(counts.at(value) - share * draws) < 4 * std::sqrt(share * draws));
    }
  };
  nd::Generator generator(11);
  const auto weights = test::array<double>({4}, {1, 0, 2, 5});
  std::map<double, int> weighted;
  const auto by_weight = test::read(generator.choice(4, 4000, {.p = weights}, test::Place{}));
  for (const double i : by_weight.values) {
    ++weighted[i];
  }
  check(weighted, {{0, 1.0 / 8}, {2, 2.0 / 8}, {3, 5.0 / 8}}, 4000);

  // A quarter of all 32-bit words would favour the multiples of 3 here.
  const test::Index count = test::Index{3} << 30;
  std::map<double, int> remainders;
  const auto large = test::read(generator.choice(count, 4000, {}, test::Place{}));
  for (const double i : large.values) {
    ++remainders[std::fmod(i, 3)];
  }
  check(remainders, {{0, 1.0 / 3}, {1, 1.0 / 3}, {2, 1.0 / 3}}, 4000);

  std::map<double, int> orders;
  for (int turn = 0; turn < 3000; ++turn) {
    const auto order = generator.choice(3, {3}, {.replace = false});
    ++orders[static_cast<double>(10 * order(0) + order(1))];
  }
  const double sixth = 1.0 / 6;
  check(orders, {{1, sixth}, {2, sixth}, {10, sixth}, {12, sixth}, {20, sixth}, {21, sixth}}, 3000);

  const auto ranked =
      generator.choice(4, {3}, {.replace = false, .p = {1e-9, 0, 1e9, 1}}, test::Place{});
  CHECK_THAT(test::read(ranked), test::Equals({3}, {2, 3, 0}));
}
