// Checks and adjusts an array's strides before its elements are shared with another library.
#pragma once

#include <algorithm>
#include <cstddef>

#include <ndfuse/shape/operand.hpp>
#include <ndfuse/shape/shape.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline bool may_overlap_itself(const DDim& shape, const DDim& strides) {
  return product(shape) != 0 && may_overlap_itself(operand_of<std::byte>(nullptr, shape, strides));
}

// Returns strides for the same layout that other libraries accept. The stride of an axis of extent
// 1, or of an empty array, never affects an address, but those libraries still reject it if it is
// zero or negative. Such strides become 1.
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
