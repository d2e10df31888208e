// Tells the user how a long job is going.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <optional>

namespace embed {

// It writes to the standard error: first after a second, and then ever less often, so that a log of
// it stays short.
class Progress {
 public:
  explicit Progress(std::optional<std::size_t> total) : total_(total) {}

  void report(std::size_t done) {
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    if (seconds < next_report_ || done == total_) {
      return;
    }
    next_report_ = seconds + std::clamp(seconds / 4, 1.0, 30.0);
    std::cerr << "Searched " << done;
    if (total_ && *total_ >= done) {
      const double left = seconds * static_cast<double>(*total_ - done) / static_cast<double>(done);
      std::cerr << " of " << *total_ << " lines, about " << std::ceil(left) << " s left\n";
    } else {
      std::cerr << " lines\n";
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::size_t> total_;
  Clock::time_point start_ = Clock::now();
  double next_report_ = 1;
};

}  // namespace embed
