// Shared ownership of elements, and allocation on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <ndfuse/core/integers.hpp>
#include <ndfuse/core/memory/block_cache.hpp>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace ndfuse::detail {

// Keeps elements alive. It is empty for memory that the caller looks after.
using Owner = std::shared_ptr<const void>;

struct Buffer {
  std::byte* data = nullptr;
  Owner owner;
};

inline constexpr index_t cache_line = 64;

inline std::shared_ptr<void> allocate_block(index_t bytes) {
  if (block_cache.serves(bytes)) {
    const BlockCache::Block block = block_cache.take(bytes);
    return {block.data, [block](void* /*data*/) { block_cache.give(block); }};
  }
  // One allocation holds the reference count too.
  return std::make_shared_for_overwrite<std::byte[]>(to_size(bytes));
}

// The elements are not initialised.
inline Buffer allocate_host(index_t bytes) {
  // Faulting in a large result page by page costs several times as much as computing it.
  constexpr index_t huge_page = index_t{2} << 20;
  const bool huge = bytes >= 2 * huge_page;
  const std::size_t alignment = to_size(huge ? huge_page : cache_line);

  std::size_t space = to_size(bytes) + alignment;
  auto block = allocate_block(static_cast<index_t>(space));
  void* data = block.get();
  std::align(alignment, to_size(bytes), data, space);
#if defined(MADV_HUGEPAGE)
  if (huge) {
    madvise(data, to_size(bytes), MADV_HUGEPAGE);  // Only advice: a refusal costs speed alone.
  }
#endif
  return {static_cast<std::byte*>(data), std::move(block)};
}

}  // namespace ndfuse::detail
