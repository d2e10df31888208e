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

// Rounds a size up to whole cache lines.
constexpr index_t in_whole_lines(index_t bytes) { return (bytes + cache_line - 1) & -cache_line; }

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

// The distance up to the next multiple of a power of two.
inline index_t bytes_to_align(const void* address, index_t alignment) {
  return static_cast<index_t>((0 - reinterpret_cast<std::uintptr_t>(address)) &
                              to_size(alignment - 1));
}

inline std::byte* aligned_up(void* address, index_t alignment) {
  return static_cast<std::byte*>(address) + bytes_to_align(address, alignment);
}

NDFUSE_NOINLINE inline Buffer allocate_on_heap(index_t bytes) {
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
  std::byte* const data = aligned_up(static_cast<HostBlock*>(memory.data) + 1, alignment);
#if defined(MADV_HUGEPAGE)
  if (huge) {
    madvise(data, to_size(bytes), MADV_HUGEPAGE);  // Only advice: a refusal costs speed alone.
  }
#endif
  return {data, Owner(::new (memory.data) HostBlock(memory.bytes))};
}

// A few elements, such as the result of a dot product, take one of the thread's small blocks,
// unless AddressSanitizer has to see where they end.
inline Buffer allocate_host(index_t bytes, ThreadState& thread) {
  constexpr index_t room = index_t{SmallBlocks::bytes} - size_of<Allocation> - cache_line;
  if (bytes > room || address_sanitizer_is_on || Allocation::has_orphans()) {
    return allocate_on_heap(bytes);
  }
  const auto free = [](Allocation* block) noexcept { thread_state.small_blocks.give(block); };
  auto* const block = ::new (thread.small_blocks.take()) Allocation(free, thread);
  return {aligned_up(block + 1, cache_line), Owner(block)};
}

// The elements are not initialised.
NDFUSE_NOINLINE inline Buffer allocate_host(index_t bytes) {
  return allocate_host(bytes, this_thread_state());
}

}  // namespace ndfuse::detail
