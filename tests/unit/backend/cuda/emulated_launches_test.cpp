// Which launches an expression makes, and that their shape and thread order change no result.
#include <cstddef>
#include <cstdint>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <cuda_emulator.hpp>

#include "row_functions.hpp"
#include "stream.hpp"
#include "support/products.hpp"

namespace {

namespace reference = test::reference;
using Catch::Matchers::ContainsSubstring;
using test::Equals;
using test::Index;
using test::read;
using test::RowFunction;
using test::RowProblem;
using test::Tensor;

// What the action alone costs, once its kernels have run.
template <class Action>
cuda_emulator::Counters cost_of(Action action) {
  nd::synchronize(nd::Cuda{});
  cuda_emulator::reset_counters();
  action();
  nd::synchronize(nd::Cuda{});
  cuda_emulator::Counters cost = cuda_emulator::counters();
  --cost.synchronizations;
  return cost;
}

test::Sample<float> dense(test::Random& random, const test::Shape& shape) {
  return test::sample(random.values(shape), test::row_major(shape));
}

test::Sample<float> transposed(test::Random& random, Index matrices, Index rows, Index columns) {
  const test::Shape shape{matrices, rows, columns};
  return test::sample(random.values(shape), {shape, {rows * columns, 1, rows}});
}

// How many times each element of a row is loaded or stored. The written norm names its input four
// times, and loads it once.
std::size_t accesses_per_element(RowFunction function) {
  switch (function) {
    case RowFunction::layer_norm:
      return 5;
    case RowFunction::softmax:
      return 3;
    default:
      return 2;
  }
}

// Checks one product of dense arrays, or of views of them, and returns what it cost.
cuda_emulator::Counters cost_of_product(const test::Layout& a_layout,
                                        const test::Layout& b_layout) {
  test::Random random(51);
  const auto a = test::sample(random.values(a_layout.shape), a_layout);
  const auto b = test::sample(random.values(b_layout.shape), b_layout);
  const test::Tensor expected = test::matrix_product(a.values, b.values);
  const auto out = nd::empty<float>(expected.shape, nd::Cuda{});
  cuda_emulator::reset_counters();
  nd::matmul(a.array, b.array, out);
  const cuda_emulator::Counters cost = cuda_emulator::counters();
  CHECK_THAT(test::read(out), test::Equals(expected));
  return cost;
}

}  // namespace

TEST_CASE("a row function is one launch of 16-byte accesses, with no temporary and no wait") {
  test::Random random(31);
  for (const Index columns : {8, 768, 4096, 16384}) {
    const RowProblem problem(random, 3, columns);
    for (const RowFunction function : test::row_functions) {
      CAPTURE(columns, function);
      const auto cost = cost_of([&] { problem.run(function); });
      CHECK(cost.launches == 1);
      CHECK(cost.allocations == 0);
      CHECK(cost.copies == 0);
      CHECK(cost.synchronizations == 0);
      const auto packs = static_cast<std::size_t>(3 * columns / 4);
      CHECK(cost.accesses_16_bytes == packs * accesses_per_element(function));
      CHECK_THAT(problem.result(), problem.expected(function));
    }
  }
}

TEST_CASE("the length of a row picks its tier") {
  struct Tier {
    Index columns;
    unsigned blocks;  // For four rows.
    unsigned threads;
    unsigned cluster_size;
    bool shares_memory;
    bool packed;
  };
  const Tier tiers[] = {{1024, 1, 128, 1, false, true},  {1023, 1, 128, 1, false, false},
                        {1028, 4, 64, 1, true, true},    {4096, 4, 128, 1, true, true},
                        {4100, 4, 256, 1, true, true},   {16384, 8, 256, 2, true, true},
                        {16388, 12, 256, 3, true, true}, {50257, 28, 256, 7, true, false},
                        {131072, 32, 512, 8, true, true}};
  test::Random random(32);
  for (const Tier& tier : tiers) {
    const RowProblem problem(random, 4, tier.columns);
    const auto cost = cost_of([&] { problem.run(RowFunction::normalize); });
    CAPTURE(tier.columns);
    CHECK(cost.launches == 1);
    CHECK(cost.allocations == 0);
    CHECK(cost.last_grid.x == tier.blocks);
    CHECK(cost.last_block.x == tier.threads);
    CHECK(cost.last_cluster_size == tier.cluster_size);
    CHECK((cost.last_shared_bytes > 0) == tier.shares_memory);
    CHECK((cost.accesses_16_bytes > 0) == tier.packed);
  }
  const RowProblem longer(random, 1, 131076);
  CHECK(cost_of([&] { longer.run(RowFunction::normalize); }).launches == 3);
}

