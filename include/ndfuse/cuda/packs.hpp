// Loads and stores of several neighbouring elements in one instruction.
#pragma once

#include <cstring>

#include <cuda_runtime.h>

#include <ndfuse/core/config.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// One access of 4, 8 or 16 bytes, to an address that is a multiple of its size.
template <class Pack>
__device__ Pack load_pack(const void* from) {
  unsigned words[4] = {};
  if constexpr (sizeof(Pack) == 16) {
    const uint4 vector = *static_cast<const uint4*>(from);
    words[0] = vector.x;
    words[1] = vector.y;
    words[2] = vector.z;
    words[3] = vector.w;
  } else if constexpr (sizeof(Pack) == 8) {
    const uint2 vector = *static_cast<const uint2*>(from);
    words[0] = vector.x;
    words[1] = vector.y;
  } else {
    words[0] = *static_cast<const unsigned*>(from);
  }
  Pack pack;
  memcpy(&pack, words, sizeof pack);
  return pack;
}

template <class Pack>
__device__ void store_pack(void* to, const Pack& pack) {
  unsigned words[4] = {};
  memcpy(words, &pack, sizeof pack);
  if constexpr (sizeof(Pack) == 16) {
    *static_cast<uint4*>(to) = uint4{words[0], words[1], words[2], words[3]};
  } else if constexpr (sizeof(Pack) == 8) {
    *static_cast<uint2*>(to) = uint2{words[0], words[1]};
  } else {
    *static_cast<unsigned*>(to) = words[0];
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
