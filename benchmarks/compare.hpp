// Times ndfuse beside peers, in turns and on the same buffers, so that the ratios hold on a noisy
// machine.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <ndfuse/ndfuse.hpp>

namespace bench {

namespace nd = ndfuse;

using Matrix = nd::NDArray<float, nd::Dim<2>>;
using Job = std::function<void()>;

inline bool any_wrong_answer = false;

template <class D>
nd::NDArray<float, D> random_array(const D& shape, unsigned seed) {
  auto array = nd::empty<float>(shape);
  std::mt19937 generator(seed);
  std::uniform_real_distribution<float> distribution(-2, 2);
  std::generate_n(array.data(), array.size(), [&] { return distribution(generator); });
  return array;
}

inline bool agree(const nd::NDArray<float>& out, const Job& ours, const Job& peer) {
  out.fill(std::numeric_limits<float>::quiet_NaN());
  peer();
  const std::vector<float> expected(out.begin(), out.end());
  out.fill(std::numeric_limits<float>::quiet_NaN());
  ours();
  return std::equal(expected.begin(), expected.end(), out.data(), [](float wanted, float actual) {
    return std::abs(wanted - actual) <= 2e-4F * (1 + std::abs(wanted));
  });
}

// Processor time leaves out what other programs take, but suits only jobs that run on one thread.
inline double seconds_now() {
#if defined(BENCH_PROCESSOR_TIME)
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
#else
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

// The first run is untimed: it leaves the cache as the job itself would.
inline double seconds_per_run(const Job& job, int runs) {
  job();
  const double start = seconds_now();
  for (int run = 0; run < runs; ++run) {
    job();
    benchmark::ClobberMemory();
  }
  return (seconds_now() - start) / runs;
}

// Enough for a fifth of a millisecond. The second estimate is free of the clock's own cost.
inline int runs_for_a_turn(const Job& job) {
  const int runs = 1 + static_cast<int>(2e-4 / seconds_per_run(job, 1));
  return runs == 1 ? 1 : 1 + static_cast<int>(2e-4 / seconds_per_run(job, runs));
}

inline double median(std::vector<double> samples) {
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::nth_element(samples.begin(), middle, samples.end());
  return *middle;
}

// Checks that every job writes the same `out`. Then reports median microseconds for ours and for
// the fastest form of the peer, and the ratio of the two: below 1, ndfuse is faster.
inline void compare(benchmark::State& state, const nd::NDArray<float>& out, const Job& ours,
                    const std::vector<Job>& peer_forms) {
  for (const Job& peer : peer_forms) {
    if (!agree(out, ours, peer)) {
      any_wrong_answer = true;
      state.SkipWithError("ndfuse and its peer disagree");
      return;
    }
  }
  const int runs = runs_for_a_turn(ours);
  std::vector<double> our_times;
  std::vector<std::vector<double>> peer_times(peer_forms.size());
  for ([[maybe_unused]] auto iteration : state) {
    our_times.push_back(seconds_per_run(ours, runs));
    for (std::size_t form = 0; form < peer_forms.size(); ++form) {
      peer_times[form].push_back(seconds_per_run(peer_forms[form], runs));
    }
  }
  double best = std::numeric_limits<double>::infinity();
  for (const auto& times : peer_times) {
    best = std::min(best, median(times));
  }
  state.counters["ndfuse_us"] = median(our_times) * 1e6;
  state.counters["peer_us"] = best * 1e6;
  state.counters["ratio"] = median(our_times) / best;
}

}  // namespace bench
