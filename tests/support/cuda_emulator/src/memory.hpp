#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "pages.hpp"

namespace cuda_emulator::detail {

/// One block of device memory. Its pages are open only while a kernel or a copy may use them.
struct Allocation {
  /// Where the allocation stands in stream order, which lags behind the host's calls.
  enum class State : std::uint8_t { promised, usable, released };

  Allocation(std::size_t requested_bytes, int owner);

  [[nodiscard]] bool contains(const void* address, std::size_t length) const;

  Pages pages;
  std::byte* data;
  std::size_t bytes;
  int device;
  State state = State::promised;
  /// Null unless it came from a pool. If so, it says whether the other device may reach it.
  const bool* pool_is_open = nullptr;
  /// The host has asked to free it, whether or not a stream has got that far.
  bool freed = false;
};

using SharedAllocation = std::shared_ptr<Allocation>;

/// Opens usable allocations for the length of one kernel or copy.
class Access {
 public:
  explicit Access(std::vector<SharedAllocation> allocations);
  Access(const Access&) = delete;
  Access(Access&&) = delete;
  Access& operator=(const Access&) = delete;
  Access& operator=(Access&&) = delete;
  ~Access();

 private:
  std::vector<SharedAllocation> allocations_;
};

/// The memory of all devices.
class Memory {
 public:
  /// Picks the addresses of an allocation, which stays unusable until commit().
  SharedAllocation promise(std::size_t bytes, int device);
  static void commit(Allocation& allocation);
  void release(const SharedAllocation& allocation);
  void release_all();

  /// The unreleased allocation whose pages hold `address`, or null.
  [[nodiscard]] const SharedAllocation* find(const void* address) const;
  [[nodiscard]] bool was_released(const void* address) const;
  [[nodiscard]] std::vector<SharedAllocation> usable_on(int device) const;

 private:
  /// Keyed by the end of the pages, so that upper_bound finds the owner of an address.
  std::map<const void*, SharedAllocation, std::less<>> allocations_;
  /// Recently released addresses stay reserved, so that a stale pointer hits closed pages.
  std::deque<SharedAllocation> quarantine_;
};

}  // namespace cuda_emulator::detail
