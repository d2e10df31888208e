// What threads share: a generator, and the caller's floating-point mode.
#include <algorithm>
#include <cfenv>
#include <cstddef>
#include <thread>
#include <vector>

#include "support/arrays.hpp"
#include "unit/backend/cpu/thread_count.hpp"

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

TEST_CASE("threads that share a generator draw what one thread would, in some order") {
  constexpr std::size_t threads = 8;
  constexpr std::size_t draws = 50;
  const auto first_of = [](nd::Generator& generator) {
    return generator.uniform<double>({2000})(0);
  };
  nd::Generator shared(3);
  nd::Generator alone = shared;

  std::vector<double> drawn(threads * draws);
  std::vector<std::thread> team;
  team.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    team.emplace_back([&, thread] {
      std::generate_n(&drawn[thread * draws], draws, [&] { return first_of(shared); });
    });
  }
  for (std::thread& thread : team) {
    thread.join();
  }

  std::vector<double> expected(drawn.size());
  std::ranges::generate(expected, [&] { return first_of(alone); });
  CHECK(std::ranges::is_permutation(drawn, expected));
  CHECK(first_of(shared) == first_of(alone));
}

TEST_CASE("every thread rounds as the caller does, and its flags reach the caller") {
  const test::ThreadCount threads(2);
  const auto x = nd::ones<float>({1 << 20});
  const auto y = nd::empty_like(x);
  y.assign(x + 1e-20F);  // Starts the threads, in the default mode.

  std::fesetround(FE_UPWARD);
  y.assign(x + 1e-20F);
  std::fesetround(FE_TONEAREST);
  CHECK(std::ranges::count(y, 1 + 0x1p-23F) == y.size());
  y.assign(x + 1e-20F);
  CHECK(std::ranges::count(y, 1.0F) == y.size());

  x(-1) = 0x1p127F;
  std::feclearexcept(FE_ALL_EXCEPT);
  y.assign(x + x);
  CHECK(std::fetestexcept(FE_OVERFLOW) != 0);
}

TEST_CASE("every thread flushes to zero if the caller does") {
#if defined(__SSE__)
  const test::ThreadCount threads(2);
  const auto x = nd::full({1 << 20}, 0x1p-126F);
  const auto y = nd::empty_like(x);
  y.assign(x * 0.5F);
  CHECK(y(-1) == 0x1p-127F);

  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
  y.assign(x * 0.5F);
  _mm_setcsr(mode);
  CHECK(std::ranges::count(y, 0.0F) == y.size());
#else
  SKIP("this test sets flush-to-zero only on x86");
#endif
}
