// What another library needs to know of an array's strides before it shares the elements.
#pragma once

#include <algorithm>
#include <cstddef>

#include <ndfuse/shape/operand.hpp>
#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline bool may_overlap_itself(const DDim& shape, const DDim& strides) {
  return product(shape) != 0 && may_overlap_itself(operand_of<std::byte>(nullptr, shape, strides));
}

// The same layout, with 1 for each stride below 1 that no index multiplies. Other libraries check
// those too.
inline DDim shared_strides(const DDim& shape, DDim strides) {
  const bool is_empty = product(shape) == 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (is_empty || shape[axis] == 1) {
      strides[axis] = larger<index_t>(strides[axis], 1);
    }
  }
  return strides;
}

inline bool runs_backward(const DDim& shape, const DDim& strides) {
  const DDim steps = shared_strides(shape, strides);
  return std::any_of(steps.begin(), steps.end(), [](index_t step) { return step < 0; });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
