// A stable merge sort with a thread for each element.
#pragma once

#include <bit>
#include <utility>

#include <ndfuse/cuda/for_each.hpp>
#include <ndfuse/cuda/memory.hpp>
#include <ndfuse/math/ordering.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// Merges pairs of sorted runs. An element moves past those of the other run that come before it.
template <class Key>
struct MergeRuns {
  Key* keys;
  index_t* order;
  Key* merged_keys;
  index_t* merged_order;
  index_t length;
  index_t run;

  __device__ void operator()(index_t item) const {
    const index_t column = item % length;
    const index_t row_start = item - column;
    const bool in_second = (column & run) != 0;
    const index_t other = smaller((column & -run) ^ run, length);
    const index_t passed = math::count_below(keys + row_start + other, smaller(run, length - other),
                                             keys[item], in_second);
    const index_t slot = item - (in_second ? run : 0) + passed;
    merged_keys[slot] = keys[item];
    merged_order[slot] = run == 1 ? column : order[item];
  }
};

template <class Key>
void merge_sort_rows(Key* keys, index_t* order, index_t rows, index_t length, const Cuda& place) {
  const index_t count = rows * length;
  const Buffer spare =
      cuda_runtime::allocate_device(count * (size_of<index_t> + size_of<Key>), place);
  auto* const spare_order = reinterpret_cast<index_t*>(spare.data);
  MergeRuns<Key> merge{keys,        order,  reinterpret_cast<Key*>(spare_order + count),
                       spare_order, length, 1};
  // The first pass reads no positions, so it can start on whichever side makes the last end well.
  const auto passes = static_cast<int>(std::bit_width(to_size(larger<index_t>(length - 1, 1))));
  if (passes % 2 == 1) {
    std::swap(merge.order, merge.merged_order);
  }
  for (int pass = 0; pass < passes; ++pass, merge.run *= 2) {
    launch_for_each(count, merge, place);
    std::swap(merge.keys, merge.merged_keys);
    std::swap(merge.order, merge.merged_order);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
