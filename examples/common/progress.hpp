// Tells the user how a long job is going.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

namespace examples {

// It writes to the standard error: first after a second, and then ever less often, so that a log of
// it stays short.
class Progress {
 public:
  // A report reads "VERB 5 of 20 UNITS, about 3 s left".
  Progress(std::string verb, std::optional<std::size_t> total, std::string units)
      : verb_(std::move(verb)), total_(total), units_(std::move(units)) {}

  void report(std::size_t done) {
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    if (seconds < next_report_ || done == 0 || done == total_) {
      return;
    }
    next_report_ = seconds + std::clamp(seconds / 4, 1.0, 30.0);
    std::cerr << verb_ << ' ' << done;
    if (total_ && *total_ >= done) {
      const double left = seconds * static_cast<double>(*total_ - done) / static_cast<double>(done);
      std::cerr << " of " << *total_ << ' ' << units_ << ", about " << std::ceil(left)
                << " s left\n";
    } else {
      std::cerr << ' ' << units_ << '\n';
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string verb_;
  std::optional<std::size_t> total_;
  std::string units_;
  Clock::time_point start_ = Clock::now();
  double next_report_ = 1;
};

}  // namespace examples
