// Counts what the program takes from the heap, and makes it run out. heap.cpp replaces operator
// new.
#pragma once

#include <atomic>
#include <cstddef>

namespace test {

struct Heap {
  std::atomic<std::size_t> allocations = 0;  ///< Asked for so far.
  std::atomic<std::size_t> bytes = 0;        ///< Given so far.
  std::atomic<std::ptrdiff_t> blocks = 0;    ///< Not yet freed.
  std::atomic<std::size_t> refused = 0;      ///< The value of `allocations` at which one fails.
};

inline constinit Heap heap;

}  // namespace test
