// An array as the planner sees it, with element type and rank erased, and how two of them overlap.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ndfuse/shape/axes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Axes are counted from the end, so that broadcasting needs no alignment. The arrays are left
// uninitialised past the rank: this type is built for each operand of each evaluation.
struct Operand {
  std::byte* data;
  index_t item_size;
  int rank;
  index_t extents[max_rank];
  index_t strides[max_rank];  // In elements, and 0 where the extent is 1.

  template <class T, class D>
  void describe(const T* elements, const D& shape, const D& steps) {
    // One type serves for reading and for writing; only destinations are ever written through.
    data = reinterpret_cast<std::byte*>(const_cast<T*>(elements));
    item_size = size_of<T>;
    rank = shape.rank();
    for (int back = 0; back < shape.rank(); ++back) {
      extents[back] = shape[rank - 1 - back];
      strides[back] = extents[back] == 1 ? 0 : steps[rank - 1 - back];
    }
  }

  [[nodiscard]] index_t extent(int back) const { return back < rank ? extents[back] : 1; }
  [[nodiscard]] index_t stride(int back) const { return back < rank ? strides[back] : 0; }

  [[nodiscard]] index_t size(AxisSet axes = ~AxisSet{0}) const {
    index_t count = 1;
    for (int back = 0; back < rank; ++back) {
      count *= has_axis_from_end(axes, back) ? extents[back] : 1;
    }
    return count;
  }

  [[nodiscard]] DDim shape() const {
    DDim result;
    for (int back = rank - 1; back >= 0; --back) {
      result.push_back(extents[back]);
    }
    return result;
  }

  void make_row_major() {
    index_t step = 1;
    for (int back = 0; back < rank; ++back) {
      strides[back] = extents[back] == 1 ? 0 : step;
      step *= extents[back];
    }
  }
};

template <class T, class D>
Operand operand_of(const T* elements, const D& shape, const D& strides) {
  Operand operand{};
  operand.describe(elements, shape, strides);
  return operand;
}

inline bool same_shape(const Operand& a, const Operand& b) {
  bool same = true;
  for (int back = 0; same && back < larger(a.rank, b.rank); ++back) {
    same = a.extent(back) == b.extent(back);
  }
  return same;
}

// Whether the two name the same bytes at every index.
inline bool same_elements(const Operand& a, const Operand& b) {
  bool same = a.data == b.data && a.item_size == b.item_size && same_shape(a, b);
  for (int back = 0; same && back < a.rank; ++back) {
    same = a.strides[back] == b.stride(back);
  }
  return same;
}

struct AddressRange {
  std::uintptr_t begin;
  std::uintptr_t end;

  [[nodiscard]] bool intersects(const AddressRange& other) const {
    return begin < other.end && other.begin < end;
  }
};

inline AddressRange address_range(const void* first, index_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(first);
  return {begin, begin + static_cast<std::uintptr_t>(bytes)};
}

// For an operand that is not empty.
inline AddressRange address_range(const Operand& operand) {
  AddressRange range = address_range(operand.data, operand.item_size);
  for (int back = 0; back < operand.rank; ++back) {
    const index_t reach = (operand.extents[back] - 1) * operand.strides[back] * operand.item_size;
    (reach < 0 ? range.begin : range.end) += static_cast<std::uintptr_t>(reach);
  }
  return range;
}

// False only if no two indices share an element: each axis steps over all that lie within it.
inline bool may_overlap_itself(const Operand& operand) {
  for (int axis = 0; axis < operand.rank; ++axis) {
    const index_t step = magnitude(operand.strides[axis]);
    index_t within = 0;
    for (int other = 0; other < operand.rank; ++other) {
      const index_t other_step = magnitude(operand.strides[other]);
      within += other != axis && other_step <= step ? (operand.extents[other] - 1) * other_step : 0;
    }
    if (operand.extents[axis] > 1 && step <= within) {
      return true;
    }
  }
  return false;
}

// Whether writing `destination` in any order could change an element of `source` that has yet to be
// read. Reading each element just before writing it is the one overlap that is safe, and it takes
// the two to be `lined_up`: each index of the source is read for that index of the destination.
inline bool write_may_clobber(const Operand& destination, const Operand& source, bool lined_up) {
  return address_range(destination).intersects(address_range(source)) &&
         (!lined_up || !same_elements(destination, source) || may_overlap_itself(destination));
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
