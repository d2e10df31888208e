// A mistake on the last rank alone is the same error on every rank, and the next call works.
#include <new>
#include <stdexcept>
#include <string>

#include "ranks.hpp"

namespace sharded {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("shards that do not fit together are an error on every rank") {
  const auto s = split(random_floats({10, 4}, 1), 0);
  CHECK_THROWS_AS(s + split(random_floats({11, 4}, 1), 0), nd::ShapeError);
  CHECK_THROWS_AS(nd::sum(s, 2), nd::IndexError);
  CHECK_THROWS_AS(nd::mpi::gather(nd::matmul(s, s)), nd::ShapeError);
  CHECK_THROWS_AS(nd::mpi::from_local(MPI_COMM_NULL, s.local()), nd::ValueError);
  if (rank_count() > 1) {
    CHECK_THROWS_AS(s + split(random_floats({10, 4}, 1), 1), nd::ShapeError);
    CHECK_THROWS_WITH(
        nd::mpi::from_local(MPI_COMM_WORLD, random_floats({2, is_last_rank() ? 3 : 4}, 1)),
        ContainsSubstring("the ranks disagree"));
    CHECK_THROWS_AS(is_last_rank() ? nd::max(s) : nd::sum(s), nd::ShapeError);
    CHECK_THROWS_AS(nd::mpi::with_halo(s, is_last_rank() ? 2 : 1), nd::ShapeError);
  }
}

TEST_CASE("an error in local work waits for the next collective call") {
  const auto x = random_floats({10, 4}, 1);
  const auto s = split(x, 2);
  const auto w = random_floats({is_last_rank() ? 3 : 4}, 2);
  const Sharded<float> bad = s + w;
  const auto names_the_rank =
      ContainsSubstring("(on rank " + std::to_string(rank_count() - 1) + ")");
  CHECK_THROWS_WITH(nd::sum(bad + s), ContainsSubstring("add: ") && names_the_rank);
  CHECK_THROWS_AS(nd::mpi::gather(nd::sum(bad, -1)), nd::ShapeError);
  CHECK_THROWS_AS(nd::mpi::check(nd::layer_norm(s, w, w)), nd::ShapeError);
  CHECK_THROWS_AS(nd::normalize(bad, {.axis = 0}), nd::ShapeError);
  CHECK_THROWS_AS(nd::topk(bad, 2, 0), nd::ShapeError);
  CHECK_THROWS_AS(nd::histogram(bad, 5), nd::ShapeError);
  CHECK_THROWS_AS(nd::matmul(bad.transpose(), s), nd::ShapeError);
  CHECK_THROWS_AS(nd::mpi::with_halo(bad, 1), nd::ShapeError);

  const auto y = s.clone();
  y += w;
  if (is_last_rank()) {
    CHECK_THROWS_AS(bad.local(), nd::ShapeError);
    CHECK_THROWS_AS(y.local(), nd::ShapeError);
  }
  CHECK_THROWS_WITH(nd::sum(y), names_the_rank);
  CHECK(matches(s, x));
}

TEST_CASE("topk tells every rank of a bad count, and of an error in its operand") {
  const auto s = split(random_floats({10, 4}, 1), 2);
  CHECK_THROWS_AS(nd::topk(s, is_last_rank() ? 11 : 2, 0), nd::IndexError);
  const index_t rows = is_last_rank() ? index_t{1} << 54 : 1;
  const auto vast =
      nd::mpi::from_local(MPI_COMM_WORLD, nd::broadcast_to(random_floats({4}, 1), {rows, 4}));
  const Sharded<float> bad = vast + random_floats({is_last_rank() ? 3 : 4}, 2);
  CHECK_THROWS_AS(nd::topk(bad, 2, 0), nd::ShapeError);
}

TEST_CASE("a failed product with a vector has lost its last axis, as on the other ranks") {
  const auto s = split(random_floats({10, 4}, 1), 2);
  const auto scores = nd::matmul(s, random_floats({is_last_rank() ? 3 : 4}, 2));
  CHECK(scores.shape() == nd::DDim(10));
  CHECK_THROWS_AS(nd::topk(scores, 3), nd::ShapeError);
}

TEST_CASE("a plain operand with as many rows as one shard is no operand of the whole") {
  const auto s = nd::mpi::from_local(MPI_COMM_WORLD, random_floats({3, 2}, 1));
  if (rank_count() > 1) {
    CHECK_THROWS_AS(nd::mpi::check(s + s.local()), nd::ShapeError);
  }
  CHECK_THROWS_AS(nd::mpi::check(s + random_floats({2, 1, 2}, 1)), nd::ShapeError);
}

TEST_CASE("running out of memory, and a user's own exception, reach every rank") {
  const auto vast =
      nd::broadcast_to(random_floats({1}, 1), {is_last_rank() ? index_t{1} << 56 : 1});
  const auto s = nd::mpi::from_local(MPI_COMM_WORLD, vast);
  CHECK_THROWS_AS(nd::mpi::check(s.clone()), std::bad_alloc);
  const auto work = [] { return is_last_rank() ? throw std::logic_error("mine") : 1; };
  CHECK_THROWS_WITH(nd::mpi::together(MPI_COMM_WORLD, work), ContainsSubstring("mine"));
  const auto after_a_shared_error = [&] {
    CHECK_THROWS(nd::mpi::check(s.clone()));
    return work();
  };
  CHECK_THROWS_WITH(nd::mpi::together(MPI_COMM_WORLD, after_a_shared_error),
                    ContainsSubstring("mine"));
  CHECK(nd::mpi::together(MPI_COMM_WORLD, own_rank) == own_rank());
}

TEST_CASE("a communicator of some ranks works on its own") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, 0, &half);
  const auto s = nd::mpi::zeros<float>(half, {7 + own_rank() % 2});
  s.fill(2);
  CHECK(s.communicator() == half);
  CHECK(nd::sum(s) == (own_rank() % 2 == 0 ? 14 : 16));
  MPI_Comm_free(&half);
}

}  // namespace sharded
