// Loads and stores of several neighbouring elements in one instruction.
#pragma once

#include <cstring>

#include <cuda_runtime.h>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// The most bytes that one instruction moves. A larger pack needs only this alignment.
inline constexpr int widest_access = 16;

// Reads 1, 2, 4, 8 or a multiple of 16 bytes, from an address that is aligned for them.
template <class Pack>
__device__ Pack load_pack(const void* from) {
  unsigned words[larger<std::size_t>(sizeof(Pack) / 4, 1)] = {};
  if constexpr (sizeof(Pack) >= widest_access) {
    NDFUSE_DEVICE_UNROLL
    for (std::size_t part = 0; part < sizeof(Pack) / widest_access; ++part) {
      const uint4 vector = static_cast<const uint4*>(from)[part];
      words[4 * part] = vector.x;
      words[4 * part + 1] = vector.y;
      words[4 * part + 2] = vector.z;
      words[4 * part + 3] = vector.w;
    }
  } else if constexpr (sizeof(Pack) == 8) {
    const uint2 vector = *static_cast<const uint2*>(from);
    words[0] = vector.x;
    words[1] = vector.y;
  } else if constexpr (sizeof(Pack) == 4) {
    words[0] = *static_cast<const unsigned*>(from);
  } else if constexpr (sizeof(Pack) == 2) {
    words[0] = *static_cast<const unsigned short*>(from);
  } else {
    words[0] = *static_cast<const unsigned char*>(from);
  }
  Pack pack;
  memcpy(&pack, words, sizeof pack);
  return pack;
}

// Writes 1, 2, 4, 8 or 16 bytes, to an address that is a multiple of that.
template <class Pack>
__device__ void store_pack(void* to, const Pack& pack) {
  static_assert(sizeof pack <= widest_access);
  unsigned words[4] = {};
  memcpy(words, &pack, sizeof pack);
  if constexpr (sizeof pack == 16) {
    *static_cast<uint4*>(to) = uint4{words[0], words[1], words[2], words[3]};
  } else if constexpr (sizeof pack == 8) {
    *static_cast<uint2*>(to) = uint2{words[0], words[1]};
  } else if constexpr (sizeof pack == 4) {
    *static_cast<unsigned*>(to) = words[0];
  } else if constexpr (sizeof pack == 2) {
    *static_cast<unsigned short*>(to) = static_cast<unsigned short>(words[0]);
  } else {
    *static_cast<unsigned char*>(to) = static_cast<unsigned char>(words[0]);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
