// What a back end is told about a sort, a selection, a scan, a gather or a scatter.
//
// Arguments have been checked, results allocated, and nothing is empty. T is a lane type.
#pragma once

#include <ndfuse/functors/indexing.hpp>
#include <ndfuse/functors/ordering.hpp>
#include <ndfuse/shape/dim.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The rows of a dense matrix.
template <class T>
struct DenseRows {
  const T* data;
  index_t count;
  index_t length;

  [[nodiscard]] NDFUSE_FN const T* row(index_t index) const { return data + index * length; }
};

// The first `keep` elements of each row in a stable order, and their positions in the row. Either
// result may be null.
template <class T>
struct SortTask {
  DenseRows<T> rows;
  math::OrderKey<T> key_of;
  index_t keep;
  T* values;
  index_t* positions;
  const index_t* origins = nullptr;  // If the rows are excerpts, the position of each element.

  // Makes the element in column `from` of a row the result of rank `rank`.
  NDFUSE_FN void write(index_t row, index_t rank, index_t from, math::key_t<T> key) const {
    const index_t source = row * rows.length + from;
    if (values != nullptr) {
      values[row * keep + rank] = key_of.is_shared(key) ? rows.data[source] : key_of.element(key);
    }
    if (positions != nullptr) {
      positions[row * keep + rank] = origins != nullptr ? origins[source] : from;
    }
  }

  // The same task, on the best few elements of each row and their positions.
  [[nodiscard]] SortTask among(const T* candidates, const index_t* their_positions,
                               index_t length) const {
    return {{candidates, rows.count, length}, key_of, keep, values, positions, their_positions};
  }
};

// Three elements of each row in ascending order: that of a rank, the next one, and the last. The
// last is its own next.
template <class T>
struct RankTask {
  DenseRows<T> rows;
  index_t rank;
  T* ranked;
  T* next;
  T* last;
};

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

// Pairs elements of an array with values. Each index of `shape` has an offset under each list of
// strides. The element is further on than its offset, by `scale` of the entry of `indices` there.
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
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
