// Matrices whose numbers are near the ends of the range. Scaling by a power of two changes a result
// in a known way, so each is compared with that of a small system of integers.
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "matrices.hpp"

namespace solver_test {
namespace {

// Its determinant is -24 * unit^3, and it needs a swap of rows.
template <class T>
Matrix system_of_integers(index_t more) {
  const Number unit = std::floating_point<T> ? Number(1) : Number(0, 1);
  const Matrix a = padded({{1, 3, -2}, {3, -3, 3}, {-3, 3, -1}}, more);
  return tabulated(a.rows, a.columns,
                   [&](index_t i, index_t j) { return i < 3 ? a(i, j) * unit : a(i, j); });
}

// Element (i, j) times 2^(rows[i] + columns[j]). The last exponent of a list serves all the rest.
Matrix with_exponents(const Matrix& a, const std::vector<int>& rows,
                      const std::vector<int>& columns) {
  const auto at = [](const std::vector<int>& exponents, index_t index) {
    return exponents.data()[std::min(index, std::ssize(exponents) - 1)];
  };
  return tabulated(a.rows, a.columns, [&](index_t i, index_t j) {
    const int exponent = at(rows, i) + at(columns, j);
    return Number(std::ldexp(a(i, j).real(), exponent), std::ldexp(a(i, j).imag(), exponent));
  });
}

TEMPLATE_TEST_CASE("equations are solved at the ends of the range", "", double,
                   std::complex<float>) {
  using Limits = std::numeric_limits<nd::detail::part_t<TestType>>;
  const int top = Limits::max_exponent - 2;
  const int bottom = Limits::min_exponent - Limits::digits + 4;  // Far among the subnormals.
  const int far = Limits::max_exponent * 5 / 8;
  const double tolerance = 64 * static_cast<double>(Limits::epsilon());
  struct Case {
    std::vector<int> rows;
    std::vector<int> columns;
    int side;
  };
  const Case cases[] = {{{bottom}, {0}, 0},       {{Limits::min_exponent - 8}, {0}, 0},
                        {{top}, {0}, -2},         {{0, bottom, 0}, {0}, 0},
                        {{far, -far, 0}, {0}, 0}, {{0}, {bottom, 0}, bottom + far},
                        {{0}, {far, -far, 0}, 0}};
  const index_t more = GENERATE(0, 7);
  const Matrix plain = system_of_integers<TestType>(more);
  const Matrix x = tabulated(
      plain.rows, 2, [](index_t i, index_t j) { return static_cast<double>((i + j) % 3 - 1); });

  for (const Case& scaling : cases) {
    CAPTURE(more, scaling.rows, scaling.columns);
    const Matrix a = with_exponents(plain, scaling.rows, scaling.columns);
    const Matrix b = with_exponents(plain * x, scaling.rows, {scaling.side});
    const auto stack = stack_of<TestType>({plain, a, plain});
    const auto is_x = [&](const Matrix& solution) {
      return distance(with_exponents(solution, scaling.columns, {-scaling.side}), x) < tolerance;
    };

    const Matrices solutions =
        read_stack(la::solve(stack, stack_of<TestType>({plain * x, b, plain * x})));
    CHECK(is_x(solutions[1]));
    CHECK(distance(solutions[2], x) < tolerance);
    CHECK(is_x(read_stack(la::solve(array_of<TestType>(a), stack_of<TestType>({b, b})))[1]));

    const auto [signs, logarithms] = la::slogdet(stack);
    const Number sign = std::floating_point<TestType> ? Number(-1) : Number(0, 1);
    double expected = std::log(24.0);
    for (index_t index = 0; index < a.rows; ++index) {
      expected += std::log(std::abs(a(index, index))) - std::log(std::abs(plain(index, index)));
    }
    CHECK(std::abs(read(signs)(1, 0) - sign) < tolerance);
    CHECK(std::abs(read(logarithms)(1, 0) - expected) < tolerance * (1 + std::abs(expected)));
    CHECK(std::abs(read(logarithms)(2, 0) - std::log(24.0)) < tolerance);
  }

  for (const Case& scaling : {Case{{top}, {0}, 0}, Case{{far, -far, 0}, {0}, 0}}) {
    const auto a = array_of<TestType>(with_exponents(plain, scaling.rows, {0}));
    const Matrix inverse = with_exponents(read(la::inv(a)), {0}, scaling.rows);
    CHECK(distance(inverse * plain, identity(plain.rows)) < tolerance);
  }
}

TEST_CASE("scaling keeps each unknown's digits, and a singular matrix singular") {
  const index_t more = GENERATE(0, 8);
  const auto wide = array_of(padded({{0x1p1000, 0}, {0, 0x1p-1000}}, more));
  const Matrix x = read(la::solve(wide, array_of(lengthened({{3}, {5}}, more))));
  CHECK(x(0, 0) == 0x3p-1000);
  CHECK(x(1, 0) == 0x5p1000);

  // The multiplier of the second row underflows to 0.
  CHECK(read_real(la::det(array_of(padded({{0x1p700, 0x1p700}, {0x1p-700, 0}}, more)))) == -1);

  const auto singular = array_of(padded({{1, 2}, {2, 4}}, more) * 0x1p-1040);
  CHECK(read_real(la::slogdet(singular).sign) == 0);
  CHECK_THROWS_AS(la::inv(singular), la::LinAlgError);
}

TEST_CASE("the decompositions take subnormal and huge matrices") {
  const index_t more = GENERATE(0, 8);
  const double scale = GENERATE(0x1p-1030, 0x1p1018);
  const Matrix plain = padded({{4, 2}, {2, 10}}, more);
  const auto a = array_of(plain * scale);
  const auto unscaled = [&](const Matrix& m) {
    return with_exponents(m, {-std::ilogb(scale)}, {0});
  };
  CAPTURE(more, scale);

  const Matrix factor = read(la::cholesky(a)) * (1 / std::sqrt(scale));
  CHECK(distance(factor, padded({{2, 0}, {1, 3}}, more)) < 1e-11);
  const auto [q, r] = la::qr(a);
  CHECK(distance(read(q) * unscaled(read(r)), plain) < 1e-11);
  CHECK(std::abs(unscaled(read(la::svdvals(a)))(0, 0) - (7 + std::sqrt(13.0))) < 1e-11);
  CHECK(std::abs(unscaled(read(la::eigvalsh(a)))(1 + more, 0) - (7 + std::sqrt(13.0))) < 1e-11);
  CHECK(read_real(la::matrix_rank(a)) == static_cast<double>(2 + more));
  CHECK(distance(read(la::lstsq(a, a).solution), identity(2 + more)) < 1e-11);
}

TEST_CASE("a singular value that overflows does not cut the others off") {
  const index_t more = GENERATE(0, 8);
  const Matrix plain = padded({{3, 3}, {3, -3}}, more);
  const auto a = array_of(plain * 0x1p1022);
  const auto rank = static_cast<double>(2 + more);

  const Matrix ranks = read(la::matrix_rank(stack_of({plain * 0x1p1022, plain * 0x1p-1070})));
  CHECK(distance(ranks, {{rank}, {rank}}) == 0);
  CHECK(read_real(la::matrix_rank(a, {.atol = 0x1p1023})) == 2);
  CHECK(distance(read(la::pinv(a)) * 0x1p1022 * plain, identity(2 + more)) < 1e-13);

  const auto fit = la::lstsq(a, array_of(plain * 0x1p1000));
  CHECK(distance(read(fit.solution) * 0x1p22, identity(2 + more)) < 1e-13);
  CHECK(read(fit.singular_values)(0, 0) == infinity);
}

}  // namespace
}  // namespace solver_test
