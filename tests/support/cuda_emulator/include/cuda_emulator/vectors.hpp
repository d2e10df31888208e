// CUDA's vector types. Copying a uint2 or a uint4 is what a kernel's wide load or store looks like
// to a host compiler, so the copy operations are where alignment is checked.
#pragma once

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.

namespace cuda_emulator::detail {

/// In a kernel, counts the access, or faults if `address` is not a multiple of `bytes`.
void check_vector_access(const void* address, std::size_t bytes);

}  // namespace cuda_emulator::detail

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
};

// NOLINTBEGIN(cppcoreguidelines-special-member-functions): a move is the same access as a copy.

// UBSan is kept out of the copies so that misalignment is reported as CUDA reports it.
struct alignas(8) uint2 {
  unsigned x, y;

  uint2() = default;

  constexpr uint2(unsigned first, unsigned second) : x(first), y(second) {}

  __attribute__((no_sanitize("alignment"))) uint2(const uint2& other) { *this = other; }

  __attribute__((no_sanitize("alignment"))) uint2& operator=(const uint2& other) {
    cuda_emulator::detail::check_vector_access(&other, sizeof(uint2));
    cuda_emulator::detail::check_vector_access(this, sizeof(uint2));
    x = other.x;
    y = other.y;
    return *this;
  }
};

struct alignas(16) uint4 {
  unsigned x, y, z, w;

  uint4() = default;

  constexpr uint4(unsigned first, unsigned second, unsigned third, unsigned fourth)
      : x(first), y(second), z(third), w(fourth) {}

  __attribute__((no_sanitize("alignment"))) uint4(const uint4& other) { *this = other; }

  __attribute__((no_sanitize("alignment"))) uint4& operator=(const uint4& other) {
    cuda_emulator::detail::check_vector_access(&other, sizeof(uint4));
    cuda_emulator::detail::check_vector_access(this, sizeof(uint4));
    x = other.x;
    y = other.y;
    z = other.z;
    w = other.w;
    return *this;
  }
};

// NOLINTEND(cppcoreguidelines-special-member-functions)
// NOLINTEND(readability-identifier-naming)
