// Shares an algorithm's items of work among threads.
#pragma once

#include <ndfuse/backend/cpu/threads/threads.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Calls body(begin, end) on ranges that cover the numbers below `count`. An item does about as much
// work as `cost` elementwise operations.
template <class Body>
void run_item_ranges(index_t count, index_t cost, const Body& body) {
  parallel_for(count, threads_for(count * cost), body);
}

template <class Function>
void run_items(index_t count, index_t cost, const Function& function) {
  run_item_ranges(count, cost, [function](index_t begin, index_t end) {
    for (index_t item = begin; item < end; ++item) {
      function(item);
    }
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
