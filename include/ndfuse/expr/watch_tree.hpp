// Keeps a long watch list in order of address, so that a write looks only at the nodes that it
// meets. It is an interval tree, balanced as a treap, and its entries are groups of nodes that read
// the same elements.
//
// A node that is dropped just leaves its group. Searches skip the groups that are empty, and the
// tree is taken apart when those are the majority.
#pragma once

#include <cstdint>
#include <new>
#include <utility>

#include <ndfuse/expr/watch_links.hpp>

namespace ndfuse::detail {

struct WatchGroup {
  AddressRange range;
  std::uint64_t priority;  // It is above those of its children.
  Node* nodes = nullptr;
  WatchGroup* children[2] = {};  // The ranges that begin earlier, and later.
  std::uintptr_t reach = 0;      // No node here or below ends after this address.
};

inline namespace NDFUSE_BUILD {

class WatchTree {
 public:
  // A list of up to so many nodes is quicker to walk.
  static constexpr int most_recent = 64;

  // Without memory for its group, a node stays where it is.
  NDFUSE_COLD static void add_recent(WatchList& list) {
    Node* next = list.recent;
    while (Node* const node = next) {
      next = node->watch.next;
      if (node->is_stale.load(std::memory_order_relaxed)) {
        move_node(*node, list.stale);
      } else {
        add(list, list.tree, *node);
      }
    }
  }

  template <class Test>
  NDFUSE_COLD static void mark(WatchList& list, const AddressRange& range, const Test& is_written) {
    if (list.count < most_recent / 2 || list.group_count > 2 * list.count) {
      dissolve(list);
    } else {
      mark_below(list, list.tree, range, is_written);
    }
  }

  // Deletes the tree, and moves its nodes back to the list of recent ones.
  static void dissolve(WatchList& list) {
    dissolve_below(list, std::exchange(list.tree, nullptr));
    list.group_count = 0;
  }

 private:
  static void move_node(Node& node, Node*& head) {
    unlink_node(node);
    link_node(node, head);
  }

  static std::uint64_t scrambled(index_t number) {
    constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
    const std::uint64_t bits = static_cast<std::uint64_t>(number) * golden_ratio;
    return (bits ^ (bits >> 32)) * golden_ratio;
  }

  static void find_reach(WatchGroup& group) {
    group.reach = group.nodes == nullptr ? 0 : group.range.end;
    for (const WatchGroup* const child : group.children) {
      group.reach = child == nullptr ? group.reach : larger(group.reach, child->reach);
    }
  }

  NDFUSE_COLD static void add(WatchList& list, WatchGroup*& root, Node& node) {
    const AddressRange& range = node.operand.range;
    if (root == nullptr) {
      root = new (std::nothrow) WatchGroup{range, scrambled(++list.group_count)};
    }
    if (root == nullptr) {
      return;
    }
    WatchGroup& group = *root;
    const bool begins_alike = range.begin == group.range.begin;
    if (begins_alike && range.end == group.range.end &&
        (group.nodes == nullptr || same_elements(group.nodes->operand, node.operand))) {
      move_node(node, group.nodes);
    } else {
      const int side{begins_alike ? range.end > group.range.end : range.begin > group.range.begin};
      add(list, group.children[side], node);
      WatchGroup* const child = group.children[side];
      if (child != nullptr && child->priority > group.priority) {
        group.children[side] = std::exchange(child->children[1 - side], &group);
        root = child;
        find_reach(group);
      }
    }
    find_reach(*root);
  }

  template <class Test>
  NDFUSE_COLD static void mark_below(WatchList& list, WatchGroup* group, const AddressRange& range,
                                     const Test& is_written) {
    if (group == nullptr || group->reach <= range.begin) {
      return;
    }
    mark_below(list, group->children[0], range, is_written);
    if (group->range.begin < range.end) {
      mark_below(list, group->children[1], range, is_written);
    }
    if (group->nodes != nullptr && group->range.intersects(range) &&
        is_written(group->nodes->operand)) {
      while (group->nodes != nullptr) {
        group->nodes->is_stale.store(true, std::memory_order_relaxed);
        move_node(*group->nodes, list.stale);
      }
    }
    find_reach(*group);
  }

  NDFUSE_COLD static void dissolve_below(WatchList& list, WatchGroup* group) {
    if (group == nullptr) {
      return;
    }
    while (group->nodes != nullptr) {
      move_node(*group->nodes, list.recent);
    }
    dissolve_below(list, group->children[0]);
    dissolve_below(list, group->children[1]);
    delete group;
  }
};

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
