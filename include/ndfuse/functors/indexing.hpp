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

  NDFUSE_FN lane_t<T> operator()(index_t offset) const { return load_lane(elements + offset); }
};

// Writes or adds each value at its offset, in the order of the values.
template <class T, bool Adds>
struct Scatter {
  lane_t<T>* elements;
  const lane_t<T>* values;
  index_t value_stride;  // 0 for one value throughout.
  const index_t* offsets;
  const index_t* order;  // A stable argsort of the offsets. If null, item 0 does all the work.
  index_t count;

  NDFUSE_FN void operator()(index_t item) const {
    if (order == nullptr) {
      for (index_t index = 0; index < count; ++index) {
        lane_t<T>* const element = elements + offsets[index];
        store_lane(element, convert<T>(next(convert<Wide>(load_lane(element)), index)));
      }
      return;
    }
    // The first item of a run of equal offsets applies the whole run, so no two threads write to
    // one element.
    const index_t offset = offsets[order[item]];
    if (item == 0 || offsets[order[item - 1]] != offset) {
      auto element = convert<Wide>(load_lane(elements + offset));
      for (; item < count && offsets[order[item]] == offset; ++item) {
        element = next(element, order[item]);
      }
      store_lane(elements + offset, convert<T>(element));
    }
  }

 private:
  using Wide = compute_t<T>;

  [[nodiscard]] NDFUSE_FN lane_t<Wide> next(lane_t<Wide> element, index_t index) const {
    const auto value = convert<Wide>(load_lane(values + index * value_stride));
    return Adds ? Add<Wide>{}(element, value) : value;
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
