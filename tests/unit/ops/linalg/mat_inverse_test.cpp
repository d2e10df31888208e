// The determinant and the inverse of a Mat, computed on the place under test.
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "support/arrays.hpp"

namespace {

template <class T, int N>
auto square_of(const test::Tensor& values) {
  return nd::as_elements<nd::Mat<T, N, N>>(test::array<T>(values));
}

// Laplace's expansion along the first row, which is exact for small integers.
double expanded_determinant(const test::Tensor& m) {
  const auto size = static_cast<std::size_t>(m.shape[0]);
  double total = size == 0 ? 1 : 0;
  for (std::size_t column = 0; column < size; ++column) {
    test::Tensor rest = test::filled({m.shape[0] - 1, m.shape[0] - 1}, 0);
    auto next = rest.values.begin();
    for (std::size_t index = size; index < size * size; ++index) {
      if (index % size != column) {
        *next++ = m.values[index];
      }
    }
    total += (column % 2 == 0 ? 1 : -1) * m.values[column] * expanded_determinant(rest);
  }
  return total;
}

}  // namespace

TEST_CASE("the inverse and the determinant of a Mat survive cancellation") {
  // 1000 J + d I has the eigenvalues 3000 + d, d and d, and the inverse (I - 1000 J / (3000 + d)) /
  // d.
  const double top = 1000.1F;
  const double d = top - 1000;
  const auto m = square_of<float, 3>({{3, 3}, {top, 1000, 1000, 1000, top, 1000, 1000, 1000, top}});
  const double off = -1000 / (3000 + d) / d;
  const double on = 1 / d + off;
  CHECK_THAT(test::read(nd::determinant(m)),
             test::Equals({}, {(3000 + d) * d * d}, {.relative = 2e-3}));
  CHECK_THAT(test::read(nd::as_scalars(nd::inverse(m))),
             test::Equals({3, 3}, {on, off, off, off, on, off, off, off, on}, {.relative = 2e-3}));
}

TEST_CASE("the inverse of a Mat needs no pivot on the diagonal") {
  const auto m = square_of<float, 3>({{3, 3}, {1e-20, 1, 0, 0, 0, 4, 1, 1, 0}});
  CHECK_THAT(test::read(nd::determinant(m)), test::Equals({}, {4}));
  CHECK_THAT(test::read(nd::as_scalars(nd::inverse(m))),
             test::Equals({3, 3}, {-1, 0, 1, 1, 0, 0, 0, 0.25, 0}, {.absolute = 1e-19}));
}

TEST_CASE("the determinant of a Mat is right at the edges of its range") {
  const auto of = [](std::initializer_list<double> values) {
    return nd::determinant(square_of<float, 3>({{3, 3}, values})).item();
  };
  constexpr double huge = 0x1p100;
  constexpr double tiny = 0x1p-100;
  CHECK(of({huge, tiny, 0, huge, 2 * tiny, 0, 0, 0, 1}) == 1);
  CHECK(of({tiny, 2 * tiny, 0, huge, huge, 0, 0, 0, 1}) == -1);
  CHECK(of({huge, 0, 0, 0, huge, 0, 0, 0, 0x1p-140}) == 0x1p60F);
  CHECK(nd::determinant(nd::Mat<float, 2, 2>{{0x1p65, 0x1p65}, {0x1p65, 0x1.01p65}}) == 0x1p122F);
  CHECK(of({0, 1, 2, 0, 3, 4, 0, 5, 7}) == 0);
  CHECK(of({1, 2, 3, 4, 5, 6, 7, 8, 9}) == 0);
  CHECK(std::isnan(of({0, 1, 2, 0, test::not_a_number, 4, 0, 5, 7})));
  CHECK(!std::isfinite(
      nd::inverse(square_of<float, 3>({{3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}})).item()(0, 0)));
}

TEST_CASE("a Mat of any size has a determinant and an inverse") {
  test::Random random(67);
  for (int trial = 0; trial < 10; ++trial) {
    const test::Tensor values = random.values({5, 5}, {-4, 4, 1});
    const double expected = expanded_determinant(values);
    CHECK(nd::determinant(square_of<double, 5>(values)).item() == expected);
    CHECK(nd::determinant(square_of<int, 5>(values)).item() == expected);
    if (expected != 0) {
      const auto m = square_of<double, 5>(values).item();
      const auto error = nd::matmul(m, nd::inverse(m)) - nd::Mat<double, 5, 5>::identity();
      CHECK((nd::abs(error) < 1e-13).all());
    }
  }
}

TEST_CASE("the determinant of integers is exact where its products overflow") {
  constexpr std::int64_t big = (std::int64_t{1} << 60) + 1;
  CHECK(nd::determinant(nd::Mat<std::int64_t, 2, 2>{{big, big + 1}, {big - 1, big}}) == 1);
}
