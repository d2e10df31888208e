// Repeats each position along an axis by a count of its own.
#pragma once

#include <cstddef>
#include <cstring>

#include <ndfuse/backend/cpu/simd/simd.hpp>
#include <ndfuse/backend/cpu/threads/work_items.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// From a dense (outer, length, inner) array to a dense (outer, total, inner) one.
struct RepeatTask {
  const void* from;
  void* to;
  const index_t* counts;
  index_t outer;
  index_t length;
  index_t total;
  index_t inner;
};

// One line of the task, with blocks of `bytes`.
template <index_t ItemSize>
void repeat_line(const std::byte* from, std::byte* to, const RepeatTask task, index_t bytes) {
  index_t position = 0;
  if constexpr (ItemSize == size_of<unsigned_t<to_size(ItemSize)>>) {
    // An element is stored in whole batches. What runs past its count is overwritten by the next,
    // so this stops a batch before the end.
    using Bits = unsigned_t<to_size(ItemSize)>;
    index_t room = task.inner == 1 ? task.total - lanes_of<Bits> : -1;
    for (; position < task.length && task.counts[position] <= room; ++position) {
      const index_t count = task.counts[position];
      Bits bits;
      std::memcpy(&bits, from + position * ItemSize, sizeof bits);
      index_t done = 0;
      do {
        store_batch(to + done * ItemSize, Batch<Bits>(bits));
        done += lanes_of<Bits>;
      } while (done < count);
      to += count * ItemSize;
      room -= count;
    }
  }
  for (; position < task.length; ++position) {
    for (index_t done = 0; done < task.counts[position]; ++done, to += bytes) {
      if (task.inner == 1) {
        std::memcpy(to, from + position * ItemSize, to_size(ItemSize));
      } else {
        std::memcpy(to, from + position * bytes, to_size(bytes));
      }
    }
  }
}

template <index_t ItemSize>
void repeat_on_host(const RepeatTask& task) {
  const index_t bytes = task.inner * ItemSize;
  run_items(task.outer, task.total * task.inner, [&](index_t line) {
    repeat_line<ItemSize>(static_cast<const std::byte*>(task.from) + line * task.length * bytes,
                          static_cast<std::byte*>(task.to) + line * task.total * bytes, task,
                          bytes);
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
