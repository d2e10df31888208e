// Every other reduction and row function, and other types of element. It is slow to compile, so
// only scripts/check/mpi builds it.
#include <complex>
#include <cstdint>
#include <limits>

#include "ranks.hpp"

#define CHECK_ALIKE(function, ...) \
  CHECK(matches(nd::function(s, __VA_ARGS__), nd::function(x, __VA_ARGS__), tolerance))

namespace sharded {

TEST_CASE("every reduction of floats") {
  constexpr double tolerance = 2e-5;
  for (int seed = 1; seed < 4; ++seed) {
    const auto x = random_floats({14, 35, 2}, seed);
    x.slice(nd::range(9), 0).fill(seed == 3 ? std::numeric_limits<float>::quiet_NaN() : 0.F);
    const auto s = split(x, seed);
    for (const nd::DDim& axes : {nd::DDim(0), nd::DDim(0, 2)}) {
      CAPTURE(seed, axes);
      CHECK_ALIKE(prod, axes);
      CHECK_ALIKE(min, axes);
      CHECK_ALIKE(argmin, axes);
      CHECK_ALIKE(stddev, axes);
      CHECK_ALIKE(logsumexp, axes);
      CHECK_ALIKE(any, axes);
      CHECK_ALIKE(all, axes);
      CHECK_ALIKE(count_nonzero, axes);
      CHECK_ALIKE(nansum, axes);
      CHECK_ALIKE(nanprod, axes);
      CHECK_ALIKE(nanmean, axes);
      CHECK_ALIKE(nanvar, axes);
      CHECK_ALIKE(nanstd, axes);
      CHECK_ALIKE(nanmax, axes);
      CHECK_ALIKE(nanmin, axes);
      CHECK_ALIKE(nanargmax, axes);
      CHECK_ALIKE(nanargmin, axes);
    }
    CHECK_ALIKE(mean, {0, 1});
    CHECK_ALIKE(all, {.axis = 0});
    CHECK_ALIKE(var, {.axis = {0, 1}, .ddof = 1, .keepdims = true});
    for (const double p : {2.0, 1.0, 0.0, 3.0, -1.0, std::numeric_limits<double>::infinity()}) {
      CHECK_ALIKE(norm, {.axis = 0, .p = p});
    }
  }
}

TEST_CASE("no merge overflows where one array does not") {
  const auto s = split<float>(nd::NDArray<float>{3e25F, 4e25F}.to(Place{}), 3);
  CHECK(std::abs(nd::norm(s) / 5e25F - 1) < 1e-6F);
  CHECK(std::abs(nd::stddev(s) / 5e24F - 1) < 1e-6F);
  const Plain<float> factors = {1e30F, 1e30F, 1e-30F, 1e-30F};
  CHECK(std::abs(nd::prod(nd::mpi::scatter(MPI_COMM_WORLD, factors)) - 1) < 1e-5F);
}

TEST_CASE("every row function, within the shards and across them") {
  constexpr double tolerance = 2e-5;
  const auto x = random_floats({11, 4}, 1);
  const auto v = random_floats({4}, 2);
  const auto s = split(x, 3);
  for (const int axis : {0, 1}) {
    CHECK_ALIKE(softmax, axis);
    CHECK_ALIKE(log_softmax, axis);
    CHECK_ALIKE(rms_norm, v, {.axis = axis});
    CHECK_ALIKE(cosine_similarity, v, axis);
    CHECK_ALIKE(vecdot, nd::flip(x), axis);
  }
  CHECK_ALIKE(group_norm, 2);
  CHECK_ALIKE(clip, -0.5F, nd::none);
  CHECK(matches(nd::where(s > v, -s, 1), nd::where(x > v, -x, 1)));
  CHECK(matches(s * (x + 1), x * (x + 1)));
  CHECK(matches(nd::map([] NDFUSE_FN(float a, float b) { return a - b; }, x, s), x - x));
  CHECK(matches(s - nd::softmax(nd::mean(s, 0)), x - nd::softmax(nd::mean(x, 0)), tolerance));
  CHECK(nd::allclose(s, x));
  CHECK(matches(nd::masked_fill(s, x > 0, 7), nd::masked_fill(x, x > 0, 7)));
  CHECK(matches(nd::full_like<int>(s, 7), nd::full_like<int>(x, 7)));
  CHECK(matches(nd::ones_like(s), nd::ones_like(x)));
  const auto row = random_floats({1, 4}, 3);
  CHECK(matches(nd::histogram(split(row, 1), 3, row).counts, nd::histogram(row, 3, row).counts,
                tolerance));
  CHECK(matches(nd::histogram(s, {-1, 0, 2}, s, {.density = true}).counts,
                nd::histogram(x, {-1, 0, 2}, x, {.density = true}).counts, tolerance));
}

TEST_CASE("a bad axis or option of any other function is an error on every rank") {
  const auto x = random_floats({11, 4}, 1);
  const auto s = split(x, 3);
  const int axis = is_last_rank() ? 2 : 0;
  const double eps = is_last_rank() ? -1 : 0;
  CHECK_THROWS_AS(nd::all(s, {.axis = axis}), nd::IndexError);
  CHECK_THROWS_AS(nd::var(s, {.axis = {axis, 1}, .ddof = 1}), nd::IndexError);
  CHECK_THROWS_AS(nd::norm(s, {.axis = axis}), nd::IndexError);
  CHECK_THROWS_AS(nd::softmax(s, axis), nd::IndexError);
  CHECK_THROWS_AS(nd::vecdot(s, nd::flip(x), axis), nd::IndexError);
  CHECK_THROWS_AS(nd::cosine_similarity(s, x, axis), nd::IndexError);
  CHECK_THROWS_AS(nd::cosine_similarity(s, x, {.axis = 0, .eps = eps}), nd::ValueError);
  CHECK_THROWS_AS(nd::rms_norm(s, x, {.eps = eps}), nd::ValueError);
  if (rank_count() > 1) {
    CHECK_THROWS_AS(nd::norm(s, {.axis = 0, .p = axis}), nd::ShapeError);
    CHECK_THROWS_AS(nd::var(s, {.axis = {0, 1}, .keepdims = is_last_rank()}), nd::ShapeError);
    CHECK_THROWS_AS(nd::histogram(s, {-1, 0, 2}, s, {.density = is_last_rank()}), nd::ShapeError);
  }
  CHECK(matches(s, x));
}

template <class T>
void check_element_type(const Plain<T>& x, double tolerance) {
  const auto s = split(x, 3);
  CHECK_ALIKE(sum, 0);
  CHECK_ALIKE(var, 0);
  CHECK(matches(nd::matmul(s.transpose(), s), nd::matmul(x.transpose(), x), tolerance));
  if constexpr (!std::same_as<T, std::complex<float>>) {
    CHECK_ALIKE(argmax, 0);
  }
}

TEST_CASE("integers, 16-bit floats and complex numbers") {
  const auto x = random_floats({12, 35}, 4);
  check_element_type<std::int8_t>(nd::cast<std::int8_t>(x * 40), 1e-12);
  check_element_type<nd::float16>(nd::cast<nd::float16>(x), 1e-3);
  check_element_type<std::complex<float>>(nd::make_complex(x, nd::flip(x)), 1e-5);
}

TEST_CASE("static ranks and Vec elements") {
  using Point = nd::Vec<float, 3>;
  const nd::NDArray<float, nd::Dim<2>, Place> x = random_floats({9, 3}, 5);
  const auto points = nd::mpi::scatter(MPI_COMM_WORLD, nd::as_elements<Point>(x));
  CHECK(std::abs(nd::mean(points * 2)[1] - 2 * nd::mean(x.slice(nd::all, 1))) < 1e-5F);
  const nd::mpi::Sharded<double, nd::Dim<2>, Place> wide = nd::mpi::scatter(MPI_COMM_WORLD, x) * 1;
  CHECK(matches(nd::max(wide, 1), nd::cast<double>(nd::max(x, 1))));
}

}  // namespace sharded