TEST_CASE("without clusters, one block takes the chunks of a long row in turn") {
  cuda_emulator::settings().architecture = 75;
  test::Random random(39);
  for (const Index columns : {16384, 16385, 16388, 32772, 131072, 131076}) {
    const RowProblem problem(random, columns < 20000 ? 2 : 1, columns);
    for (const RowFunction function : test::row_functions) {
      CAPTURE(columns, function);
      cuda_emulator::settings().order_seed = static_cast<std::uint64_t>(columns);
      const auto cost = cost_of([&] { problem.run(function); });
      CHECK((cost.launches == 1) == (columns <= 131072));
      CHECK((cost.allocations == 0) == (columns <= 131072));
      CHECK_THAT(problem.result(), problem.expected(function));
    }
  }
}

TEST_CASE("a row that is taken in turns has all but its last chunk read twice") {
  cuda_emulator::settings().architecture = 75;
  test::Random random(42);
  constexpr Index chunk = 16384;
  const auto x = dense(random, {2, 3 * chunk});
  const auto cost = cost_of([&] { x.array.assign(nd::normalize(x.array)); });
  CHECK(cost.last_grid.x == 2);
  CHECK(cost.accesses_16_bytes == 2 * (5 + 3) * chunk / 4);
  CHECK_THAT(read(x.array), Equals(reference::normalize(x.values, 1), {.relative = 2e-6}));
}

TEST_CASE("a reduction of row functions is one launch when its rows are taken in turns") {
  cuda_emulator::settings().architecture = 75;
  test::Random random(43);
  for (const Index columns : {16388, 40001}) {
    const auto a = dense(random, {2, columns});
    const auto b = dense(random, {1, columns});
    const Tensor products = reference::normalize(a.values, 1) * reference::normalize(b.values, 1);
    const Tensor expected = reference::without_axes(reference::sum(products, {1}), {1});
    test::Array<float> result;
    CAPTURE(columns);
    CHECK(cost_of([&] { result = nd::eval(nd::cosine_similarity(a.array, b.array)); }).launches ==
          1);
    CHECK_THAT(read(result), Equals(expected, {.absolute = 1e-6}));
  }
}

TEST_CASE("an array that a formula repeats is loaded once, and a shifted view of it is not") {
  test::Random random(44);
  const auto x = dense(random, {2048});
  const auto y = dense(random, {2048});
  const auto check = [](const auto& formula, std::size_t arrays, const Tensor& expected) {
    test::Array<float> result;
    const auto cost = cost_of([&] { result = nd::eval(formula); });
    CHECK(cost.accesses_16_bytes == (arrays + 1) * expected.values.size() / 4);
    CHECK_THAT(read(result), Equals(expected));
  };
  check(x.array * x.array - x.array, 1, x.values * x.values - x.values);
  check(x.array * y.array - x.array, 2, x.values * y.values - x.values);
  check(y.array * x.array - x.array, 2, y.values * x.values - x.values);

  const test::Layout head{{2044}, {1}};
  const test::Layout tail{{2044}, {1}, 4};
  check(test::view(x.array, head) * test::view(x.array, tail) - test::view(x.array, head), 2,
        gather(x.values, head) * gather(x.values, tail) - gather(x.values, head));

  const auto centred = [](const auto& a, const auto& b) {
    return a - nd::mean(b, -1, nd::keepdims);
  };
  check(centred(x.array, x.array), 1, x.values - reference::mean(x.values, {0}));
  check(centred(y.array, x.array), 2, y.values - reference::mean(x.values, {0}));
}

TEST_CASE("sums down the columns of a large matrix move 16 bytes at a time") {
  const auto x = nd::ones<nd::bfloat16>(test::Shape{512, 2048}, nd::Cuda{});
  test::Array<nd::bfloat16> sums;
  const auto cost = cost_of([&] { sums = nd::eval(nd::sum(x, test::Axes{0}, nd::keepdims)); });
  CHECK(cost.launches == 2);
  CHECK(cost.accesses_16_bytes == 512 * 2048 / 8);
  CHECK_THAT(read(sums), Equals(test::filled({1, 2048}, 512)));
}

