// What a back end is told about a scan, a gather or a scatter.
//
// Arguments have been checked, results allocated, and nothing is empty. T is a lane type.
#pragma once

#include <ndfuse/functors/indexing.hpp>
#include <ndfuse/shape/dim.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Running totals down the middle axis of a dense (outer, length, inner) array, perhaps in place.
template <class From, class To>
struct ScanTask {
  const From* elements;
  To* totals;
  index_t outer;
  index_t length;
  index_t inner;
};

template <class T>
struct Extremes {
  T least;
  T greatest;
};

// Pairs elements of an array with values. For each index i of `shape`, where i.strides is the
// offset of i under those strides, it pairs
//
//   array[i.array_strides + scale(indices[i.index_strides])]   and   values[i.value_strides]
struct Indexing {
  DDim shape;
  DDim array_strides;
  DDim index_strides;
  DDim value_strides;
  const index_t* indices;
  math::IndexOffset scale;
};

// What a scatter must know about its array, to tell which values meet in one element.
struct ScatterTarget {
  index_t lowest_offset;
  index_t highest_offset;
  bool overlaps_itself;
  bool indices_differ;  // No element is named twice.
  // Null outside a CUDA graph. If this flag on the device is set when the scatter runs, the array
  // must be left as it is.
  const bool* cancelled = nullptr;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
