#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <cuda_emulator.hpp>

#include "fault.hpp"
#include "memory.hpp"
#include "sanitizer.hpp"

namespace cuda_emulator::detail {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t quarantine_length = 1024;

bool within(const void* address, std::size_t length, const void* begin, std::size_t size) {
  const auto offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
  return offset < size && length <= size - offset;
}

bool on_pages(const void* address, const Allocation& allocation) {
  return within(address, 1, allocation.pages.begin(), allocation.pages.size());
}

/// Applies `mark` to the parts of the pages that lie before and after the data.
void mark_margins(const Allocation& allocation, const auto& mark) {
  const std::byte* const data_end = allocation.data + allocation.bytes;
  const Pages& pages = allocation.pages;
  mark(pages.begin(), static_cast<std::size_t>(allocation.data - pages.begin()));
  mark(data_end, static_cast<std::size_t>(pages.end() - data_end));
}

}  // namespace

// The data ends as near the guard page as it can, so that overruns show without a sanitizer too.
Allocation::Allocation(std::size_t requested_bytes, int owner)
    : pages(requested_bytes),
      data(pages.end() - requested_bytes - (-requested_bytes % alignment)),
      bytes(requested_bytes),
      device(owner) {}

bool Allocation::contains(const void* address, std::size_t length) const {
  return within(address, length, data, bytes);
}

Access::Access(std::vector<SharedAllocation> allocations) : allocations_(std::move(allocations)) {
  for (const SharedAllocation& allocation : allocations_) {
    if (allocation->state == Allocation::State::promised) {
      throw Fault{cudaErrorIllegalAddress, "memory is used before its stream allocates it"};
    }
    if (allocation->state == Allocation::State::released) {
      throw Fault{cudaErrorIllegalAddress, "memory is used after it is freed"};
    }
  }
  for (const SharedAllocation& allocation : allocations_) {
    allocation->pages.open();
  }
}

Access::~Access() {
  for (const SharedAllocation& allocation : allocations_) {
    allocation->pages.close();
  }
}

SharedAllocation Memory::promise(std::size_t bytes, int device) {
  auto allocation = std::make_shared<Allocation>(bytes, device);
  allocations_.emplace(allocation->pages.end(), allocation);
  return allocation;
}

void Memory::commit(Allocation& allocation) {
  if (allocation.state == Allocation::State::released) {
    throw Fault{cudaErrorIllegalAddress, "memory is freed before its stream allocates it"};
  }
  allocation.state = Allocation::State::usable;
  allocation.pages.open();
  std::memset(allocation.pages.begin(), poison_byte, allocation.pages.size());
  allocation.pages.close();
  mark_margins(allocation, sanitizer::forbid);
}

void Memory::release(const SharedAllocation& allocation) {
  allocation->state = Allocation::State::released;
  allocation->pages.discard();
  // AddressSanitizer's marks outlive a mapping, and would hit the next user of these addresses.
  mark_margins(*allocation, sanitizer::allow);
  quarantine_.push_back(allocation);
  allocations_.erase(allocation->pages.end());
  if (quarantine_.size() > quarantine_length) {
    quarantine_.pop_front();
  }
}

void Memory::release_all() {
  while (!allocations_.empty()) {
    release(allocations_.begin()->second);
  }
}

const SharedAllocation* Memory::find(const void* address) const {
  const auto next = allocations_.upper_bound(address);
  return next != allocations_.end() && on_pages(address, *next->second) ? &next->second : nullptr;
}

bool Memory::was_released(const void* address) const {
  return std::any_of(quarantine_.begin(), quarantine_.end(),
                     [&](const auto& allocation) { return on_pages(address, *allocation); });
}

std::vector<SharedAllocation> Memory::usable_on(int device) const {
  std::vector<SharedAllocation> usable;
  for (const auto& [end, allocation] : allocations_) {
    if (allocation->device == device && allocation->state == Allocation::State::usable) {
      usable.push_back(allocation);
    }
  }
  return usable;
}

}  // namespace cuda_emulator::detail
