// The cache of freed memory, between threads.
#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

TEST_CASE("threads that make and free large arrays never share one") {
  std::atomic<int> spoiled = 0;
  const auto work = [&](float mark) {
    for (int turn = 0; turn < 200; ++turn) {
      const nd::NDArray<float> marked = nd::empty<float>({40'000});
      std::fill_n(marked.data(), marked.size(), mark);
      spoiled += int{std::count(marked.data(), marked.data() + marked.size(), mark) != 40'000};
    }
  };
  const auto usual_limit = nd::set_memory_cache_limit(1 << 20);
  {
    const std::jthread first(work, 1.0F);
    const std::jthread second(work, 2.0F);
    work(3);
  }
  nd::set_memory_cache_limit(usual_limit);
  CHECK(spoiled == 0);
}
