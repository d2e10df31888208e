#include <cstdlib>
#include <new>

#include "cpu/heap.hpp"

namespace {

void* try_to_allocate(std::size_t bytes, std::align_val_t alignment = std::align_val_t{16}) {
  if (++test::heap.allocations == test::heap.refused) {
    return nullptr;
  }
  test::heap.bytes += bytes;
  const auto unit = static_cast<std::size_t>(alignment);
  void* const memory =
      unit <= 16 ? std::malloc(bytes + 1) : std::aligned_alloc(unit, (bytes / unit + 1) * unit);
  test::heap.blocks += memory == nullptr ? 0 : 1;
  return memory;
}

void* allocate(std::size_t bytes, std::align_val_t alignment = std::align_val_t{16}) {
  void* const memory = try_to_allocate(bytes, alignment);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return memory;
}

// Out of line, or GCC sees free() on the result of new and warns.
[[gnu::noinline]] void release(void* memory) {
  test::heap.blocks -= memory == nullptr ? 0 : 1;
  std::free(memory);
}

}  // namespace

// A sanitizer brings its own version of each form, so every form must be replaced.
void* operator new(std::size_t bytes) { return allocate(bytes); }
void* operator new[](std::size_t bytes) { return allocate(bytes); }
void* operator new(std::size_t bytes, std::align_val_t unit) { return allocate(bytes, unit); }
void* operator new[](std::size_t bytes, std::align_val_t unit) { return allocate(bytes, unit); }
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
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete[](void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }
void operator delete[](void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }
