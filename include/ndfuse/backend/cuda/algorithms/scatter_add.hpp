// Adds through indices, with the bits that adding the values one after another would give.
//
// A stable sort of the entries by target makes each target's entries a run, in their order. One
// thread adds up each column of a run:
//
//   indices   2 0 2 1 0 2        sorted keys   0 0 1 2 2 2
//   entries   0 1 2 3 4 5        entries       1 4 3 0 2 5
//
//   x[2] = ((x[2] + v[0]) + v[2]) + v[5]
//
// Integers of 4 or 8 bytes add up alike in any order, so they use atomic additions instead.
#pragma once

#include <ndfuse/backend/cuda/algorithms/radix_sort.hpp>
#include <ndfuse/backend/cuda/algorithms/sorted_runs.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms {

// Does the work unless a flag is set. All threads read the same value, so none is left waiting for
// another at a barrier.
template <class Work>
struct Cancellable : Work {
  const bool* cancelled;

  template <class... Memory>
  __device__ void operator()(index_t number, Memory&... shared) const {
    if (!*cancelled) {
      Work::operator()(number, shared...);
    }
  }
};

// Launches work that writes to the array: `count` blocks if it has shared memory, and otherwise
// `count` items. Only a graph has a flag, so the kernels of other calls test none.
template <class Work>
void launch_additions(index_t count, const Work& work, const bool* cancelled, const Cuda& place) {
  const auto launch = [&](const auto& chosen) {
    if constexpr (requires { typename Work::Shared; }) {
      launch_blocks(count, chosen, place);
    } else {
      launch_items(count, chosen, place);
    }
  };
  if (cancelled == nullptr) {
    launch(work);
  } else {
    launch(Cancellable<Work>{work, cancelled});
  }
}

template <class Table>
struct LabelTargets {
  Entries entries;
  Table table;
  unsigned* keys;
  unsigned* labels;

  __device__ void operator()(index_t entry) const {
    keys[entry] = static_cast<unsigned>(table.claim(entries, entry));
    labels[entry] = static_cast<unsigned>(entry);
  }
};

template <int Width, class T>
void add_short_runs(const SortedRuns<T>& runs, const Run* run_of_key, index_t candidates,
                    bool columns_are_inner, const bool* cancelled, const Cuda& place) {
  const index_t groups = divide_up(runs.columns.size, Width);
  const index_t inner = columns_are_inner ? groups : candidates;
  launch_additions(
      candidates * groups,
      AddShortRuns<T, Width>{runs, run_of_key, groups, columns_are_inner, inner, Divider(inner)},
      cancelled, place);
}

template <class T>
void add_in_order(lane_t<T>* array, const lane_t<T>* values, const ScatterPlan& plan,
                  const bool* cancelled, const Cuda& place) {
  plan.require_countable();
  const Entries& entries = plan.entries;
  const index_t count = entries.loops.size;
  // Where few of the targets are used, their slots in a hash table make shorter keys.
  const bool hashes = entries.targets > smaller(count << 16, index_t{1} << 32);
  TargetTable table =
      hashes ? TargetTable::sized_for(entries) : TargetTable{nullptr, entries.targets, 0};
  const index_t room = round_up(count, 64);
  const Scratch<unsigned> memory(4 * room + (hashes ? table.size : 0), place);
  Alternating<unsigned> keys{memory.data(), memory.data() + room};
  Alternating<unsigned> labels{memory.data() + 2 * room, memory.data() + 3 * room};
  if (hashes) {
    table.slots = memory.data() + 4 * room;
    clear(table.slots, table.size, place);
  }
  launch_items(count, LabelTargets<TargetTable>{entries, table, keys.current, labels.current},
               place);
  radix_sort(keys, labels, count, bits_below(table.size), place);

  const SortedRuns<T> runs{array, values, entries, plan.columns, keys.current, labels.current};
  // The runs of the keys fit in the side that the sort has finished with.
  const bool by_key = 2 * table.size <= room;
  Run* const run_of_key = by_key ? reinterpret_cast<Run*>(keys.spare) : nullptr;
  if (by_key) {
    clear(keys.spare, 2 * table.size, place);
    launch_items(count, FindRuns<unsigned>{keys.current, count, run_of_key}, place);
  }
  const index_t candidates = by_key ? table.size : count;
  // Wide threads share the work of finding their run, which matters if runs are short.
  if (plan.columns.size >= 32 && count < 8 * table.size) {
    add_short_runs<4>(runs, run_of_key, candidates, plan.columns_are_inner, cancelled, place);
  } else {
    add_short_runs<1>(runs, run_of_key, candidates, plan.columns_are_inner, cancelled, place);
  }
  if (count > longest_short_run) {
    const int column_bits = smaller(bits_for(plan.columns.size), AddLongRuns<T>::most_column_bits);
    const index_t strips = divide_up(plan.columns.size, index_t{1} << column_bits);
    launch_additions(divide_up(count, longest_short_run) * strips,
                     AddLongRuns<T>{runs, column_bits, strips, Divider(strips)}, cancelled, place);
  }
}

template <class Word>
struct AddAtomically {
  Word* array;
  const Word* values;
  const index_t* indices;
  math::IndexOffset scale;
  IndexLoops loops;

  __device__ void operator()(index_t item) const {
    const Offsets offsets = loops[item];
    atomicAdd(&array[offsets.array + scale(indices[offsets.index])], values[offsets.value]);
  }
};

template <class T>
void scatter_add(lane_t<T>* array, const lane_t<T>* values, const Indexing& indexing,
                 const ScatterTarget& target, const Cuda& place) {
  if constexpr (std::integral<T> && sizeof(T) >= 4) {
    using Word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    AddAtomically<Word> add{reinterpret_cast<Word*>(array),
                            reinterpret_cast<const Word*>(values),
                            indexing.indices,
                            indexing.scale,
                            {}};
    for (int axis = indexing.shape.rank() - 1; axis >= 0; --axis) {
      add.loops.enclose(indexing.shape[axis],
                        {indexing.array_strides[axis], indexing.index_strides[axis],
                         indexing.value_strides[axis], 0});
    }
    launch_additions(add.loops.size, add, target.cancelled, place);
  } else {
    add_in_order<T>(array, values, ScatterPlan(indexing, target), target.cancelled, place);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_algorithms