TEST_CASE("a reduction takes at most two launches, with the conversion of its result") {
  test::Random random(40);
  const auto x = dense(random, {300, 1100});
  const auto narrow = test::array<nd::bfloat16>(random.values({3, 2, 3, 2, 3, 2, 3, 2, 600}));
  const auto launches_of = [](const auto& formula) {
    return cost_of([&] { static_cast<void>(nd::eval(formula)); }).launches;
  };
  CHECK(launches_of(nd::sum(x.array, nd::keepdims)) == 2);
  CHECK(launches_of(nd::argmin(x.array, 1)) == 1);
  CHECK(launches_of(nd::sum(narrow, test::Axes{8}, nd::keepdims)) == 1);
  CHECK(launches_of(nd::sum(narrow, test::Axes{0, 2, 4, 6, 8}, nd::keepdims)) == 2);
}

TEST_CASE("16-bit elements move 16 bytes at a time") {
  test::Random random(41);
  const auto x = test::array<nd::bfloat16>(random.values({6, 768}));
  const auto bias = test::array<nd::bfloat16>(random.values({768}));
  CHECK(cost_of([&] { x.assign(x + bias); }).accesses_16_bytes == 3 * 6 * 768 / 8);
}

TEST_CASE("a map uses 16-byte accesses up to its last whole pack") {
  test::Random random(33);
  const auto x = dense(random, {7, 1001});
  const auto y = dense(random, {7, 1001});
  const auto cost = cost_of([&] { x.array.assign(x.array + y.array); });
  CHECK(cost.launches == 1);
  CHECK(cost.allocations == 0);
  CHECK(cost.accesses_16_bytes == 3 * (7007 / 4));
  CHECK_THAT(read(x.array), Equals(x.values + y.values));
}

TEST_CASE("narrow rows of a dense array move in packs, beside an operand that is broadcast") {
  struct Case {
    test::Layout layout;
    test::Shape other;
    std::size_t packs;  // Of the dense array.
  };
  const Case cases[] = {
      {test::row_major({700, 3}), {3}, 525}, {test::row_major({701, 3}), {701, 1}, 525},
      {test::row_major({2, 3}), {3}, 1},     {test::row_major({5, 6, 49}), {6, 1}, 367},
      {{{5, 4, 3}, {16, 3, 1}}, {3}, 15},  // Only two loops are dense.
      {{{5, 4, 3}, {14, 3, 1}}, {3}, 0},   // Those start off the grid of packs.
      {{{700, 3}, {4, 1}}, {3}, 0},          {{{700, 3}, {3, 1}, 1}, {3}, 0}};
  test::Random random(45);
  for (const auto& [layout, other, packs] : cases) {
    const auto x = test::sample(random.values(layout.shape), layout);
    const auto y = dense(random, other);
    const test::Destination<float> out(layout);
    CAPTURE(layout, other);
    CHECK(cost_of([&] { out.array().assign(x.array + y.array); }).accesses_16_bytes == 2 * packs);
    CHECK_THAT(out.values(), Equals(x.values + y.values));
  }
}

TEST_CASE("transposed operands go through shared memory, in any thread order") {
  test::Random random(34);
  const auto a = transposed(random, 2, 45, 70);
  const auto b = transposed(random, 2, 45, 70);
  const auto plain = dense(random, {2, 45, 70});
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    cuda_emulator::settings().order_seed = seed;
    for (const auto* other : {&b, &plain}) {
      test::Array<float> sum;
      const auto cost = cost_of([&] { sum = nd::eval(a.array + other->array); });
      CAPTURE(seed, other->layout);
      CHECK(cost.launches == 1);
      CHECK(cost.last_grid.x == 2 * 2 * 2);
      CHECK(cost.last_shared_bytes >= 32 * 32 * 4);
      CHECK_THAT(read(sum), Equals(a.values + other->values));
    }
  }
}

TEST_CASE("the order of threads changes no bit of a row function") {
  test::Random random(35);
  for (const Index columns : {100, 2048, 2051, 16384, 20001}) {
    const RowProblem problem(random, 3, columns);
    for (const RowFunction function : test::row_functions) {
      problem.run(function);
      const Tensor first = problem.result();
      CAPTURE(columns, function);
      REQUIRE_THAT(first, problem.expected(function));
      for (std::uint64_t seed = 0; seed < 4; ++seed) {
        cuda_emulator::settings().order_seed = seed;
        problem.run(function);
        REQUIRE_THAT(problem.result(), Equals(first));
      }
    }
  }
}

