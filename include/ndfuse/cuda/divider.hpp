// Integer division in a kernel.
#pragma once

#include <bit>
#include <cstdint>

#include <cuda_runtime.h>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// Division by a number that the host knows, as a multiplication and a shift (Granlund and
// Montgomery, 1994). A device has no instruction for it. Right for any index_t that is not
// negative.
class Divider {
 public:
  Divider() = default;

  explicit Divider(index_t divisor) {
    const auto by = static_cast<std::uint64_t>(larger<index_t>(divisor, 1));
    shift_ = static_cast<int>(std::bit_width(by - 1));
    // 2^64 * (2^shift - by) / by, one bit at a time.
    std::uint64_t remainder = (std::uint64_t{1} << shift_) - by;
    multiplier_ = 0;
    for (int bit = 63; bit >= 0 && remainder != 0; --bit) {
      remainder *= 2;
      multiplier_ |= std::uint64_t{remainder >= by} << bit;
      remainder -= remainder >= by ? by : 0;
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

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
