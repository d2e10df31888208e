#include <cstdlib>
#include <new>

#include <ndfuse/core/memory/small_blocks.hpp>

#include "unit/backend/cpu/heap.hpp"

namespace {

// Null if this allocation is the one to be refused.
template <class Allocate>
void* counted(std::size_t bytes, Allocate allocate) {
  void* const memory = ++test::heap.allocations == test::heap.refused ? nullptr : allocate();
  if (memory != nullptr) {
    test::heap.bytes += bytes;
    ++test::heap.blocks;
  }
  return memory;
}

// Under AddressSanitizer, and only there, views and formulas take their small blocks from the heap
// each time. Those are counted for leaks alone.
void* try_to_allocate(std::size_t bytes) {
  if (ndfuse::detail::address_sanitizer_is_on && bytes == ndfuse::detail::SmallBlocks::bytes) {
    ++test::heap.blocks;
    return std::malloc(bytes);
  }
  return counted(bytes, [=] { return std::malloc(bytes + 1); });
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

// Out of line, or GCC sees free() on the result of new and warns.
[[gnu::noinline]] void release(void* memory) {
  test::heap.blocks -= memory == nullptr ? 0 : 1;
  std::free(memory);
}

}  // namespace

// A sanitizer brings its own version of each form, so every form must be replaced.
void* operator new(std::size_t bytes) { return or_throw(try_to_allocate(bytes)); }
void* operator new[](std::size_t bytes) { return or_throw(try_to_allocate(bytes)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return try_to_allocate(bytes);
}
void* operator new[](std::size_t bytes, const std::nothrow_t&) noexcept {
  return try_to_allocate(bytes);
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete[](void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t) noexcept { release(memory); }

// Windows has no aligned memory that free() takes.
#if !defined(_WIN32)
static void* allocate_aligned(std::size_t bytes, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  return or_throw(
      counted(bytes, [=] { return std::aligned_alloc(unit, (bytes / unit + 1) * unit); }));
}

void* operator new(std::size_t bytes, std::align_val_t unit) {
  return allocate_aligned(bytes, unit);
}
void* operator new[](std::size_t bytes, std::align_val_t unit) {
  return allocate_aligned(bytes, unit);
}
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete[](void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }
#endif
