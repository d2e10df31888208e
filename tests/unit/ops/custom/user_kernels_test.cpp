// map, map_simd, for_each, for_each_index and accessors. backend/cpu/user_kernels_test.cpp has what
// only the host does.
#include <cstdint>
#include <numeric>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "support/reference.hpp"

using nd::index_t;

// nvcc wants the types of a kernel to have linkage.
namespace user_kernels {

struct ScaleAndShift {
  float scale;

  template <class V>
  NDFUSE_FN V operator()(V x, V shift) const {
    return x * scale + shift;
  }
};

struct AddInto {
  template <class T>
  NDFUSE_FN void operator()(T& total, const T& x) const {
    total += x;
  }
};

struct Exchange {
  NDFUSE_FN void operator()(float& a, float& b) const {
    const float first = a;
    a = b;
    b = first;
  }
};

}  // namespace user_kernels

TEST_CASE("map fuses a function that has captures and mixes types") {
  test::Random random(63);
  const auto table = test::array({2}, {0.5, -2});
  const auto factors = table.accessor();
  const float shift = 3;
  const auto function = [=] NDFUSE_FN(float x, std::uint8_t choice) {
    return x * factors(choice) + shift;
  };
  for (int trial = 0; trial < 8; ++trial) {
    const test::Shape shape = random.shape(1);
    const auto x = test::sample(random, shape);
    const auto choices = test::sample<std::uint8_t>(random, random.broadcastable(shape), {1, 2, 1});
    const auto mapped = nd::map(function, x.array + 1, choices.array - 1);
    CHECK_THAT(test::assigned(random, mapped),
               test::Equals((x.values + 1) * (3 - choices.values * 2.5) + 3));
    CHECK_THAT(nd::explain(mapped), Catch::Matchers::ContainsSubstring("temporaries: 0"));
  }
}

TEST_CASE("a map whose captures reach the destination reads what was there before") {
  constexpr index_t size = 5000;
  const auto positions = nd::arange<index_t>(size, test::Place{});
  const auto x = nd::arange<float>(size, test::Place{});
  const auto in = x.accessor();
  const auto mirrored = nd::map([=] NDFUSE_FN(index_t i) { return in(size - 1 - i); }, positions);
  test::Tensor rising = test::filled({size}, 0);
  std::iota(rising.values.begin(), rising.values.end(), 0);

  x.assign(mirrored);
  CHECK_THAT(test::read(x), test::Equals(test::filled({size}, size - 1) - rising));
  x -= 2 * mirrored;
  CHECK_THAT(test::read(x), test::Equals(test::filled({size}, size - 1) - rising * 3));

  // A function that returns a Vec is a loop of its own.
  const auto pairs = nd::as_elements<nd::Vec<float, 2>>(test::array({2, 2}, {1, 2, 3, 4}));
  const auto pair = pairs.accessor();
  pairs.assign(
      nd::map([=] NDFUSE_FN(index_t i) { return pair(1 - i); }, positions.slice(nd::range(2))));
  CHECK_THAT(test::read(nd::as_scalars(pairs)), test::Equals({2, 2}, {3, 4, 1, 2}));
}

