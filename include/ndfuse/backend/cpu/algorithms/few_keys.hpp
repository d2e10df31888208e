// Orders a long row that has few distinct keys, such as labels, by counting them in a hash table.
#pragma once

#include <cstdint>
#include <utility>

#include <ndfuse/backend/cpu/algorithms/quicksort.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class Key>
class FewKeys {
 public:
  // Beside the sort of a shorter row, clearing the table in vain would take a noticeable time.
  static constexpr index_t least_length = 4096;

  // Writes the columns in the stable order of their keys. False, with nothing written, if there are
  // too many distinct keys.
  template <class KeyAt>
  NDFUSE_NOINLINE static bool sort(index_t* columns, index_t length, const KeyAt key_at) {
    FewKeys table;
    Key distinct[most];
    index_t found = 0;
    const bool are_few = each_key(length, key_at, [&](Key key, index_t /*column*/) {
      Entry& entry = table.entry_for(key);
      if (entry.count++ == 0) [[unlikely]] {
        if (found == smaller(most, length / 128)) {
          return false;
        }
        entry.key = key;
        distinct[found++] = key;
      }
      return true;
    });
    if (!are_few) {
      return false;
    }
    sort_keys(distinct, found);
    // Each count becomes the position of its key's next column, plus 1 so that it is never 0.
    index_t next = 1;
    for (index_t rank = 0; rank < found; ++rank) {
      next += std::exchange(table.entry_for(distinct[rank]).count, next);
    }
    return each_key(length, key_at, [&](Key key, index_t column) {
      columns[table.entry_for(key).count++ - 1] = column;
      return true;
    });
  }

 private:
  static constexpr index_t most = 128;
  static constexpr unsigned slot_bits = 10;
  static constexpr std::uint64_t slots = std::uint64_t{1} << slot_bits;

  struct Entry {
    Key key;
    index_t count;  // It is 0 in a free entry.
  };

  // Calls visit(key, column) until that returns false. The keys are computed a block at a time.
  template <class KeyAt, class Visit>
  static bool each_key(index_t length, const KeyAt key_at, const Visit visit) {
    constexpr index_t block = 256;
    for (index_t first = 0; first < length; first += block) {
      const index_t size = smaller(block, length - first);
      Key keys[block];
      vector_loop(size, [&](index_t index) { keys[index] = key_at(first + index); });
      for (index_t index = 0; index < size; ++index) {
        if (!visit(keys[index], first + index)) {
          return false;
        }
      }
    }
    return true;
  }

  // The key's own entry, or else the free one that it would take.
  Entry& entry_for(Key key) {
    const std::uint64_t folded = key ^ std::uint64_t{key} >> 32U;
    std::uint64_t slot = folded * 0x9E37'79B9'7F4A'7C15U >> (64 - slot_bits);
    while (entries_[slot].key != key && entries_[slot].count != 0) [[unlikely]] {
      slot = (slot + 1) % slots;
    }
    return entries_[slot];
  }

  Entry entries_[slots] = {};
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
