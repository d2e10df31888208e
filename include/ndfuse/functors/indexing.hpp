// Functors that gather and scatter elements, at offsets that have already been checked.
#pragma once

#include <cstdint>

#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/elementwise.hpp>
#include <ndfuse/functors/lane_access.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The offset of an index along one axis. A negative index counts from the end.
struct IndexOffset {
  using Output = index_t;

  index_t extent;  // It may be 0 if no index is negative.
  index_t stride;

  NDFUSE_FN index_t operator()(index_t index) const {
    return (index < 0 ? index + extent : index) * stride;
  }
};

template <class T>
struct Gather {
  using Output = T;

  const lane_t<T>* elements;

  NDFUSE_FN lane_t<T> operator()(index_t offset) const { return load_lane(elements + offset); }
};

// Adds each 16-bit value to the element at its offset. The first item of a run of equal offsets
// adds the whole run as floats, in order, so no two threads write to one element.
template <Half T>
struct AddRuns {
  T* elements;
  const T* values;
  const index_t* offsets;
  const index_t* order;  // A stable argsort of the offsets.
  index_t count;

  void operator()(index_t item) const {
    const index_t offset = offsets[order[item]];
    if (item == 0 || offsets[order[item - 1]] != offset) {
      float sum = elements[offset];
      for (; item < count && offsets[order[item]] == offset; ++item) {
        sum += values[order[item]];
      }
      elements[offset] = convert<T>(sum);
    }
  }
};

// Computes first + steps, with wrap-around.
template <class T>
struct CountFrom {
  lane_t<T> first;

  NDFUSE_FN lane_t<T> operator()(index_t steps) const {
    return static_cast<lane_t<T>>(static_cast<std::uint64_t>(first) +
                                  static_cast<std::uint64_t>(steps));
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
