// matmul in a file that links ndfuse::blas.
#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

#include <catch2/generators/catch_generators.hpp>
#include <cblas.h>
#if defined(__unix__)
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace {

struct GemmCall {
  const float* a;
  const float* b;
  bool a_transposed;
  bool b_transposed;
  const float* c;
  int rows;

  friend bool operator==(const GemmCall&, const GemmCall&) = default;
};

std::vector<GemmCall> gemm_calls;

// While this is set, the BLAS claims to have no threads, and notes calls that overlap.
bool plays_sequential = false;
std::atomic<int> calls_in_progress = 0;
std::atomic<bool> calls_overlapped = false;

#if defined(OPENBLAS_THREAD)
bool plays_openmp = false;
std::atomic<int> threads_during_call = 0;

int claimed_parallelism() {
  if (plays_openmp) {
    return OPENBLAS_OPENMP;
  }
  return plays_sequential ? OPENBLAS_SEQUENTIAL : openblas_get_parallel();
}
#endif

void recorded_sgemm(decltype(CblasRowMajor) order, CBLAS_TRANSPOSE a_flag, CBLAS_TRANSPOSE b_flag,
                    int m, int n, int k, float alpha, const float* a, int lda, const float* b,
                    int ldb, float beta, float* c, int ldc) {
  if (plays_sequential) {
    if (++calls_in_progress > 1) {
      calls_overlapped = true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Lets another thread come in.
    --calls_in_progress;
  }
#if defined(OPENBLAS_THREAD)
  threads_during_call = openblas_get_num_threads();
#endif
  cblas_sgemm(order, a_flag, b_flag, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  gemm_calls.push_back({a, b, a_flag == CblasTrans, b_flag == CblasTrans, c, m});
}

}  // namespace

#define cblas_sgemm recorded_sgemm  // NOLINT(readability-identifier-naming): the name is CBLAS's.

#if defined(OPENBLAS_THREAD)
// NOLINTNEXTLINE(readability-identifier-naming): the name is OpenBLAS's.
#define openblas_get_parallel claimed_parallelism
#endif

#include "support/products.hpp"
#include "unit/backend/cpu/thread_count.hpp"
#include "without_blas.hpp"

namespace {

template <class T>
void check_complex_products(test::Random& random) {
  using Z = std::complex<T>;
  for (const auto& [rows, depth, columns] : {std::array<test::Index, 3>{7, 200, 33},
                                             {70, 40, 65},
                                             {33, 9, 7},
                                             {1, 20, 9},
                                             {9, 20, 1},
                                             {3, 3, 3}}) {
    const test::Tensor parts[] = {random.values({rows, depth}), random.values({rows, depth}),
                                  random.values({depth, columns}), random.values({depth, columns})};
    const auto joined = [&](const test::Tensor& re, const test::Tensor& im) {
      auto z = nd::empty<Z>(re.shape);
      if (random.one_in(2)) {
        z = z.reshape(nd::DDim(re.shape[1], re.shape[0])).transpose();
      }
      auto element = z.begin();
      for (std::size_t index = 0; index < re.values.size(); ++index) {
        *element++ = Z(static_cast<T>(re.values[index]), static_cast<T>(im.values[index]));
      }
      return z;
    };
    const auto actual = nd::matmul(joined(parts[0], parts[1]), joined(parts[2], parts[3]));
    const auto term = [&](int a, int b) {
      return test::matrix_product(parts[a], parts[2 + b]).values;
    };
    const std::vector<double> terms[] = {term(0, 0), term(1, 1), term(0, 1), term(1, 0)};
    std::vector<Z> expected;
    expected.reserve(terms[0].size());
    for (std::size_t index = 0; index < terms[0].size(); ++index) {
      expected.emplace_back(terms[0][index] - terms[1][index], terms[2][index] + terms[3][index]);
    }
    CAPTURE(rows, depth, columns);
    CHECK(std::vector<Z>(actual.begin(), actual.end()) == expected);
  }
}

}  // namespace

TEST_CASE("products are right in any layout") {
#if defined(OPENBLAS_THREAD)
  // With one thread OpenBLAS gets whole products. Beside OpenMP, its pool of several gets none.
  openblas_set_num_threads(GENERATE(1, 2));
#endif
  test::Random random(81);
  test::check_small_products(random);
  test::check_large_products(random);
  test::check_dense_vector_products(random);
  test::check_matmul<double>(random, {2, 70, 9}, {1, 9, 11});
  test::check_matmul<double>(random, {70, 9}, {9, 1});
  check_complex_products<float>(random);
}

TEST_CASE("a transposed view is passed as a flag, and a stack times a matrix as one product") {
  const auto x = test::array(test::filled({2, 6, 7}, 1));
  const auto weight = test::array(test::filled({6, 7}, 1));
  const auto calls_of = [](const auto& a, const auto& b, const auto& out) {
    gemm_calls.clear();
    nd::matmul(a, b, out);
    return gemm_calls;
  };
  const auto y = test::array(test::filled({2, 6, 6}, 0));
  CHECK(calls_of(x, weight.transpose(), y) ==
        std::vector<GemmCall>{{x.data(), weight.data(), false, true, y.data(), 12}});
  const auto z = test::array(test::filled({7, 7}, 0));
  CHECK(calls_of(x.slice(0).transpose(), weight, z) ==
        std::vector<GemmCall>{{x.data(), weight.data(), true, false, z.data(), 7}});
  CHECK(calls_of(x.slice(0).transpose(), weight, z.transpose()) ==
        std::vector<GemmCall>{{weight.data(), x.data(), true, false, z.data(), 7}});
}

TEST_CASE("only the files that are built with the BLAS call it") {
  const nd::NDArray<float> ones = nd::ones<float>({20, 20});
  gemm_calls.clear();
  CHECK(test::square_without_blas(ones)(19, 19) == 20);
  CHECK(gemm_calls.empty());
  CHECK(nd::matmul(ones, ones)(19, 19) == 20);
  CHECK(gemm_calls.size() == 1);
}

TEST_CASE("a long product with a vector does not drift") {
  const auto total = nd::matmul(nd::ones<float>({1'000'000}), nd::full({1'000'000, 2}, 0.1F));
  CHECK(std::abs(total(1) - 100'000) < 0.5F);
}

#if defined(OPENBLAS_THREAD)
TEST_CASE("OpenBLAS keeps its number of threads") {
  openblas_set_num_threads(3);
  const int before = openblas_get_num_threads();
  test::Random random(82);
  test::check_matmul(random, {9, 9}, {9, 9});
  CHECK(threads_during_call == before);
  CHECK(openblas_get_num_threads() == before);
}

TEST_CASE("a product rounds as its caller does, though OpenBLAS's threads would not") {
  const test::ThreadCount threads(1);
  openblas_set_num_threads(2);
  const auto a = nd::full({256, 256}, 1e-20F);
  a.slice(nd::all, 0).fill(1);
  const auto b = nd::ones<float>({256, 256});
  CHECK(nd::matmul(a, b)(-1, -1) == 1);
  std::fesetround(FE_UPWARD);
  const auto product = nd::matmul(a, b);
  std::fesetround(FE_TONEAREST);
  CHECK(std::ranges::count(product, 1.0F) == 0);
}

#if defined(__unix__)
TEST_CASE("the child of a fork does not call an OpenBLAS that runs on OpenMP") {
  const auto ones = nd::ones<float>({256, 256});
  std::thread([&] { static_cast<void>(nd::matmul(ones, ones)); }).join();
  gemm_calls.clear();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);  // Ends a child that hangs.
    plays_openmp = true;
    _exit(nd::matmul(ones, ones)(-1, -1) == 256 && gemm_calls.empty() ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}
#endif

TEST_CASE("threads take turns in an OpenBLAS that has no threads of its own") {
  const auto ones = nd::ones<float>({20, 20});
  std::array<nd::NDArray<float>, 4> products;
  std::vector<std::thread> threads;
  threads.reserve(products.size());
  gemm_calls.clear();
  plays_sequential = true;
  for (auto& product : products) {
    threads.emplace_back([&] { product = nd::matmul(ones, ones); });
  }
  for (auto& thread : threads) {
    thread.join();
  }
  plays_sequential = false;

  CHECK(gemm_calls.size() == products.size());
  CHECK_FALSE(calls_overlapped);
  for (const auto& product : products) {
    CHECK(product(19, 19) == 20);
  }
}
#endif
