// Notices when a formula's operand is overwritten.
//
//   auto mu = mean(x, 0);     the node of x joins this thread's watch list
//   x -= mu;                  the write marks every listed node that it overlaps as stale
//   y = test - mu;            evaluating a tree with a stale node throws
//
// Only its own thread links and unlinks a list, so a statement takes no lock. Another thread that
// drops a listed node abandons it: it lets go of the elements, and leaves the node for the list's
// thread to free.
#pragma once

#include <ndfuse/expr/watch_links.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Frees the nodes that other threads have abandoned. Returns false if the thread is ending, so that
// its list takes no more nodes.
NDFUSE_COMPILED bool sweep_watch_list();

// Marks as stale this thread's array nodes that share an element with what has been written.
NDFUSE_COMPILED void announce_write(const Region& written);

// Marks the nodes that read all of an array, after a write to at least one of its elements. Returns
// whether a fresh node reads only a part, so that the caller must say which elements it wrote.
NDFUSE_COMPILED bool mark_readers_of_all(const Region& array);

inline void watch(Node& array, WatchList& list) {
  if (list.count < list.next_sweep || sweep_watch_list()) [[likely]] {
    link_node(array, list.recent);
    ++list.count;
    array.watch.list.store(&list, std::memory_order_relaxed);
  }
}

// Takes a node off its list, and returns whether the caller may free it. A node on another thread's
// list is abandoned instead, for that thread to free: its own address replaces the list's.
inline bool unwatch(Node& array, WatchList& list) {
  if (array.watch.list.load(std::memory_order_relaxed) != &list) [[unlikely]] {
    return array.watch.list.exchange(&array, std::memory_order_acq_rel) == nullptr;
  }
  unlink_node(array);
  --list.count;
  return true;
}

NDFUSE_COMPACT inline bool has_stale_array(const Node& node) {
  for (const NodeRef& input : node.inputs()) {
    if (input->input_count == 0 ? input->is_stale.load(std::memory_order_relaxed)
                                : has_stale_array(*input)) {
      return true;
    }
  }
  return node.is_stale.load(std::memory_order_relaxed);
}

inline void require_fresh(const char* operation, const Node& node) {
  if (has_stale_array(node)) {
    fail<Error>(operation,
                ": an array that this formula reads was written after the formula was built. For "
                "the values from before the write, call nd::eval on it first; for the new ones, "
                "build it again");
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED)
#include <ndfuse/expr/watch_list_impl.hpp>
#endif
