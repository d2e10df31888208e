// What the tests of sharded arrays share. Every rank runs every case, and makes the same whole
// arrays from the same seeds. They use CHECK and never REQUIRE, since a rank that left a case early
// would keep the others waiting.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <ndfuse/mpi.hpp>

#include "support/place.hpp"

namespace sharded {

using nd::index_t;
using test::Place;

template <class T>
using Plain = nd::NDArray<T, nd::DDim, Place>;

template <class T>
using Sharded = nd::mpi::Sharded<T, nd::DDim, Place>;

inline int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

inline bool is_last_rank() { return own_rank() == rank_count() - 1; }

inline Plain<float> random_floats(const nd::DDim& shape, int seed) {
  return nd::Generator(seed).normal<float>(shape).to(Place{});
}

// Seed 0 gives the last rank every row, and seed 1 the first. Others cut at random.
template <class T>
Sharded<T> split(const Plain<T>& whole, int seed) {
  const index_t rows = whole.shape(0);
  const auto drawn = nd::Generator(seed).integers({rank_count() - 1}, 0, rows + 1);
  std::vector<index_t> cuts{0, rows};
  for (const index_t cut : drawn) {
    cuts.push_back(seed < 2 ? seed * rows : cut);
  }
  std::sort(cuts.begin(), cuts.end());
  const auto own = cuts.begin() + own_rank();
  return nd::mpi::from_local(MPI_COMM_WORLD, whole.slice(nd::range(own[0], own[1])).clone());
}

// Whether the two have one type of element and one shape, and differ by no more than the tolerance.
template <class A, class B>
bool matches(const A& found, const B& wanted, [[maybe_unused]] double tolerance = 0) {
  static_assert(std::same_as<typename A::value_type, typename B::value_type>);
  const nd::NDArray<typename A::value_type> ours = nd::mpi::gather(found).to(nd::Cpu{});
  const nd::NDArray<typename A::value_type> theirs = nd::eval(wanted).to(nd::Cpu{});
  const auto is_near = [&](auto a, auto b) {
    if constexpr (std::integral<decltype(a)>) {
      return a == b;
    } else {
      const auto x = static_cast<std::complex<double>>(a);
      const auto y = static_cast<std::complex<double>>(b);
      return a == b || (std::isnan(std::norm(x)) && std::isnan(std::norm(y))) ||
             std::abs(x - y) < tolerance * (1 + std::abs(y));
    }
  };
  return ours.shape() == theirs.shape() &&
         std::equal(ours.begin(), ours.end(), theirs.begin(), is_near);
}

template <class T>
bool has_same_bits_on_all_ranks(const Plain<T>& array) {
  const auto own = array.to(nd::Cpu{}).contiguous();
  const auto first = own.clone();
  const auto bytes = own.span().size_bytes();
  MPI_Bcast(first.data(), static_cast<int>(bytes), MPI_BYTE, 0, MPI_COMM_WORLD);
  return std::memcmp(own.data(), first.data(), bytes) == 0;
}

}  // namespace sharded
