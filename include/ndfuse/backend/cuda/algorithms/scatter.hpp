// Writes through indices. Where several values meet in one element, the last stays.
//
// The axes of a scatter are of two kinds. In x[i, :] = v the first numbers the entries, each with a
// target that its index decides. The second numbers the columns, which all entries have alike. Only
// entries can collide, so they alone are hashed or sorted, however wide the rows are.
#pragma once

#include <cstdint>
#include <numeric>

#include <ndfuse/backend/cuda/algorithms/move.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

struct Entries {
  IndexLoops loops;
  const index_t* indices;
  math::IndexOffset scale;
  index_t lowest_offset;
  Divider by_spacing;  // Every target's offset is a multiple of the spacing.
  index_t targets;

  // The offset in the array of the entry's element in the first column.
  [[nodiscard]] __device__ index_t offset(index_t entry) const {
    const Offsets offsets = loops[entry];
    return offsets.array + scale(indices[offsets.index]);
  }

  // A number below `targets`, which is the same for two entries only if they collide.
  [[nodiscard]] __device__ index_t target(index_t entry) const {
    return by_spacing.divide(offset(entry) - lowest_offset);
  }
};

struct ScatterPlan {
  Entries entries;
  IndexLoops columns;
  Skipped skipped;
  bool columns_are_inner = false;
  bool may_collide = false;  // Two entries may write different values to one element.

  ScatterPlan(const Indexing& indexing, ScatterTarget target) {
    index_t spacing = magnitude(indexing.scale.stride);
    for (int axis = indexing.shape.rank() - 1; axis >= 0; --axis) {
      const index_t extent = indexing.shape[axis];
      const Offsets stride{indexing.array_strides[axis], indexing.index_strides[axis],
                           indexing.value_strides[axis], 0};
      const bool repeats = stride.array == 0 || target.overlaps_itself;
      if (extent == 1) {
        continue;
      }
      if (repeats || stride.index != 0) {
        skipped.strides[axis] = entries.loops.size;
        entries.loops.enclose(extent, stride);
        spacing = std::gcd(spacing, stride.array);
        may_collide = may_collide || (repeats && stride.value != 0);
      } else {
        columns_are_inner = columns_are_inner || entries.loops.size == 1;
        columns.enclose(extent, stride);
        (stride.array < 0 ? target.lowest_offset : target.highest_offset) -=
            (extent - 1) * stride.array;
      }
    }
    may_collide = may_collide && (target.overlaps_itself || !target.indices_differ);
    spacing = larger<index_t>(spacing, 1);
    entries.indices = indexing.indices;
    entries.scale = indexing.scale;
    entries.lowest_offset = target.lowest_offset;
    entries.by_spacing = Divider(spacing);
    entries.targets = (target.highest_offset - target.lowest_offset) / spacing + 1;
  }

  // Entries are numbered in 32 bits, and a hash table has twice as many slots.
  void require_countable() const {
    if (entries.loops.size > INT32_MAX) {
      fail<ShapeError>("cuda: a scatter of ", entries.loops.size, " indices is too long to keep ",
                       "in order; the limit is ", INT32_MAX);
    }
  }
};

// A hash table with a slot for each target that is used. A slot holds 1 plus the number of the
// latest entry for its target, or 0 if it is free.
struct TargetTable {
  unsigned* slots;
  index_t size;
  int hash_bits;  // 0 if every target has a slot of its own.

  static TargetTable sized_for(const Entries& entries) {
    const int bits = bits_for(2 * entries.loops.size);
    const index_t hashed = index_t{1} << bits;
    return entries.targets <= hashed ? TargetTable{nullptr, entries.targets, 0}
                                     : TargetTable{nullptr, hashed, bits};
  }

  // Finds the slot of an entry's target by linear probing: it is the first slot from the hash on
  // that is free or already has that target. The table is at most half full, so the search ends.
  __device__ index_t claim(const Entries& entries, index_t entry) const {
    const index_t target = entries.target(entry);
    if (hash_bits == 0) {
      return target;
    }
    constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15U;
    auto slot =
        static_cast<index_t>(static_cast<std::uint64_t>(target) * golden_ratio >> (64 - hash_bits));
    for (;; slot = (slot + 1) & (size - 1)) {
      const unsigned holder = atomicCAS(&slots[slot], 0U, static_cast<unsigned>(entry + 1));
      if (holder == 0 || entries.target(holder - 1) == target) {
        return slot;
      }
    }
  }
};

// When two entries meet in a slot, this marks the earlier as overwritten. In whatever order the
// threads arrive, every entry but the last for each target gets marked.
template <class Table>
struct MarkOverwritten {
  Entries entries;
  Table table;
  bool* overwritten;

  __device__ void operator()(index_t entry) const {
    const auto own = static_cast<unsigned>(entry + 1);
    const unsigned other = atomicMax(&table.slots[table.claim(entries, entry)], own);
    if (other != 0 && other != own) {
      overwritten[smaller(own, other) - 1] = true;
    }
  }
};

// A scatter that is cancelled skips every entry.
template <class Flag>
struct SkipIfCancelled {
  const Flag* cancelled;
  Flag* skipped;

  __device__ void operator()(index_t entry) const {
    if (*cancelled) {
      skipped[entry] = true;
    }
  }
};

template <class T>
void scatter(T* array, const T* values, const Indexing& indexing, const ScatterTarget& target,
             const Cuda& place) {
  ScatterPlan plan(indexing, target);
  if (!plan.may_collide) {
    // With strides of 0, the one flag stands for every entry.
    move_elements<true>(array, values, indexing, Skipped{target.cancelled}, place);
    return;
  }
  plan.require_countable();
  const index_t count = plan.entries.loops.size;
  TargetTable table = TargetTable::sized_for(plan.entries);
  const index_t words = table.size + divide_up(count, size_of<unsigned>);
  const Scratch<unsigned> memory(words, place);
  table.slots = memory.data();
  auto* const overwritten = reinterpret_cast<bool*>(table.slots + table.size);
  clear(memory.data(), words, place);
  launch_items(count, MarkOverwritten<TargetTable>{plan.entries, table, overwritten}, place);
  if (target.cancelled != nullptr) {
    launch_items(count, SkipIfCancelled<bool>{target.cancelled, overwritten}, place);
  }
  plan.skipped.entries = overwritten;
  move_elements<true>(array, values, indexing, plan.skipped, place);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
