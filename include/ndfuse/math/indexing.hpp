// Reading and writing elements at offsets that are known to be in range.
#pragma once

#include <ndfuse/math/convert.hpp>
#include <ndfuse/math/elementwise.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// The offset of an index along one axis. A negative index counts from the end.
struct IndexOffset {
  using Output = index_t;

  index_t extent;
  index_t stride;

  NDFUSE_FN index_t operator()(index_t index) const {
    return (index < 0 ? index + extent : index) * stride;
  }
};

template <class T>
struct Gather {
  using Output = T;

  const lane_t<T>* elements;

  NDFUSE_FN lane_t<T> operator()(index_t offset) const { return elements[offset]; }
};

// Writes or adds each value at its offset, in the order of the values.
template <class T, bool Adds>
struct Scatter {
  lane_t<T>* elements;
  const lane_t<T>* values;
  index_t value_stride;  // 0 for one value throughout.
  const index_t* offsets;
  const index_t* order;  // It sorts the offsets stably. If it is null, item 0 does all the work.
  index_t count;

  NDFUSE_FN void operator()(index_t item) const {
    if (order == nullptr) {
      for (index_t index = 0; index < count; ++index) {
        lane_t<T>& element = elements[offsets[index]];
        element = convert<T>(next(convert<Wide>(element), index));
      }
      return;
    }
    // The first of a run of equal offsets does them all, so no two threads share an element.
    const index_t offset = offsets[order[item]];
    if (item == 0 || offsets[order[item - 1]] != offset) {
      auto element = convert<Wide>(elements[offset]);
      for (; item < count && offsets[order[item]] == offset; ++item) {
        element = next(element, order[item]);
      }
      elements[offset] = convert<T>(element);
    }
  }

 private:
  using Wide = compute_t<T>;

  [[nodiscard]] NDFUSE_FN lane_t<Wide> next(lane_t<Wide> element, index_t index) const {
    const auto value = convert<Wide>(values[index * value_stride]);
    return Adds ? Add<Wide>{}(element, value) : value;
  }
};

// Counts the true flags of each chunk or, given somewhere to put them, lists their positions.
struct FindTrue {
  const lane_t<bool>* flags;
  index_t size;
  index_t chunk_size;
  index_t* counts;  // When listing, the count up to the end of each chunk.
  index_t* positions;

  NDFUSE_FN void operator()(index_t chunk) const {
    const index_t begin = chunk * chunk_size;
    if (positions == nullptr) {
      const index_t end = smaller(begin + chunk_size, size);
      int count = 0;
      for (index_t index = begin; index < end; ++index) {
        count += flags[index];
      }
      counts[chunk] = count;
      return;
    }
    // Every position is written and only a true one is kept, so there is no branch to mispredict.
    const index_t last = counts[chunk];
    for (index_t index = begin, slot = chunk == 0 ? 0 : counts[chunk - 1]; slot < last; ++index) {
      positions[slot] = index;
      slot += flags[index];
    }
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
