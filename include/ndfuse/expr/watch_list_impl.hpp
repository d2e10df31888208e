// Searches a thread's watch list, and clears it when the thread ends.
#pragma once

#include <ndfuse/expr/watch_list.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/expr/watch_tree.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Frees the nodes that were abandoned. A list that is closing also lets go of the others.
NDFUSE_COLD inline void sweep_nodes(WatchList& list) {
  WatchTree::dissolve(list);
  for (Node* next : {list.recent, list.stale}) {
    while (Node* const node = next) {
      next = node->watch.next;
      if (list.is_closed || node->watch.list.load() == node) {
        unlink_node(*node);
        --list.count;
        if (node->watch.list.exchange(nullptr) == node) {
          thread_state.small_blocks.give(node);
        }
      }
    }
  }
}

NDFUSE_COMPILED bool sweep_watch_list() {
  struct AtThreadExit {  // NOLINT(cppcoreguidelines-special-member-functions): there is one.
    ~AtThreadExit() {
      WatchList& closing = thread_state.watch_list;
      closing.is_closed = true;
      closing.next_sweep = 0;
      sweep_nodes(closing);
    }
  };
  WatchList& list = thread_state.watch_list;
  if (!list.is_closed) {
    static thread_local const AtThreadExit at_exit;
    sweep_nodes(list);
    list.next_sweep = 2 * list.count + 128;
  }
  return !list.is_closed;
}

// Marks each fresh node whose addresses meet the range, and whose operand `is_written`.
template <class Test>
void mark_nodes(const AddressRange& range, const Test& is_written) {
  WatchList& list = this_thread_state().watch_list;
  if (list.tree != nullptr) {
    WatchTree::mark(list, range, is_written);
  }
  int length = 0;
  for (Node* node = list.recent; node != nullptr; node = node->watch.next, ++length) {
    if (node->operand.range.intersects(range) && !node->is_stale.load(std::memory_order_relaxed) &&
        is_written(node->operand)) {
      node->is_stale.store(true, std::memory_order_relaxed);
    }
  }
  if (length > WatchTree::most_recent) {
    WatchTree::add_recent(list);
  }
}

NDFUSE_COMPILED void announce_write(const Region& written) {
  if (written.count != 0) {
    mark_nodes(written.range, [&](const Region& read) {
      return read.data == written.data || may_share_memory(read, written);
    });
  }
}

NDFUSE_COMPILED bool mark_readers_of_all(const Region& array) {
  bool others_read_part = false;
  mark_nodes(array.range, [&](const Region& read) {
    const AddressRange& range = read.range;
    const bool has_no_gaps = range.end - range.begin == to_size(read.count * read.item_size) &&
                             !may_overlap_itself(read);
    const bool reads_all =
        same_elements(read, array) ||
        (has_no_gaps && range.begin <= array.range.begin && array.range.end <= range.end);
    others_read_part = others_read_part || (!reads_all && may_share_memory(read, array));
    return reads_all;
  });
  return others_read_part;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
