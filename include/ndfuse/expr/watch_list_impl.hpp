// Searches a thread's watch list, and clears it when the thread ends.
#pragma once

#include <bit>
#include <cstdint>
#include <new>

#include <ndfuse/expr/watch_list.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A node of at most 2^k bytes is in the bucket of the 2^k-byte cell in which it starts, and so ends
// in that cell or the next.
struct WatchTable {
  static constexpr int bucket_bits = 13;
  static constexpr std::size_t buckets = std::size_t{1} << bucket_bits;
  static constexpr int most_recent = 64;

  static std::size_t bucket_of(std::uint64_t cell, int size_class) {
    constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
    return (cell + static_cast<std::uint64_t>(size_class)) * golden_ratio >> (64 - bucket_bits);
  }

  // Without memory for the table, the nodes stay where they are.
  NDFUSE_COLD static void add_recent(WatchList& list) {
    if (list.buckets == nullptr) {
      list.buckets = new (std::nothrow) Node* [buckets] {};
    }
    while (list.buckets != nullptr && list.recent != nullptr) {
      Node& node = *list.recent;
      const AddressRange& range = node.operand.range;
      const auto size_class = static_cast<int>(std::bit_width(range.end - range.begin - 1));
      unlink_node(node);
      link_node(node, list.buckets[bucket_of(range.begin >> size_class, size_class)]);
      list.size_classes |= std::uint64_t{1} << size_class;
    }
  }
};

// Frees the nodes that were abandoned. A list that is closing also lets go of the others.
NDFUSE_COLD inline void sweep_nodes(WatchList& list) {
  const std::size_t buckets = list.buckets == nullptr ? 0 : WatchTable::buckets;
  for (std::size_t bucket = 0; bucket <= buckets; ++bucket) {
    Node* next = bucket == buckets ? list.recent : list.buckets[bucket];
    while (Node* const node = next) {
      next = node->watch.next;
      if (list.is_closed || node->watch.list.load() == node) {
        unlink_node(*node);
        --list.count;
        if (node->watch.list.exchange(nullptr) == node) {
          small_blocks.give(node);
        }
      }
    }
  }
}

NDFUSE_COMPILED bool sweep_watch_list() {
  struct AtThreadExit {
    ~AtThreadExit() {
      watch_list.is_closed = true;
      sweep_nodes(watch_list);
      delete[] watch_list.buckets;
      watch_list = {.is_closed = true};
    }
  };
  WatchList& list = watch_list;
  if (!list.is_closed) {
    static thread_local const AtThreadExit at_exit;
    sweep_nodes(list);
    list.next_sweep = 2 * list.count + 128;
  }
  return !list.is_closed;
}

class StaleMarker {
 public:
  StaleMarker(const Region& written, const PartialWrite* part) : written_(written), part_(part) {}

  // Returns the length of the list.
  int mark_list(Node* node) const {
    int length = 0;
    for (; node != nullptr; node = node->watch.next, ++length) {
      if (node->operand.range.intersects(written_.range)) {
        mark_if_shared(*node);
      }
    }
    return length;
  }

  NDFUSE_COLD void mark_table(const WatchList& list) const {
    for (std::uint64_t classes = list.size_classes; classes != 0; classes &= classes - 1) {
      const int size_class = std::countr_zero(classes);
      const std::uint64_t first = (written_.range.begin >> size_class) - 1;
      const std::uint64_t cells = (written_.range.end >> size_class) - first + 1;
      const bool takes_all = cells >= WatchTable::buckets;
      for (std::uint64_t step = 0; step < (takes_all ? WatchTable::buckets : cells); ++step) {
        mark_list(list.buckets[takes_all ? step : WatchTable::bucket_of(first + step, size_class)]);
      }
      if (takes_all) {
        return;
      }
    }
  }

 private:
  void mark_if_shared(Node& node) const {
    if (!node.is_stale.load(std::memory_order_relaxed) &&
        (node.operand.data == written_.data || may_share_memory(node.operand, written_)) &&
        (part_ == nullptr || part_->touches(node.operand))) {
      node.is_stale.store(true, std::memory_order_relaxed);
    }
  }

  const Region& written_;
  const PartialWrite* part_;
};

NDFUSE_COMPILED void mark_stale(const Region& written, const PartialWrite* part) {
  if (written.count == 0) {
    return;
  }
  WatchList& list = watch_list;
  const StaleMarker marker(written, part);
  if (list.size_classes != 0) {
    marker.mark_table(list);
  }
  if (marker.mark_list(list.recent) > WatchTable::most_recent) {
    WatchTable::add_recent(list);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
