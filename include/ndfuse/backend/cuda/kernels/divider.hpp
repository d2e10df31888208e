// Integer division in a kernel. A device has no instruction for it, so division by a number that
// the host knows becomes a multiplication and a shift (Granlund and Montgomery, 1994).
#pragma once

#include <bit>
#include <cstdint>

#include <cuda_runtime.h>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The least n for which 2^n is at least `count`.
constexpr int bits_for(index_t count) {
  return static_cast<int>(std::bit_width(to_size(larger<index_t>(count, 1) - 1)));
}

// Divides any index_t that is not negative, exactly.
class Divider {
 public:
  Divider() = default;

  explicit Divider(index_t divisor) : multiplier_(0), shift_(bits_for(divisor)) {
    const auto by = static_cast<std::uint64_t>(larger<index_t>(divisor, 1));
    // Computes 2^64 * (2^shift - by) / by with long division. The digits are small enough that the
    // shifted remainder fits in 64 bits.
    const int digit_bits = shift_ <= 32 ? 32 : 1;
    std::uint64_t remainder = (std::uint64_t{1} << shift_) - by;
    for (int bit = 64 - digit_bits; bit >= 0 && remainder != 0; bit -= digit_bits) {
      remainder <<= digit_bits;
      multiplier_ |= remainder / by << bit;
      remainder %= by;
    }
    ++multiplier_;
  }

  [[nodiscard]] __device__ index_t divide(index_t value) const {
    const auto number = static_cast<std::uint64_t>(value);
    return static_cast<index_t>((__umul64hi(number, multiplier_) + number) >> shift_);
  }

 private:
  std::uint64_t multiplier_;
  int shift_;
};

// Divides in fewer instructions, where the dividend and the divisor are both below 2^31.
class Divider32 {
 public:
  Divider32() = default;

  explicit Divider32(index_t divisor) : shift_(bits_for(divisor)) {
    const auto by = static_cast<std::uint64_t>(larger<index_t>(divisor, 1));
    multiplier_ = static_cast<std::uint32_t>((((std::uint64_t{1} << shift_) - by) << 32U) / by + 1);
  }

  [[nodiscard]] __device__ std::uint32_t divide(std::uint32_t value) const {
    const auto high = static_cast<std::uint32_t>(std::uint64_t{value} * multiplier_ >> 32U);
    return (high + value) >> shift_;
  }

 private:
  std::uint32_t multiplier_;
  int shift_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
