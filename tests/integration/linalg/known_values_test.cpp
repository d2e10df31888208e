// Small problems whose answers are known. Most run as they are, on lanes, and again in the corner
// of a larger identity, which takes them to the place's library.
#include <catch2/generators/catch_generators.hpp>

#include "matrices.hpp"

namespace solver_test {

TEST_CASE("solve reads a matrix by rows, whatever its strides") {
  const index_t more = GENERATE(0, 9);
  const auto a = padded({{1, 2}, {0, 1}}, more);
  const auto b = vector_of(lengthened({{5}, {2}}, more));
  for (const Order order : {Order::row_major, Order::column_major, Order::backwards_with_gaps}) {
    const auto x = la::solve(array_of(a, order), b);
    CHECK(x.rank() == 1);
    CHECK(distance(read(x), lengthened({{1}, {2}}, more)) == 0);
  }
}

TEST_CASE("a right side of rank 2 is one matrix, even beside a stack of as many") {
  const index_t more = GENERATE(0, 9);
  const Matrix b = lengthened({{2, 4}, {6, 8}}, more);
  const auto x = la::solve(stack_of({identity(2 + more), identity(2 + more) * 2}), array_of(b));
  REQUIRE(x.shape() == nd::DDim(2, 2 + more, 2));
  CHECK(distance(read_stack(x)[0], b) == 0);
  CHECK(distance(read_stack(x)[1], b * 0.5) == 0);

  const auto shared = la::solve(array_of(padded({{0, 2}, {4, 0}}, more)), stack_of({b, b * 2}));
  CHECK(distance(read_stack(shared)[1], lengthened({{3, 4}, {2, 4}}, more)) == 0);
}

TEST_CASE("a singular matrix has no inverse, and a determinant of 0") {
  const index_t more = GENERATE(0, 9);
  const auto a = array_of(padded({{1, 2}, {2, 4}}, more));
  CHECK_ERROR(la::inv(a), la::LinAlgError, "inv", "the matrix is singular");
  CHECK(read_real(la::det(a)) == 0);
  CHECK(!std::signbit(read_real(la::det(a))));
  const auto [sign, logarithm] = la::slogdet(a);
  CHECK(read_real(sign) == 0);
  CHECK(read_real(logarithm) == -infinity);
  CHECK(read_real(la::matrix_rank(a)) == static_cast<double>(1 + more));
}

TEST_CASE("a fused multiply-add does not hide that a tiny matrix is singular") {
  CHECK(read_real(la::det(array_of({{3, 6}, {1, 2}}))) == 0);
  CHECK(read_real(la::det(array_of({{49, 0.1, 0.7}, {1, 2, 3}, {49, 0.1, 0.7}}))) == 0);
}

TEST_CASE("a determinant is right when only a part of its product is out of range") {
  const index_t more = GENERATE(0, 9);
  const Matrix pivots = {{0x1p800}, {-0x1p800}, {0x1p-800}, {0x3p-800}};
  CHECK(read_real(la::det(array_of(padded(diagonal(pivots, 4, 4), more)))) == -3);

  const auto huge = array_of(padded({{0, 1e300}, {1e300, 0}}, more));
  CHECK(read_real(la::det(huge)) == -infinity);
  CHECK(read_real(la::slogdet(huge).sign) == -1);
  CHECK(std::abs(read_real(la::slogdet(huge).logabsdet) - 600 * std::log(10.0)) < 1e-12);
}

TEST_CASE("empty matrices and empty stacks have NumPy's shapes and values") {
  const auto empty = [](auto... extents) {
    return nd::empty<double>(nd::DDim(extents...), test::Place{});
  };
  CHECK(read_real(la::det(empty(0, 0))) == 1);
  CHECK(la::inv(empty(4, 0, 0)).shape() == nd::DDim(4, 0, 0));
  CHECK(la::solve(empty(0, 3, 3), empty(3)).shape() == nd::DDim(0, 3));
  CHECK(la::eig(empty(0, 0)).eigenvalues.shape() == nd::DDim(0));
  const auto [u, s, vh] = la::svd(empty(0, 3, 2));
  CHECK(u.shape() == nd::DDim(0, 3, 3));
  CHECK(s.shape() == nd::DDim(0, 2));
  CHECK(vh.shape() == nd::DDim(0, 2, 2));

  const index_t extent = GENERATE(3, 11);
  CHECK(distance(read(la::svd(empty(extent, 0)).u), identity(extent)) == 0);
  CHECK(distance(read(la::svd(empty(0, extent)).vh), identity(extent)) == 0);
  const auto complete = la::qr(empty(extent, 0), {.mode = la::QrMode::complete});
  CHECK(distance(read(complete.q), identity(extent)) == 0);
  CHECK(la::pinv(empty(extent, 0)).shape() == nd::DDim(0, extent));
  CHECK(read_real(la::matrix_rank(empty(extent, 0))) == 0);
  CHECK(distance(read(la::lstsq(empty(0, extent), empty(0)).solution), Matrix(extent, 1)) == 0);
  CHECK(read_real(la::lstsq(empty(extent, 0), vector_of(Matrix(extent, 1, 3))).residuals) == 9);
  CHECK(read_real(la::lstsq(array_of(Matrix(extent, 2, 1)), empty(extent, 0)).rank) == 2);
}

TEST_CASE("eigh and cholesky read one triangle, and conjugate it") {
  using Complex64 = std::complex<float>;
  const index_t more = GENERATE(0, 9);
  const bool upper = GENERATE(false, true);
  const Matrix whole = padded({{2, Number(0, 1)}, {Number(0, -1), 2}}, more);
  Matrix half = whole;
  (upper ? half(1, 0) : half(0, 1)) = not_a_number;

  const auto [values, vectors] = la::eigh(array_of<Complex64>(half), {.upper = upper});
  Matrix expected = tabulated(2 + more, 1, [](index_t /*row*/, index_t /*column*/) { return 1.0; });
  expected(1 + more, 0) = 3;
  CHECK(distance(read(values), expected) < 1e-6);
  CHECK(distance(whole * read(vectors), read(vectors) * diagonal(expected, 2 + more, 2 + more)) <
        1e-6);

  const Matrix lower =
      padded({{std::sqrt(2.0), 0}, {Number(0, -std::sqrt(0.5)), std::sqrt(1.5)}}, more);
  CHECK(distance(read(la::cholesky(array_of<Complex64>(half), {.upper = upper})),
                 upper ? adjoint(lower) : lower) < 1e-6);
}

TEST_CASE("a rotation has complex eigenvalues") {
  const Matrix values = read(la::eigvals(array_of({{0, -2}, {2, 0}})));
  CHECK(std::abs(values(0, 0) * values(1, 0) - 4.0) < 1e-14);
  CHECK(std::abs(values(0, 0) + values(1, 0)) < 1e-14);
}

TEST_CASE("lstsq keeps nothing from the matrix before") {
  const index_t more = GENERATE(0, 9);
  const auto result = la::lstsq(stack_of({identity(2 + more), padded({{0, 1}, {0, 1}}, more)}),
                                vector_of(lengthened({{1}, {3}}, more)));
  const auto rest = static_cast<double>(more);
  CHECK(distance(read(result.rank), {{2 + rest}, {1 + rest}}) == 0);
  CHECK(distance(read_stack(result.solution, 1)[0], lengthened({{1}, {3}}, more)) < 1e-14);
  CHECK(distance(read_stack(result.solution, 1)[1], lengthened({{0}, {2}}, more)) < 1e-14);
  CHECK(distance(read(result.residuals), {{0}, {2}}) < 1e-14);
}

TEST_CASE("the tolerances decide which singular values count") {
  const index_t more = GENERATE(0, 9);
  const Matrix a = padded(diagonal({{4}, {0.5}, {1e-20}}, 3, 3), more);
  const auto rest = static_cast<double>(more);
  CHECK(read_real(la::matrix_rank(array_of(a))) == 2 + rest);
  CHECK(read_real(la::matrix_rank(array_of(a), {.rtol = 0})) == 3 + rest);
  CHECK(read_real(la::matrix_rank(array_of(a), {.rtol = 0.2})) == 1 + rest);
  CHECK(read_real(la::matrix_rank(array_of(a), {.atol = 0.2})) == 2 + rest);
  CHECK(distance(read(la::matrix_rank(stack_of({a, a}), vector_of({{0.2}, {0}}))),
                 {{1 + rest}, {3 + rest}}) == 0);
  CHECK(distance(read(la::pinv(array_of(a), {.rtol = 0.2})),
                 padded(diagonal({{0.25}, {0}, {0}}, 3, 3), more)) < 1e-15);

  const auto b = vector_of(Matrix(3 + more, 1, 1));
  CHECK(read_real(la::lstsq(array_of(a), b, {.rcond = 0.2}).rank) == 1 + rest);
  CHECK(read_real(la::lstsq(array_of(a), b, {.rcond = 0}).rank) == 3 + rest);
}

TEST_CASE("elements whose squares are out of range are decomposed") {
  const double scale = GENERATE(1e300, 1e-300, 0x1p-1060);
  const double tolerance = scale < 1e-308 ? 1e-3 : 1e-14;
  const auto a = array_of(Matrix{{3, 4}, {4, -3}} * scale);
  const auto is_close = [&](const Matrix& actual, const Matrix& unscaled) {
    return distance(actual, unscaled * scale) <= tolerance * scale;
  };
  CHECK(is_close(read(la::svdvals(a)), {{5}, {5}}));
  CHECK(is_close(read(la::eigvalsh(a)), {{-5}, {5}}));
  CHECK(is_close(read(la::qr(a).r), {{-5, 0}, {0, -5}}));
}

#if defined(NDFUSE_TEST_CUDA)
// nvcc has other batches than xsimd's, and checks what code for both places may call.
TEST_CASE("a file for a device solves host arrays too") {
  const auto a = nd::empty<double>({1, 1});
  a(0, 0) = 4;
  CHECK(la::inv(a)(0, 0) == 0.25);
  CHECK(la::pinv(a)(0, 0) == 0.25);
}
#else
TEST_CASE("integers and formulas are operands, and static ranks stay static") {
  const nd::NDArray<int, nd::Dim<2>> a = {{2, 0}, {0, 4}};
  const nd::NDArray<double, nd::Dim<1>> b = {1, 2};
  const auto x = la::solve(a, b + b);
  static_assert(std::same_as<decltype(x), const nd::NDArray<double, nd::Dim<1>>>);
  CHECK((x(0) == 1 && x(1) == 1));
  CHECK(la::det(a).item() == 8);
}

TEST_CASE("the norm of a 16-bit matrix is a float that was never rounded to 16 bits") {
  const nd::NDArray<nd::float16> a = {{49152, 0}, {0, 49152}};  // Its norm is beyond a float16.
  CHECK(std::abs(la::matrix_norm(a).item() - 69511.43F) < 0.02F);
}

TEST_CASE("matrix_power is exact for integers, and gives a new array") {
  const nd::NDArray<std::int64_t> step = {{1, 1}, {1, 0}};
  CHECK(la::matrix_power(step, 90)(0, 1) == 2'880'067'194'370'816'120);  // Fibonacci's 90th.
  CHECK(la::matrix_power(step, 1).data() != step.data());
  CHECK_ERROR(la::matrix_power(step, -1), nd::ValueError, "matrix_power", "-1", "nd::cast");
}
#endif

}  // namespace solver_test
