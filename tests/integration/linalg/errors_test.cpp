// The errors of the solvers, and which matrix of a stack they name.
#include <catch2/generators/catch_generators.hpp>

#include "matrices.hpp"

#if !defined(NDFUSE_TEST_CUDA)
#include <thread>
#endif

namespace solver_test {
namespace {

// A stack of shape (4, 5) of identities, but for this matrix at (2, 3) and at (3, 4).
test::Array<double> with_odd_matrix(const Matrix& odd) {
  Matrices matrices(20, identity(odd.rows));
  matrices[13] = odd;
  matrices[19] = odd;
  const auto flat = stack_of(matrices);
  return nd::wrap(flat.data(), nd::DDim(4, 5, odd.rows, odd.rows),
                  std::make_shared<test::Array<double>>(flat), test::Place{});
}

}  // namespace

TEST_CASE("a matrix that is not finite is an error that says where it is") {
  const index_t extent = GENERATE(3, 11);
  Matrix odd = identity(extent);
  odd(extent - 1, extent - 2) = GENERATE(not_a_number, infinity, -infinity);
  const auto a = with_odd_matrix(odd);
  const auto b = array_of(identity(extent));
  const char* const text = "matrix (2, 3) of the stack has an infinity or a NaN";
  CHECK_ERROR(la::solve(a, b), la::LinAlgError, "solve", text);
  CHECK_ERROR(la::solve(b, a), la::LinAlgError, "solve", text, "in its right side");
  CHECK_ERROR(la::inv(a), la::LinAlgError, "inv", text);
  CHECK_ERROR(la::det(a), la::LinAlgError, "det", text);
  CHECK_ERROR(la::slogdet(a), la::LinAlgError, "slogdet", text);
  CHECK_ERROR(la::cholesky(a), la::LinAlgError, "cholesky", text);
  CHECK_ERROR(la::qr(a), la::LinAlgError, "qr", text);
  CHECK_ERROR(la::eigh(a), la::LinAlgError, "eigh", text);
  CHECK_ERROR(la::eigvalsh(a), la::LinAlgError, "eigvalsh", text);
  CHECK_ERROR(la::eig(a), la::LinAlgError, "eig", text);
  CHECK_ERROR(la::eigvals(a), la::LinAlgError, "eigvals", text);
  CHECK_ERROR(la::svd(a), la::LinAlgError, "svd", text);
  CHECK_ERROR(la::svdvals(a), la::LinAlgError, "svdvals", text);
  CHECK_ERROR(la::pinv(a), la::LinAlgError, "pinv", text);
  CHECK_ERROR(la::matrix_rank(a), la::LinAlgError, "matrix_rank", text);
  CHECK_ERROR(la::lstsq(a, b), la::LinAlgError, "lstsq", text);
  CHECK_ERROR(la::lstsq(b, a), la::LinAlgError, "lstsq", text, "in its right side");

  odd(extent - 1, extent - 2) = Number(0, odd(extent - 1, extent - 2).real());
  CHECK_ERROR(la::svd(array_of<std::complex<float>>(odd)), la::LinAlgError, "svd", "the matrix");
}

TEST_CASE("a failed factorisation names the first such matrix, and changes no operand") {
  const index_t more = GENERATE(0, 9);
  const Matrix indefinite = padded({{1, 2}, {2, 1}}, more);
  const auto a = with_odd_matrix(indefinite);
  CHECK_ERROR(la::cholesky(a), la::LinAlgError, "cholesky",
              "matrix (2, 3) of the stack is not positive definite");
  CHECK(distance(read_stack(a)[13], indefinite) == 0);

  const Matrix right_side = lengthened({{1}, {2}}, more);
  const auto b = array_of(right_side);
  nd::DDim index;
  try {
    static_cast<void>(la::solve(with_odd_matrix(padded({{1, 2}, {2, 4}}, more)), b));
  } catch (const la::LinAlgError& error) {
    index = error.index();
  }
  CHECK(index == nd::DDim(2, 3));
  CHECK(distance(read(b), right_side) == 0);
}

TEST_CASE("shapes and options that a solver cannot take") {
  const auto wide = array_of(Matrix(2, 3));
  const auto vector = vector_of(Matrix(3, 1));
  const auto two = stack_of({identity(2), identity(2)});
  const auto three = stack_of(Matrices(3, identity(2)));
  CHECK_ERROR(la::inv(wide), nd::ShapeError, "inv", "(2, 3)", "not square");
  CHECK_ERROR(la::eigh(wide), nd::ShapeError, "eigh", "not square");
  CHECK_ERROR(la::svd(vector), nd::ShapeError, "svd", "(3)", "two last axes");
  CHECK_ERROR(la::solve(two, vector), nd::ShapeError, "solve", "(3)", "(2, 2, 2)");
  CHECK_ERROR(la::solve(two, vector.slice(0)), nd::ShapeError, "solve", "right side");
  CHECK_ERROR(la::solve(three, wide.transpose()), nd::ShapeError, "solve", "last axis of 1");
  CHECK_ERROR(la::lstsq(two, three), nd::ShapeError, "lstsq", "do not broadcast");
  CHECK_ERROR(la::pinv(wide, vector), nd::ShapeError, "pinv", "rtol of shape (3)");
  CHECK_ERROR(la::pinv(wide, {.rtol = -1}), nd::ValueError, "pinv", "rtol is -1");
  CHECK_ERROR(la::lstsq(two, two, {.rcond = not_a_number}), nd::ValueError, "lstsq", "rcond");
}

#if defined(NDFUSE_TEST_CUDA)

TEST_CASE("a graph cannot record a solver, which waits for its verdict") {
  const auto a = array_of(identity(2));
  CHECK_THROWS_AS(nd::capture(a.place(), [&] { static_cast<void>(la::inv(a)); }), nd::Error);
}

#else

TEST_CASE("a workspace beyond LAPACK's integers is an error") {
  if (nd::detail::address_sanitizer_is_on) {
    SKIP("the result is allocated first, and the sanitizer would fill in its shadow memory");
  }
  const auto a = array_of<std::complex<float>>(identity(1)).broadcast_to(nd::DDim(32'767, 32'767));
  CHECK_ERROR(la::eigh(a), nd::ShapeError, "eigh", "32767", "32-bit");
}

TEST_CASE("the size of a workspace that comes in a float is rounded up") {
  constexpr index_t needed = 1 + 6 * 2895 + index_t{2} * 2895 * 2895;
  static_assert(static_cast<index_t>(static_cast<float>(needed)) < needed);
  CHECK(nd::detail::fortran::rounded_up_size(static_cast<float>(needed)) >= needed);
}

TEST_CASE("threads that share a stack report its first fault") {
  Matrices matrices(20'000, identity(2) * 2);
  CHECK(la::inv(stack_of(matrices))(19'999, 1, 1) == 0.5);
  matrices[9'000] = matrices[11'000] = Matrix(2, 2);
  CHECK_ERROR(la::inv(stack_of(matrices)), la::LinAlgError, "inv", "matrix (9000)");
}

TEST_CASE("the user's threads may call LAPACK at once") {
  std::mt19937 engine(7);  // NOLINT(bugprone-random-generator-seed): a test repeats.
  const auto a = array_of(random_matrix<double>(engine, 24, 24));
  std::vector<test::Array<double>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& result : results) {
    threads.emplace_back([&] { result = la::svdvals(a); });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  for (const auto& result : results) {
    CHECK(distance(read(result), read(la::svdvals(a))) < 1e-13);
  }
}

#endif

}  // namespace solver_test