TEST_CASE("a grid too large for one launch is split over several") {
  test::Random random(36);
  cuda_emulator::settings().max_grid.x = 2;
  SECTION("for rows") {
    const RowProblem problem(random, 5, 4096);
    CHECK(cost_of([&] { problem.run(RowFunction::layer_norm); }).launches == 3);
    CHECK_THAT(problem.result(), problem.expected(RowFunction::layer_norm));
  }
  SECTION("for clusters, which stay whole") {
    cuda_emulator::settings().max_grid.x = 7;
    const RowProblem problem(random, 3, 20000);
    CHECK(cost_of([&] { problem.run(RowFunction::layer_norm); }).launches == 2);
    CHECK_THAT(problem.result(), problem.expected(RowFunction::layer_norm));
  }
  SECTION("for rows that are taken in turns") {
    cuda_emulator::settings().architecture = 75;
    const RowProblem problem(random, 3, 20000);
    CHECK(cost_of([&] { problem.run(RowFunction::layer_norm); }).launches == 2);
    CHECK_THAT(problem.result(), problem.expected(RowFunction::layer_norm));
  }
  SECTION("for tiles") {
    const auto x = transposed(random, 3, 40, 40);
    test::Array<float> sum;
    CHECK(cost_of([&] { sum = nd::eval(x.array + x.array); }).launches == 3);
    CHECK_THAT(read(sum), Equals(x.values + x.values));
  }
  SECTION("for a reduction and the merging of its chunks") {
    const auto x = dense(random, {300, 1100});
    CHECK_THAT(read(nd::mean(x.array, 0, nd::keepdims)),
               Equals(reference::mean(x.values, {0}), {.relative = 1e-6}));
  }
}

TEST_CASE("past the fusion cap, each distinct reduction is still computed once") {
  test::Random random(37);
  const auto x = dense(random, {3, 64});
  const auto twice = test::written_norm(test::written_norm(x.array));
  test::Array<float> result;
  // Two means for each norm, and the map.
  const std::size_t launches = cost_of([&] { result = nd::eval(twice); }).launches;
  CHECK(launches > 1);
  CHECK(launches <= 5);
  CHECK_THAT(read(result), Equals(reference::layer_norm(reference::layer_norm(x.values, {1}), {1}),
                                  {.relative = 1e-5, .absolute = 1e-5}));
}

TEST_CASE("explain makes no call to the runtime") {
  test::Random random(38);
  const auto x = dense(random, {3, 768}).array;
  const auto longer = dense(random, {1, 140000}).array;
  cuda_emulator::reset_counters();
  CHECK_THAT(nd::explain(nd::normalize(x)),
             ContainsSubstring("passes: 1\ntemporaries: 0") && ContainsSubstring("16-byte packs"));
  CHECK_THAT(nd::explain(nd::normalize(longer)), ContainsSubstring("passes: 2"));
  CHECK(cuda_emulator::counters().calls == 0);
}

TEST_CASE("a stack of transposed or repeated matrices is one call of cuBLAS, with no copy") {
  const test::Layout plain = test::row_major({3, 6, 6});
  const test::Layout turned{{3, 6, 6}, {36, 1, 6}};
  const test::Layout single{{1, 6, 6}, {0, 1, 8}};
  for (const auto& a : {plain, turned, single}) {
    for (const auto& b : {plain, turned, single}) {
      CAPTURE(a, b);
      const auto cost = cost_of_product(a, b);
      CHECK(cost.cublas_products == 1);
      CHECK(cost.launches == 1);
      CHECK(cost.allocations == 0);
      CHECK(cost.synchronizations == 0);
    }
  }
}

TEST_CASE("cuBLAS gets a copy of a matrix with gaps, and no product of tiny ones") {
  const auto gaps = cost_of_product({{6, 6}, {12, 2}}, test::row_major({6, 6}));
  CHECK(gaps.cublas_products == 1);
  CHECK(gaps.allocations == 1);
  const auto tiny = cost_of_product(test::row_major({9, 3, 3}), test::row_major({9, 3, 3}));
  CHECK(tiny.cublas_products == 0);
  CHECK(tiny.launches == 1);
}

TEST_CASE("a product runs in order with its operands' streams, and on their device") {
  const test::Tensor values = test::Random(52).values({6, 6});
  const test::Equals is_square(test::matrix_product(values, values));
  const test::Stream first;
  const test::Stream second;
  const auto x = test::array(values);
  CHECK_THAT(test::read(nd::matmul(x.to(first.place()), x.to(second.place()))), is_square);
  const auto far = x.to(nd::Cuda{1});
  CHECK_THAT(test::read(nd::matmul(far, far)), is_square);
  CHECK_ERROR(nd::matmul(x, far), nd::Error, "matmul", "device");
}
