// Allocation of elements on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include <ndfuse/core/integers.hpp>
#include <ndfuse/core/memory/block_cache.hpp>
#include <ndfuse/core/memory/owner.hpp>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace ndfuse::detail {

struct Buffer {
  std::byte* data = nullptr;
  Owner owner;
};

inline constexpr index_t cache_line = 64;

// One allocation holds this header, and then the aligned elements.
struct HostBlock : Allocation {
  explicit HostBlock(index_t cached) : Allocation(free), cached_bytes(cached) {}

  index_t cached_bytes;  // Its size if it goes back to the block cache, and otherwise 0.

 private:
  static void free(Allocation* allocation) noexcept {
    auto* const block = static_cast<HostBlock*>(allocation);
    if (block->cached_bytes != 0) {
      block_cache.give({block, block->cached_bytes});
    } else {
      ::operator delete(block);
    }
  }
};

// The elements are not initialised.
NDFUSE_NOINLINE inline Buffer allocate_host(index_t bytes) {
  if (Allocation::has_orphans()) {
    Allocation::look_at_an_orphan();
  }
  // Faulting in a large result page by page costs several times as much as computing it.
  constexpr index_t huge_page = index_t{2} << 20;
  const bool huge = bytes >= 2 * huge_page;
  const index_t alignment = huge ? huge_page : cache_line;
  const index_t total = size_of<HostBlock> + alignment + bytes;

  const BlockCache::Block memory = block_cache.serves(total)
                                       ? block_cache.take(total)
                                       : BlockCache::Block{::operator new(to_size(total)), 0};
  std::byte* data = static_cast<std::byte*>(memory.data) + size_of<HostBlock>;
  data += (0 - reinterpret_cast<std::uintptr_t>(data)) & to_size(alignment - 1);
#if defined(MADV_HUGEPAGE)
  if (huge) {
    madvise(data, to_size(bytes), MADV_HUGEPAGE);  // Only advice: a refusal costs speed alone.
  }
#endif
  return {data, Owner(::new (memory.data) HostBlock(memory.bytes))};
}

}  // namespace ndfuse::detail
