// The linked lists that make up a thread's watch list (watch_list.hpp).
#pragma once

#include <ndfuse/expr/node.hpp>

namespace ndfuse::detail {

struct WatchGroup;

struct WatchList {
  Node* recent = nullptr;
  // When many formulas are alive, a write moves the recent nodes to a tree (watch_tree.hpp), or
  // aside if they are stale already.
  WatchGroup* tree = nullptr;
  Node* stale = nullptr;
  index_t group_count = 0;
  index_t count = 0;
  index_t next_sweep = 0;  // The count at which abandoned nodes are next freed.
  bool is_closed = false;  // The thread is ending.
};

inline namespace NDFUSE_BUILD {

inline void link_node(Node& node, Node*& head) {
  node.watch.next = head;
  node.watch.link = &head;
  if (head != nullptr) {
    head->watch.link = &node.watch.next;
  }
  head = &node;
}

inline void unlink_node(const Node& node) {
  *node.watch.link = node.watch.next;
  if (node.watch.next != nullptr) {
    node.watch.next->watch.link = node.watch.link;
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
