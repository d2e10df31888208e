// A stable sort of unsigned keys, which gives their positions.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include <ndfuse/memory/buffer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Sorts rows of one length, a byte at a time from the lowest.
template <class Key>
class RowSorter {
 public:
  explicit RowSorter(index_t length)
      : length_(length), spare_(allocate_host(length * (size_of<index_t> + size_of<Key>))) {}

  void sort(Key* keys, index_t* order) const {
    std::iota(order, order + length_, index_t{0});
    if (length_ < shortest_for_radix) {
      std::sort(order, order + length_, [keys](index_t a, index_t b) {
        return std::pair(keys[a], a) < std::pair(keys[b], b);
      });
      return;
    }
    auto* const spare_order = reinterpret_cast<index_t*>(spare_.data);
    Side from{keys, order};
    Side to{reinterpret_cast<Key*>(spare_order + length_), spare_order};
    for (unsigned shift = 0; shift < 8 * sizeof(Key); shift += 8) {
      if (distribute(from, to, shift)) {
        std::swap(from, to);
      }
    }
    if (from.order != order) {
      std::copy_n(from.order, length_, order);
    }
  }

 private:
  static constexpr index_t shortest_for_radix = 16 * size_of<Key>;

  struct Side {
    Key* keys;
    index_t* order;
  };

  // False, with nothing moved, if all the keys agree in this byte.
  [[nodiscard]] bool distribute(Side from, Side to, unsigned shift) const {
    const auto digit = [&](index_t index) { return (from.keys[index] >> shift) & 0xFFU; };
    const index_t length = length_;
    index_t starts[256] = {};
    for (index_t index = 0; index < length; ++index) {
      ++starts[digit(index)];
    }
    if (starts[digit(0)] == length) {
      return false;
    }
    std::exclusive_scan(starts, starts + 256, starts, index_t{0});
    for (index_t index = 0; index < length; ++index) {
      const index_t slot = starts[digit(index)]++;
      to.keys[slot] = from.keys[index];
      to.order[slot] = from.order[index];
    }
    return true;
  }

  index_t length_;
  Buffer spare_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
