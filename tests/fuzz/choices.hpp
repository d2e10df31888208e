// Reads a fuzzer's input as a series of choices.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "view_model.hpp"

namespace fuzz {

/// Once the input runs out, each choice is the first.
class Choices {
 public:
  explicit Choices(std::span<const std::byte> input) : rest_(input) {}

  [[nodiscard]] bool any_left() const { return !rest_.empty(); }

  Index between(Index low, Index high) {
    if (rest_.empty()) {
      return low;
    }
    const auto byte = std::to_integer<Index>(rest_[0]);
    rest_ = rest_.subspan(1);
    return low + byte % (high - low + 1);
  }

  // Mostly valid, from either end, and now and then one too far.
  Index position(Index extent) { return between(-extent - 1, extent); }

  std::optional<Index> bound(Index extent) {
    return between(0, 2) == 0 ? std::nullopt : std::optional(between(-extent - 2, extent + 2));
  }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace fuzz
