// Large blocks of zeros on the host, whose pages take no memory and no time until they are used.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <new>

#include <ndfuse/core/exceptions.hpp>
#include <ndfuse/core/memory/buffer.hpp>

namespace ndfuse::detail {

// A smaller block is quicker to take from the block cache and fill.
inline constexpr index_t fewest_zeroed_bytes = index_t{4} << 20;

// calloc knows when its pages are fresh from the kernel, and then does not write to them.
NDFUSE_NOINLINE inline Buffer allocate_zeroed(index_t bytes) {
  void* const memory = std::calloc(to_size(size_of<Allocation> + cache_line + bytes), 1);
  if (memory == nullptr) {
    throw_exception(std::bad_alloc());
  }
  std::byte* const data = aligned_up(static_cast<Allocation*>(memory) + 1, cache_line);
#if defined(MADV_HUGEPAGE)
  constexpr index_t largest_small_page = index_t{64} << 10;
  std::byte* const pages = aligned_up(data, largest_small_page);
  madvise(pages, to_size(data + bytes - pages), MADV_HUGEPAGE);
#endif
  const auto release = [](Allocation* allocation) noexcept { std::free(allocation); };
  return {data, Owner(::new (memory) Allocation(release))};
}

}  // namespace ndfuse::detail
