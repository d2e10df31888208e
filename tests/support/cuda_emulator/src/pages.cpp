#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include <sys/mman.h>
#include <unistd.h>

#include "pages.hpp"

namespace cuda_emulator::detail {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

// Callers may be on a fiber, which no exception can leave.
void require(bool succeeded) {
  if (!succeeded) {
    std::perror("cuda_emulator: cannot map memory");
    std::abort();
  }
}

std::byte* reserve(void* address, std::size_t bytes, int flags) {
  flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* const mapping = mmap(address, bytes, PROT_NONE, flags, -1, 0);
  require(mapping != MAP_FAILED);
  return static_cast<std::byte*>(mapping);
}

}  // namespace

Pages::Pages(std::size_t least_bytes) : size_(least_bytes + (-least_bytes % page_bytes())) {
  begin_ = reserve(nullptr, size_ + (2 * page_bytes()), 0) + page_bytes();
#ifdef MADV_HUGEPAGE
  // Opening and closing cost time for each page, which adds up over gigabytes.
  if (size_ >= std::size_t{4} << 20U) {
    madvise(begin_, size_, MADV_HUGEPAGE);
  }
#endif
}

Pages::~Pages() { munmap(begin_ - page_bytes(), size_ + (2 * page_bytes())); }

void Pages::open() const { require(mprotect(begin_, size_, PROT_READ | PROT_WRITE) == 0); }

void Pages::close() const { require(mprotect(begin_, size_, PROT_NONE) == 0); }

void Pages::discard() const { reserve(begin_, size_, MAP_FIXED); }

}  // namespace cuda_emulator::detail
