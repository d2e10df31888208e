// A stopwatch for work that is quick enough to repeat.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

namespace demo {

// The fastest of several runs, in milliseconds. That leaves out the first run's page faults and
// whatever else the machine was doing.
template <class Work>
double best_milliseconds(const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr int fewest_runs = 5;
  const auto deadline = Clock::now() + std::chrono::milliseconds(200);

  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < fewest_runs || Clock::now() < deadline; ++run) {
    const auto start = Clock::now();
    work();
    best = std::min(best, std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace demo
