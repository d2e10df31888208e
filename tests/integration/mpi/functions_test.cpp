// Functions of sharded arrays give what they give for one array.
#include <cmath>
#include <limits>

#include "ranks.hpp"

namespace sharded {

TEST_CASE("local work fuses, and takes plain operands by the shape of the whole") {
  const auto x = random_floats({17, 8}, 1);
  const auto r = random_floats({17, 8}, 2);
  const auto w = random_floats({8}, 3);
  const auto b = random_floats({8}, 4);
  const auto wanted = nd::eval(nd::normalize(nd::layer_norm(x + r, w, b)));
  for (int seed = 1; seed < 4; ++seed) {
    const auto s = split(x, seed);
    const auto t = split(r, seed);
    const auto job = nd::normalize(nd::layer_norm(s + t, w, b));
    CHECK(nd::explain(job) ==
          nd::explain(nd::normalize(nd::layer_norm(s.local() + t.local(), w, b))));
    CHECK(matches(job, wanted, 1e-6));
    CHECK(matches(r + s, r + x));
    CHECK(matches(s + nd::sum(s, 0), x + nd::eval(nd::sum(x, 0)), 1e-5));
    const auto y = nd::zeros_like(s);
    y.assign(r);
    y += s;
    CHECK(matches(y, r + x));
    CHECK(matches(nd::mpi::each_shard([](const auto& rows) { return rows.slice(nd::all, 2); }, s),
                  x.slice(nd::all, 2)));
  }
}

TEST_CASE("local work needs no other rank") {
  const auto x = random_floats({9, 4}, 1);
  const auto s = split(x, 0);
  if (is_last_rank()) {
    CHECK(matches(nd::sum(s + s, 1).local(), nd::sum(x + x, 1), 1e-6));
  }
}

TEST_CASE("reductions and rows along axis 0 cross the shards") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    const auto x = random_floats({19, 5}, seed);
    const auto s = split(x, seed);
    CHECK(std::abs(nd::sum(s) - nd::sum(x)) < 1e-4F);
    CHECK(nd::max(s) == nd::max(x));
    CHECK(std::abs(nd::norm(s) - nd::norm(x)) < 1e-4F);
    CHECK(matches(nd::mean(s, 0, nd::keepdims), nd::mean(x, 0, nd::keepdims), 1e-6));
    CHECK(matches(nd::normalize(s, {.axis = 0}) + s, nd::eval(nd::normalize(x, {.axis = 0})) + x,
                  1e-6));
    CHECK(matches(nd::layer_norm(s, x, x), nd::layer_norm(x, x, x), 1e-5));
  }
}

TEST_CASE("a replicated row is normalised whole, though its weight is split") {
  const auto x = random_floats({1, 11}, 1);
  const auto w = random_floats({11}, 2);
  const auto replicated = nd::sum(split(x, 0), 0);
  const auto weight = nd::mpi::scatter(MPI_COMM_WORLD, w);
  CHECK(matches(nd::layer_norm(replicated, weight, w), nd::layer_norm(x.slice(0), w, w), 1e-5));
}

TEST_CASE("a plain operand is cut to an empty shard when the whole has one row") {
  const auto x = random_floats({1, 4}, 1);
  const auto s = split(x, 1);
  const auto replicated = nd::mean(s, 0, nd::keepdims);
  CHECK(matches(nd::matmul(x.transpose(), s), nd::matmul(x.transpose(), x), 1e-5));
  CHECK(matches(nd::layer_norm(replicated, s, s, {.axis = 1}), nd::layer_norm(x, x, x, {.axis = 1}),
                1e-5));
}

TEST_CASE("an array with no rows reduces as a plain one does") {
  const auto s = nd::mpi::zeros<float>(MPI_COMM_WORLD, {0, 3});
  CHECK(nd::sum(s) == 0);
  CHECK(std::isnan(nd::mean(s)));
  CHECK_THROWS_AS(nd::max(s), nd::ShapeError);
  CHECK_THROWS_AS(nd::argmax(s), nd::ShapeError);
}

TEST_CASE("ties and NaN go to the first row, whichever rank has it") {
  const Plain<float> x = nd::round(random_floats({21, 4}, 5));
  x(8, 1) = x(15, 1) = std::numeric_limits<float>::quiet_NaN();
  for (int seed = 0; seed < 4; ++seed) {
    const auto s = split(x, seed);
    CHECK(nd::argmax(s) == 33);
    CHECK(matches(nd::argmax(s, 0), nd::argmax(x, 0)));
    for (const int axis : {0, 1}) {
      const nd::TopkOptions options{.axis = axis, .largest = seed % 2 == 0};
      const auto [values, indices] = nd::topk(s, 9 - 7 * axis, options);
      CHECK(matches(values, nd::topk(x, 9 - 7 * axis, options).values));
      CHECK(matches(indices, nd::topk(x, 9 - 7 * axis, options).indices));
    }
  }
}

TEST_CASE("histograms and products add up over the shards") {
  const auto x = random_floats({30, 6}, 6);
  const auto w = random_floats({6, 3}, 7);
  for (int seed = 1; seed < 4; ++seed) {
    const auto s = split(x, seed);
    const auto [counts, edges] = nd::histogram(s, 20);
    CHECK(matches(counts, nd::histogram(x, 20).counts));
    CHECK(matches(edges, nd::histogram(x, 20).edges));
    CHECK(matches(nd::matmul(s, w), nd::matmul(x, w), 1e-5));
    CHECK(matches(nd::matmul(nd::transpose(s), s), nd::matmul(x.transpose(), x), 1e-5));
    const auto replicated = nd::sum(split<float>(x.transpose().unsqueeze(0), seed), 0);
    CHECK(matches(nd::matmul(replicated, s), nd::matmul(x.transpose(), x), 1e-5));
    CHECK(matches(nd::matmul(x.transpose(), s), nd::matmul(x.transpose(), x), 1e-5));
  }
}

// It takes 7 GB on two ranks, so it runs only when it is named.
TEST_CASE("messages of more than 2^31 bytes", "[.large]") {
  constexpr index_t rows = (index_t{1} << 21) + 3;
  const auto s =
      nd::mpi::from_local(MPI_COMM_WORLD, nd::zeros<float>({own_rank() == 0 ? rows : 0, 256}));
  if (own_rank() == 0) {
    s.local().slice(nd::all, -1).fill(1);
    s.local()(-1, -2) = 5;
  }
  const auto is_whole = [&](const nd::NDArray<float>& array) {
    return nd::sum(array) == static_cast<float>(rows + 5) && array(rows - 1, 254) == 5;
  };
  CHECK(is_whole(nd::mpi::gather(s)));
  const auto before = nd::mpi::halo(s, rows).before;
  CHECK((own_rank() == 0 || is_whole(before)));
}

}  // namespace sharded
