// Scratch memory for one call of a solver. Small requests take no allocation.
#pragma once

#include <cstddef>
#include <vector>

#include <ndfuse/core/memory/buffer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class ScratchArena {
 public:
  ScratchArena() {}  // NOLINT(modernize-use-equals-default): that could zero the bytes.
  ScratchArena(const ScratchArena&) = delete;
  ScratchArena& operator=(const ScratchArena&) = delete;
  ~ScratchArena() = default;

  // The elements are not initialised, and last as long as the arena.
  template <class T>
  T* take(index_t count) {
    return reinterpret_cast<T*>(take_bytes(round_up(count * size_of<T>, cache_line)));
  }

 private:
  // AddressSanitizer can see an overrun only if each request is an allocation of its own.
  static constexpr index_t inline_bytes = address_sanitizer_is_on ? cache_line : 12 * 1024;

  NDFUSE_NOINLINE std::byte* take_bytes(index_t bytes) {
    if (bytes > inline_bytes - used_) {
      return allocations_.emplace_back(allocate_host(bytes)).data;
    }
    used_ += bytes;
    return bytes_ + (used_ - bytes);
  }

  alignas(cache_line) std::byte bytes_[inline_bytes];
  index_t used_ = 0;
  std::vector<Buffer> allocations_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
