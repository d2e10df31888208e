#pragma once

#include <bit>
#include <cstdint>

namespace cuda_emulator::detail {

/// A reproducible source of orders in which to run blocks and threads.
class Order {
 public:
  explicit Order(std::uint64_t seed = 0) : state_(seed) {}

  /// Visits each index below `count`, in a new order at each call.
  ///
  /// Flipping the same random bits of every index needs no memory, makes either of any two
  /// indices as likely to come first, and keeps the lanes of a warp together.
  template <class Visitor>
  void for_each(std::uint64_t count, Visitor visit) {
    const std::uint64_t range = std::bit_ceil(count);
    const std::uint64_t flips = random_bits() & (range - 1);
    for (std::uint64_t position = 0; position < range; ++position) {
      if ((position ^ flips) < count) {
        visit(position ^ flips);
      }
    }
  }

 private:
  /// SplitMix64, whose outputs are unrelated even for consecutive seeds.
  std::uint64_t random_bits() {
    state_ += 0x9E37'79B9'7F4A'7C15;
    std::uint64_t bits = state_;
    bits = (bits ^ (bits >> 30U)) * 0xBF58'476D'1CE4'E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D0'49BB'1331'11EB;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace cuda_emulator::detail
