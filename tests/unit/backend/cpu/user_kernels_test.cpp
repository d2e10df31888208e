// What users' kernels can do only on the host: own memory, throw, and use xsimd and threads.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <complex>
#include <cstdint>
#include <stdexcept>
#include <thread>
#include <vector>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/arrays.hpp"
#include "unit/backend/cpu/thread_count.hpp"

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace {

float halved(float x) { return x / 2; }

// Generic over dtype and rank.
void add_one(const nd::Array auto& array) {
  nd::for_each([](auto& x) { x += 1; }, array);
}

float corner_of(const nd::NDArray<const float, nd::Dim<2>>& matrix) { return matrix(0, 0); }

}  // namespace

TEST_CASE("a function can require a dtype and a rank, or take any") {
  const nd::NDArray<float> matrix = {{1, 2}, {3, 4}};
  const auto vectors = nd::zeros<nd::Vec<int, 2>>({3});
  add_one(matrix.transpose());
  add_one(vectors);
  CHECK(corner_of(matrix) == 2);
  CHECK(vectors(2) == nd::Vec{1, 1});
  CHECK_THROWS_AS(corner_of(matrix.slice(0)), nd::ShapeError);
  STATIC_CHECK(!std::is_invocable_v<decltype(corner_of), nd::NDArray<double>>);
  STATIC_CHECK(!std::is_invocable_v<decltype(corner_of), nd::NDArray<float, nd::Dim<3>>>);
}

TEST_CASE("a kernel that writes an operand still reads its old value") {
  using Pair = nd::Vec<float, 2>;
  const auto pairs = nd::full({21}, Pair{1, 2});
  nd::for_each(
      nd::parallel,
      [](Pair& out, const Pair& in) {
        out[0] = in[1];
        out[1] = in[0];
      },
      pairs, pairs);
  CHECK(std::ranges::count(pairs, Pair{2, 1}) == 21);
}

TEST_CASE("arrays of matrices have the functions of one") {
  using Square = nd::Mat<double, 2, 2>;
  const auto squares = nd::full({3}, Square{{1, 2}, {3, 4}});
  CHECK(nd::eval(nd::inverse(squares))(2) == Square{{-2, 1}, {1.5, -0.5}});
  CHECK(nd::eval(10 * nd::trace(squares) + nd::determinant(squares))(1) == 48);
  CHECK(nd::eval(nd::outer(nd::full({2}, nd::Vec{1.0, 2.0}), nd::Vec{3, 4}))(1) ==
        Square{{3, 4}, {6, 8}});
  CHECK(nd::eval(nd::masked_fill(squares, nd::arange(3) > 1, 7))(2) == Square::full(7));
}

TEST_CASE("map owns its function, and reads its operands each time") {
  const nd::NDArray<int> indices = {2, 0};
  const auto looked_up = [&] {
    const std::vector<float> table = {10, 20, 30};
    return nd::map([table](int index) { return table.at(static_cast<std::size_t>(index)); },
                   indices);
  }();
  CHECK_THAT(test::read(nd::map(halved, looked_up)), test::Equals({2}, {15, 5}));
  indices(1) = 1;
  const auto wide = nd::zeros<float>({2, 2});
  wide.assign(looked_up);
  CHECK_THAT(test::read(wide), test::Equals({2, 2}, {30, 20, 30, 20}));
  CHECK_THAT(nd::explain(looked_up),
             Catch::Matchers::ContainsSubstring("passes: 1\ntemporaries: 0"));
  indices(1) = 3;
  CHECK_THROWS_AS(nd::eval(looked_up), std::out_of_range);
}

TEST_CASE("map gives a function each element as its own type") {
  using Complex = std::complex<float>;
  const nd::NDArray<bool> flags = {true, false};
  const nd::NDArray<Complex> z = {Complex(1, 2), Complex(3, 4)};
  const auto chosen = nd::eval(nd::map(
      [](auto flag, auto value) {
        static_assert(std::same_as<decltype(flag), bool> && std::same_as<decltype(value), Complex>);
        return flag ? std::conj(value) : value;
      },
      flags, z));
  CHECK(chosen(0) == Complex(1, -2));
  CHECK(chosen(1) == Complex(3, 4));
}

TEST_CASE("maps that differ only in what they capture stay apart") {
  const nd::NDArray<float> x = {1, 2};
  const auto times = [&](float factor) { return nd::map([=](float a) { return a * factor; }, x); };
  CHECK_THAT(test::read(times(10) + times(1)), test::Equals({2}, {11, 22}));
}

TEST_CASE("map_simd gives a function whole batches, at every length") {
  const auto fused = [](xsimd::batch<float> a, xsimd::batch<float> b) {
    return xsimd::fma(a, a, b);
  };
  for (int length = 1; length < 40; ++length) {
    const auto x = nd::arange<float>(length);
    CHECK(nd::eval(nd::map_simd(fused, x, 0.5))(-1) == (length - 1) * (length - 1) + 0.5);
  }
}

TEST_CASE("an exception from a kernel reaches the caller, from any thread") {
  const auto x = nd::arange<float>(1 << 20);
  const auto picky = [](float value) {
    return value == (1 << 20) - 1 ? throw std::domain_error("the last") : value;
  };
  CHECK_THROWS_AS(nd::for_each(picky, x), std::domain_error);
  CHECK_THROWS_AS(nd::for_each(nd::parallel, picky, x), std::domain_error);
  CHECK_THROWS_AS(nd::eval(nd::map(picky, x)), std::domain_error);

  // The assignment has written most elements by the time that it throws.
  const auto y = nd::zeros<float>(1 << 20);
  const auto earlier = y + 1;
  CHECK_THROWS_AS(y.assign(nd::map(picky, x)), std::domain_error);
  CHECK_ERROR(nd::eval(earlier), nd::Error, "eval", "nd::eval");
}

TEST_CASE("a few slow calls are shared among threads") {
#if defined(_OPENMP)
  const test::ThreadCount threads(2);
  std::atomic<int> on_second_thread = 0;
  nd::for_each_index(nd::parallel, 5, nd::Cpu{}, [&](nd::index_t /*item*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    on_second_thread += omp_get_thread_num();
  });
  CHECK(on_second_thread == 2);
#else
  SKIP("built without OpenMP");
#endif
}

TEST_CASE("a temporary accessor gives its shape by value") {
  STATIC_CHECK(std::same_as<decltype(nd::Accessor<float>().shape()), nd::DDim>);
  STATIC_CHECK(std::same_as<decltype(nd::Accessor<float>().strides()), nd::DDim>);
}

TEST_CASE("an accessor's index is checked in a debug build") {
#if defined(NDEBUG)
  SKIP("NDEBUG is defined");
#else
  const nd::NDArray<float> a = {{1, 2}};
  CHECK_ERROR(a.accessor()(0, -1), nd::IndexError, "accessor", "(0, -1)", "(1, 2)");
  CHECK_ERROR(a.accessor()(0, SIZE_MAX), nd::IndexError, "accessor", "(0, -1)", "(1, 2)");
#endif
}