TEST_CASE("map_simd runs inside a reduction") {
  const auto x = test::array({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto total = nd::sum(nd::map_simd(user_kernels::ScaleAndShift{2}, x, 1), 1);
  CHECK_THAT(test::read(total), test::Equals({2}, {15, 33}));
  CHECK_THAT(nd::explain(total), Catch::Matchers::ContainsSubstring("temporaries: 0"));
}

TEST_CASE("for_each visits every element once, in any layout") {
  test::Random random(64);
  for (int trial = 0; trial < 40; ++trial) {
    const test::Shape shape = random.shape();
    const test::Destination<float> total(random.destination(shape));
    const auto x = test::sample(random, random.broadcastable(shape));
    total.array().fill(1);
    nd::for_each(user_kernels::AddInto{}, total.array(), x.array);
    CHECK_THAT(total.values(), test::Equals(test::filled(shape, 1) + x.values));
    nd::for_each(nd::parallel, user_kernels::AddInto{}, total.array(), x.array);
    CHECK_THAT(total.values(), test::Equals(test::filled(shape, 1) + x.values * 2));
  }
}

TEST_CASE("for_each reads what was there before, and refuses to write an element twice") {
  const auto a = test::array({2, 2}, {1, 2, 3, 4});
  nd::for_each(user_kernels::AddInto{}, a, a.transpose());
  CHECK_THAT(test::read(a), test::Equals({2, 2}, {2, 5, 5, 8}));
  nd::for_each(user_kernels::Exchange{}, a.slice(nd::all, 0), a.slice(nd::all, 1));
  CHECK_THAT(test::read(a), test::Equals({2, 2}, {5, 2, 8, 5}));

  CHECK_ERROR(nd::for_each(user_kernels::Exchange{}, a, a.transpose()), nd::ValueError, "for_each",
              "0 and 1");
  CHECK_ERROR(nd::for_each(user_kernels::Exchange{}, a, a), nd::ValueError, "for_each", "0 and 1");
  CHECK_ERROR(nd::for_each(user_kernels::AddInto{}, a.slice(0), a), nd::ShapeError, "for_each",
              "(2)", "(2, 2)");
  CHECK_ERROR(nd::for_each(user_kernels::AddInto{}, a, test::array({3}, {1, 2, 3})), nd::ShapeError,
              "for_each", "(2, 2)", "(3)");
  CHECK_THAT(test::read(a), test::Equals({2, 2}, {5, 2, 8, 5}));
}

TEST_CASE("for_each_index gives every index once") {
  test::Random random(65);
  for (int trial = 0; trial < 30; ++trial) {
    const test::Shape shape = random.shape();
    const test::Destination<float> out(random.destination(shape));
    out.array().fill(0);
    const auto cells = out.array().accessor();
    const nd::DDim steps = nd::contiguous_strides(cells.shape());
    nd::for_each_index(shape, test::Place{}, [=] NDFUSE_FN(const nd::DDim& index) {
      cells[index] += static_cast<float>(nd::linearize(index, steps));
    });
    test::Tensor expected = test::filled(shape, 0);
    std::iota(expected.values.begin(), expected.values.end(), 0);
    CHECK_THAT(out.values(), test::Equals(expected));
  }
}

TEST_CASE("a stencil reads clamped indices") {
  const auto grid = test::array({2, 3}, {1, 2, 4, 8, 16, 32});
  const auto result = grid.clone();
  const auto in = grid.accessor();
  const auto out = result.accessor();
  const auto kernel = [=] NDFUSE_FN(index_t i, index_t j) {
    out(i, j) = in.clamped(i - 1, j - 1) + 100 * in.clamped(i + 1, j + 1);
  };
  nd::for_each_index(grid.shape(), grid.place(), kernel);
  CHECK_THAT(test::read(result), test::Equals({2, 3}, {1601, 3201, 3202, 1601, 3201, 3202}));
  CHECK_ERROR(nd::for_each_index(nd::DDim(6), grid.place(), kernel), nd::ShapeError,
              "for_each_index", "2 indices", "(6)");
  CHECK_ERROR(nd::for_each_index({2, -3}, grid.place(), kernel), nd::ShapeError, "for_each_index",
              "(2, -3)");
}

TEST_CASE("atomic_add loses no update") {
  using Pair = nd::Vec<float, 2>;
  const auto sums = nd::as_elements<Pair>(test::array({2, 2}, {0, 0, 0, 0}));
  const auto count = test::array<index_t>({}, {0});
  const auto bins = sums.accessor();
  const auto counter = count.accessor();
  nd::for_each_index(nd::parallel, 40'000, test::Place{}, [=] NDFUSE_FN(index_t i) {
    nd::atomic_add(bins(i % 2),
                   nd::where(Pair{1, i % 2} > 0, nd::cross(Pair{1, 0}, Pair{0, 1}), 0));
    nd::atomic_add(counter(), -1);
  });
  CHECK_THAT(test::read(nd::as_scalars(sums)), test::Equals({2, 2}, {20'000, 0, 20'000, 20'000}));
  CHECK(count.item() == -40'000);
}
