// Each result is checked against its definition, on both sides of every limit between the lanes and
// the place's library. tests/differential compares the other element types with NumPy.
#include <catch2/catch_template_test_macros.hpp>

#include "matrices.hpp"

namespace solver_test {
namespace {

template <class T>
constexpr double rounding = std::same_as<T, double> ? 1e-12 : 2e-4;

struct StackShape {
  index_t count;
  index_t rows;
  index_t columns;
};

// 19 matrices fill the widest batch, and a part of the next.
const std::vector<StackShape> square_shapes = {{1, 1, 1}, {19, 2, 2}, {19, 3, 3}, {1, 6, 6},
                                               {5, 8, 8}, {3, 9, 9},  {1, 37, 37}};
const std::vector<StackShape> other_shapes = {{19, 4, 2}, {19, 2, 4}, {2, 1, 5},  {5, 8, 5},
                                              {3, 12, 3}, {3, 3, 12}, {1, 35, 40}};

// Calls check(matrices, the same as an array) for each shape, in one order of strides after
// another.
template <class T, class Make, class Check>
void for_stacks(const std::vector<StackShape>& shapes, Make make, Check check) {
  std::mt19937 engine(19);  // NOLINT(bugprone-random-generator-seed): a test repeats.
  for (std::size_t turn = 0; turn < shapes.size(); ++turn) {
    const auto [count, rows, columns] = shapes[turn];
    CAPTURE(count, rows, columns);
    Matrices matrices;
    for (index_t number = 0; number < count; ++number) {
      matrices.push_back(make(random_matrix<T>(engine, rows, columns), number));
    }
    check(matrices, stack_of<T>(matrices, static_cast<Order>(turn % 3)));
  }
}

// Every other matrix has a first column of zeros and a repeated row, and one is all zeros.
Matrix of_any_rank(const Matrix& a, index_t number) {
  return tabulated(a.rows, a.columns, [&](index_t i, index_t j) {
    const Number lacking = j == 0 || number == 3 ? 0.0 : a(std::max<index_t>(i - 1, 0), j);
    return number % 2 == 0 ? a(i, j) : lacking;
  });
}

// A dominant diagonal, with the rows rolled so that every step must pivot.
Matrix invertible(const Matrix& a, index_t number) {
  return tabulated(a.rows, a.columns, [&](index_t i, index_t j) {
    return a(i, j) + ((i + number + 1) % a.rows == j ? 3 + static_cast<double>(a.rows) / 2 : 0);
  });
}

Matrix hermitian(const Matrix& a, index_t number) {
  const Matrix lacking = of_any_rank(a, number);
  return lacking - adjoint(lacking) * -1;
}

bool is_triangular(const Matrix& a) {
  return distance(a, tabulated(a.rows, a.columns,
                               [&](index_t i, index_t j) { return i <= j ? a(i, j) : 0.0; })) == 0;
}

bool is_ascending(const Matrix& values) {
  return std::ranges::is_sorted(values.elements, {}, [](Number x) { return x.real(); });
}

double skew_of(const Matrix& columns) {
  return distance(adjoint(columns) * columns, identity(columns.columns));
}

}  // namespace

TEMPLATE_TEST_CASE("solve, inv and det", "", double, std::complex<float>) {
  using T = TestType;
  for_stacks<T>(square_shapes, invertible, [](const Matrices& as, const test::Array<T>& array) {
    const Matrix b = of_any_rank(as[0] * Matrix(as[0].rows, 3, 0.25), 0);
    const Matrices xs = read_stack(la::solve(array, array_of<T>(b, Order::column_major)));
    const auto inverse = la::inv(array);
    const Matrices inverses = read_stack(inverse);
    const Matrices determinants = read_stack(la::slogdet(array).logabsdet, 0);
    const Matrices signs = read_stack(la::slogdet(array).sign, 0);
    const Matrices eigenvalues = read_stack(la::eigvals(array), 1);
    for (std::size_t index = 0; index < as.size(); ++index) {
      CHECK(distance(as[index] * xs[index], b) < rounding<T>);
      CHECK(distance(as[index] * inverses[index], identity(b.rows)) < rounding<T>);
      Number ratio = signs[index](0, 0) * std::exp(determinants[index](0, 0));
      for (const Number value : eigenvalues[index].elements) {
        ratio /= value;
      }
      CHECK(std::abs(ratio - 1.0) < rounding<T>);
    }
  });
}

TEMPLATE_TEST_CASE("cholesky", "", double, std::complex<float>) {
  using T = TestType;
  const auto definite = [](const Matrix& a, index_t /*number*/) {
    return a * adjoint(a) - identity(a.rows) * -1;
  };
  for_stacks<T>(square_shapes, definite, [](const Matrices& as, const test::Array<T>& array) {
    const Matrices lower = read_stack(la::cholesky(array));
    const Matrices upper = read_stack(la::cholesky(array, {.upper = true}));
    for (std::size_t index = 0; index < as.size(); ++index) {
      CHECK(is_triangular(upper[index]));
      CHECK(is_triangular(adjoint(lower[index])));
      CHECK(distance(lower[index] * adjoint(lower[index]), as[index]) < rounding<T>);
      CHECK(distance(adjoint(upper[index]) * upper[index], as[index]) < rounding<T>);
    }
  });
}

TEMPLATE_TEST_CASE("eigh and eig", "", double, std::complex<float>) {
  using T = TestType;
  for_stacks<T>(square_shapes, hermitian, [](const Matrices& as, const test::Array<T>& array) {
    const auto result = la::eigh(array);
    const Matrices values = read_stack(result.eigenvalues, 1);
    const Matrices vectors = read_stack(result.eigenvectors);
    const Matrices alone = read_stack(la::eigvalsh(array, {.upper = true}), 1);
    for (std::size_t index = 0; index < as.size(); ++index) {
      const Matrix& v = vectors[index];
      CHECK(distance(as[index] * v, v * diagonal(values[index], v.rows, v.rows)) < rounding<T>);
      CHECK(skew_of(v) < rounding<T>);
      CHECK(is_ascending(values[index]));
      CHECK(distance(alone[index], values[index]) < rounding<T>);
    }
  });
  for_stacks<T>(square_shapes, of_any_rank, [](const Matrices& as, const test::Array<T>& array) {
    const auto result = la::eig(array);
    const Matrices values = read_stack(result.eigenvalues, 1);
    const Matrices vectors = read_stack(result.eigenvectors);
    for (std::size_t index = 0; index < as.size(); ++index) {
      const Matrix& v = vectors[index];
      CHECK(distance(as[index] * v, v * diagonal(values[index], v.rows, v.rows)) < rounding<T>);
      CHECK(std::abs((adjoint(v) * v)(0, 0) - 1.0) < rounding<T>);
    }
  });
}

TEMPLATE_TEST_CASE("qr and svd", "", double, std::complex<float>) {
  using T = TestType;
  const auto check = [](const Matrices& as, const test::Array<T>& array) {
    const Matrices alone = read_stack(la::svdvals(array), 1);
    for (const bool is_full : {false, true}) {
      const auto qr = la::qr(array, {.mode = is_full ? la::QrMode::complete : la::QrMode::reduced});
      const auto svd = la::svd(array, {.full_matrices = is_full});
      const Matrices qs = read_stack(qr.q);
      const Matrices rs = read_stack(qr.r);
      const Matrices us = read_stack(svd.u);
      const Matrices values = read_stack(svd.s, 1);
      const Matrices vhs = read_stack(svd.vh);
      const index_t least = std::min(as[0].rows, as[0].columns);
      CHECK(qs[0].columns == (is_full ? as[0].rows : least));
      CHECK(us[0].columns == (is_full ? as[0].rows : least));
      CHECK(vhs[0].rows == (is_full ? as[0].columns : least));
      for (std::size_t index = 0; index < as.size(); ++index) {
        CHECK(distance(qs[index] * rs[index], as[index]) < rounding<T>);
        CHECK(is_triangular(rs[index]));
        const Matrix s = diagonal(values[index], us[index].columns, vhs[index].rows);
        CHECK(distance(us[index] * s * vhs[index], as[index]) < rounding<T>);
        CHECK(skew_of(qs[index]) + skew_of(us[index]) + skew_of(adjoint(vhs[index])) < rounding<T>);
        CHECK(is_ascending(values[index] * -1));
        CHECK(values[index](least - 1, 0).real() >= 0);
        CHECK(distance(alone[index], values[index]) < rounding<T>);
      }
    }
  };
  for_stacks<T>(square_shapes, of_any_rank, check);
  for_stacks<T>(other_shapes, of_any_rank, check);
}

// Penrose's four equations have one solution, and the least squares are that times b.
TEMPLATE_TEST_CASE("pinv, lstsq and matrix_rank", "", double, std::complex<float>) {
  using T = TestType;
  for_stacks<T>(other_shapes, of_any_rank, [](const Matrices& as, const test::Array<T>& array) {
    const Matrix b = tabulated(as[0].rows, 2, [](index_t i, index_t j) {
      return static_cast<double>((i + 2 * j) % 3) - 0.5;
    });
    const auto fit = la::lstsq(array, array_of<T>(b), {.rcond = 1e-5});
    const Matrices inverses = read_stack(la::pinv(array, {.rtol = 1e-5}));
    const Matrices ranks = read_stack(la::matrix_rank(array, {.rtol = 1e-5}), 0);
    const Matrices values = read_stack(la::svdvals(array), 1);
    const Matrices xs = read_stack(fit.solution);
    const Matrices residuals = read_stack(fit.residuals, 1);
    const Matrices fit_ranks = read_stack(fit.rank, 0);
    const Matrices fit_values = read_stack(fit.singular_values, 1);
    for (std::size_t index = 0; index < as.size(); ++index) {
      const Matrix& a = as[index];
      const Matrix& p = inverses[index];
      const double size = 1 + distance(p, p * 0);
      const double tolerance = rounding<T> * size * size;
      CHECK(distance(a * p * a, a) + distance(p * a * p, p) < tolerance);
      CHECK(distance(adjoint(a * p), a * p) + distance(adjoint(p * a), p * a) < tolerance);
      CHECK(distance(xs[index], p * b) < tolerance);
      const Matrix squares = adjoint(b - a * p * b) * (b - a * p * b);
      CHECK(distance(residuals[index], {{squares(0, 0)}, {squares(1, 1)}}) < tolerance);
      CHECK(distance(fit_values[index], values[index]) < tolerance);
      const Matrix projection = a * p;  // Its trace is its rank.
      Number trace = 0;
      for (index_t row = 0; row < a.rows; ++row) {
        trace += projection(row, row);
      }
      CHECK(std::abs(ranks[index](0, 0) - trace) < 0.01);
      CHECK(distance(fit_ranks[index], ranks[index]) == 0);
    }
  });
}

TEST_CASE("a tiny matrix gives the same bits alone and beside others") {
  for_stacks<double>({{19, 4, 4}}, of_any_rank, [](const Matrices& as, const auto& array) {
    const Matrices us = read_stack(la::svd(array).u);
    const Matrices vectors = read_stack(la::eigh(array).eigenvectors);
    for (std::size_t index = 0; index < as.size(); ++index) {
      CHECK(distance(read(la::svd(array_of(as[index])).u), us[index]) == 0);
      CHECK(distance(read(la::eigh(array_of(as[index])).eigenvectors), vectors[index]) == 0);
    }
  });
}

}  // namespace solver_test
