// The last rank alone passes a wrong argument, or another argument than the rest. Every rank gets
// an error, and the ranks are still in step afterwards.
#include <exception>
#include <limits>
#include <stdexcept>
#include <string>

#include "ranks.hpp"

namespace sharded {

template <class T>
T on_last_rank(const T& mistaken, const T& usual) {
  return is_last_rank() ? mistaken : usual;
}

TEST_CASE("a bad axis on one rank is an error on all, whether or not the others communicate") {
  const auto x = random_floats({10, 4}, 1);
  const auto s = split(x, 2);
  for (const int usual : {0, 1}) {
    CAPTURE(usual);
    const int axis = on_last_rank(2, usual);
    CHECK_THROWS_AS(nd::mpi::check(nd::sum(s, axis)), nd::IndexError);
    CHECK_THROWS_AS(nd::mpi::check(nd::normalize(s, {.axis = axis})), nd::IndexError);
    CHECK_THROWS_AS(nd::mpi::check(nd::layer_norm(s, x, x, {.axis = axis})), nd::IndexError);
    CHECK_THROWS_AS(nd::mpi::check(nd::topk(s, 2, axis).values), nd::IndexError);
  }
  CHECK_THROWS_AS(nd::sum(s, on_last_rank(2, 0)), nd::IndexError);
  CHECK(matches(s, x));
}

TEST_CASE("a bad eps or p on one rank is an error on all") {
  const auto x = random_floats({10, 4}, 1);
  const auto s = split(x, 2);
  const double eps = on_last_rank(-1.0, 1e-5);
  const double p = on_last_rank(std::numeric_limits<double>::quiet_NaN(), 2.0);
  CHECK_THROWS_AS(nd::normalize(s, {.axis = 0, .eps = eps}), nd::ValueError);
  CHECK_THROWS_AS(nd::normalize(s, {.axis = 0, .p = p}), nd::ValueError);
  CHECK_THROWS_AS(nd::layer_norm(s, x, x, {.eps = eps}), nd::ValueError);
  const auto within_shards = nd::normalize(s, {.axis = 1, .eps = eps});
  CHECK_THROWS_AS(nd::mpi::check(within_shards), nd::ValueError);
  CHECK(matches(s, x));
}

TEST_CASE("a collective call compares its options and its operand") {
  if (rank_count() == 1) {
    SKIP("one rank has no other to differ from");
  }
  const auto x = random_floats({10, 4}, 1);
  const auto s = split(x, 2);
  const double number = on_last_rank(1.0, 2.0);
  const auto disagree = Catch::Matchers::ContainsSubstring("the ranks disagree");
  CHECK_THROWS_WITH(nd::var(s, nd::DDim(0), nd::ddof{number}), disagree);
  CHECK_THROWS_WITH(nd::normalize(s, {.axis = 0, .p = number}), disagree);
  CHECK_THROWS_WITH(nd::layer_norm(s, x, x, {.eps = number}), disagree);
  CHECK_THROWS_WITH(nd::topk(s, 2, {.axis = 0, .largest = is_last_rank()}), disagree);
  CHECK_THROWS_WITH(nd::mpi::with_halo(s, 1, {.value = number}), disagree);

  // Every rank has the same number of candidates for either count.
  const auto one_row_each = nd::mpi::from_local(MPI_COMM_WORLD, random_floats({1, 4}, 1));
  CHECK_THROWS_WITH(nd::topk(one_row_each, on_last_rank(1, 2), 0), disagree);

  const auto mixed = on_last_rank(split(x, 0), split(x, 1));
  CHECK_THROWS_WITH(nd::sum(mixed), disagree);
  CHECK_THROWS_WITH(nd::histogram(mixed, 3), disagree);
  CHECK_THROWS_WITH(nd::matmul(mixed.transpose(), mixed), disagree);
  const auto on_first = split(x, 1);
  CHECK_THROWS_WITH(nd::mpi::check(on_first + mixed), Catch::Matchers::ContainsSubstring("alike"));
  CHECK(matches(s, x));
}

TEST_CASE("a failed each_shard does not guess whether a later call communicates") {
  const auto x = random_floats({10, 4}, 1);
  const auto s = split(x, 2);
  const auto first_column = [](const Plain<float>& rows) {
    return is_last_rank() ? throw nd::ValueError("mine") : rows.slice(nd::all, 0);
  };
  const auto column = nd::mpi::each_shard(first_column, s);
  CHECK_THROWS_AS(nd::sum(column, -1), nd::ValueError);
  CHECK_THROWS_AS(nd::sum(Sharded<float>(column + column).clone(), -1), nd::ValueError);
  CHECK_THROWS_AS(nd::normalize(column), nd::ValueError);
  CHECK_THROWS_AS(nd::topk(column, 2), nd::ValueError);
  CHECK_THROWS_AS(nd::matmul(column, x), nd::ValueError);
  CHECK(matches(s, x));
}

TEST_CASE("together throws one error on every rank, whatever each did inside it") {
  const auto x = random_floats({10, 4}, 1);
  const auto s = split(x, 2);
  const auto fail_on_last = [] { return is_last_rank() ? throw std::logic_error("mine") : 1; };
  const std::string text = "mine (on rank " + std::to_string(rank_count() - 1) + ")";
  CHECK_THROWS_AS(nd::mpi::together(MPI_COMM_WORLD, fail_on_last), nd::Error);

  const auto one_rethrows = [&] {
    try {
      nd::mpi::together(MPI_COMM_WORLD, fail_on_last);
    } catch (const std::exception&) {
      if (own_rank() == 0) {
        throw;
      }
    }
  };
  CHECK_THROWS_WITH(nd::mpi::together(MPI_COMM_WORLD, one_rethrows), text);

  const auto the_others_go_on = [&] {
    fail_on_last();
    CHECK_THROWS_WITH(nd::sum(s), text);
    CHECK_THROWS_WITH(nd::mpi::together(MPI_COMM_WORLD, own_rank), text);
  };
  CHECK_THROWS_WITH(nd::mpi::together(MPI_COMM_WORLD, the_others_go_on), text);
  CHECK(matches(s, x));
}

// The ranks are out of step after this, so it runs alone.
TEST_CASE("a rank that goes to MPI_Finalize keeps no other waiting", "[.early]") {
  const auto s = split(random_floats({10, 4}, 1), 2);
  CHECK(s.shape(0) == 10);
  if (!is_last_rank()) {
    CHECK_THROWS_AS(nd::sum(s), nd::ShapeError);
    CHECK_THROWS_AS(nd::mpi::together(MPI_COMM_WORLD, own_rank), nd::ShapeError);
    CHECK_THROWS_AS(nd::sum(s, 2), nd::IndexError);
  }
}

}  // namespace sharded
