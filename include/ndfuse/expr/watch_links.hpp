// The linked lists that make up a thread's watch list (watch_list.hpp).
#pragma once

#include <ndfuse/expr/node.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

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

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
