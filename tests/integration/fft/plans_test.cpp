// FFTW's plans on the host: their cache, long lines, threads and forks.
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <complex>
#include <memory>
#include <numbers>
#include <thread>
#include <vector>

#include "integration/fft/spectra.hpp"
#include "unit/backend/cpu/thread_count.hpp"

#if defined(__unix__)
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace plans_test {

using test::Index;

std::vector<double> spectrum_of(const test::Array<float>& x, Index n, Index axis = -1) {
  return test::parts_of(nd::fft::rfft(x, {.axis = axis, .n = n})).values;
}

TEST_CASE("the cache drops the plans that were used longest ago, to stay within both bounds") {
  using Cache = nd::detail::PlanCache<std::size_t, int>;
  Cache cache;
  for (std::size_t key = 0; key <= Cache::most_plans; ++key) {
    cache.add(key, 1, std::make_shared<int>());
    CHECK(cache.find(0) != nullptr);
  }
  CHECK(cache.find(1) == nullptr);
  const std::weak_ptr<int> second = cache.find(2);
  CHECK(!second.expired());
  cache.add(1, 2 * Cache::most_points, std::make_shared<int>());
  CHECK(second.expired());
  CHECK(cache.find(1) != nullptr);
}

// There are more lengths than the cache has room for, so plans are made and destroyed throughout.
TEST_CASE("eight threads give the serial results") {
  constexpr Index lengths = 150;
  const auto x = test::array(test::Random(3).values({100}));
  std::vector<std::vector<double>> serial;
  for (Index n = 1; n <= lengths; ++n) {
    serial.push_back(spectrum_of(x, n));
  }
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (Index thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      for (Index turn = 0; turn < lengths; ++turn) {
        const Index index = (turn + 19 * thread) % lengths;
        right += spectrum_of(x, index + 1) == serial[static_cast<std::size_t>(index)] ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) {
    thread.join();
  }
  CHECK(right == 8 * lengths);
}

TEST_CASE("a transform has the same bits on any number of OpenMP's threads") {
  const auto x = test::array(test::Random(4).values({301, 250}));
  for (const Index axis : {0, 1}) {
    const auto on = [&](int count) {
      const test::ThreadCount threads(count);
      return spectrum_of(x, x.shape(axis), axis);
    };
    CHECK((on(3) == on(1)));
  }
}

TEST_CASE("a long line is transformed in its result, with or without padding") {
  constexpr Index n = 1 << 18;
  const test::Array<float> x = nd::zeros<float>({2, n});
  x.slice(nd::all, 1).fill(2);
  const auto z = test::spectrum(test::Tensor({2, 2, 2}, {0, 0, 2, 0, 0, 0, 2, 0}));
  for (const auto& y : {nd::fft::fft(x), nd::fft::rfft(x), nd::fft::fft(z, {.n = n}),
                        nd::fft::rfft(x.slice(nd::all, nd::range(5)), {.n = n})}) {
    // The spectrum of an impulse at position 1 goes once round a circle.
    float error = 0;
    for (Index bin = 0; bin < y.shape(1); bin += 97) {
      const auto expected = std::polar(2.0, -2 * std::numbers::pi * static_cast<double>(bin) / n);
      error = std::max(error, std::abs(y(bin % 2, bin) - std::complex<float>(expected)));
    }
    CHECK(error < 1e-5F);
  }
  CHECK(std::count(x.data(), x.data() + 2 * n, 0.0F) == 2 * n - 2);
}

TEST_CASE("a plan does not keep the rounding mode of the call that made it") {
  // The tables are computed in double, so only that precision would show it.
  const auto x = test::array<double>(test::Random(5).values({1 << 15}));
  const auto transform = [&] { return nd::fft::rfft(x); };
  const auto forget_plans = [&] {
    for (Index n = 1; n <= 130; ++n) {
      static_cast<void>(nd::fft::rfft(x, {.n = n}));
    }
  };
  const auto expected = transform();
  forget_plans();
  std::fesetround(FE_UPWARD);
  static_cast<void>(transform());
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);
  const auto actual = transform();
  CHECK(std::equal(actual.data(), actual.data() + actual.size(), expected.data()));
}

TEST_CASE("the child of a fork can plan, though another thread of its parent was planning") {
#if defined(__unix__) && !defined(__SANITIZE_ADDRESS__)
  const auto x = test::array({2}, {1, 2});
  std::atomic<bool> is_done = false;
  std::thread planner([&] {
    for (Index turn = 0; !is_done; ++turn) {
      spectrum_of(x, 100 + turn % 200);
    }
  });
  for (int turn = 0; turn < 10; ++turn) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);  // Ends a child that hangs.
      _exit(spectrum_of(x, 32)[0] == 3 ? 0 : 1);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
  }
  is_done = true;
  planner.join();
#else
  SKIP("this build has no fork, or an allocator that a fork can leave locked");
#endif
}

TEST_CASE("a transform works while its thread's objects are being destroyed") {
  struct Late {
    double* total;

    explicit Late(double* target) : total(target) {}
    Late(const Late&) = delete;
    Late& operator=(const Late&) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): an exception here fails the test.
    ~Late() { *total += spectrum_of(test::array({2}, {1, 2}), 2)[0]; }
  };
  double total = 0;
  std::thread([&] {
    static thread_local const Late late(&total);
    total = spectrum_of(test::array({2}, {1, 2}), 2)[0];
  }).join();
  CHECK(total == 6);
}

}  // namespace plans_test
