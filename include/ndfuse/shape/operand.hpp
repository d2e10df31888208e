// Operand: an array as the planner sees it, with its element type and rank erased. This file also
// has the cheap tests of whether operands overlap; overlap.hpp has a finer one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <ndfuse/shape/axes.hpp>

namespace ndfuse::detail {

// Axes are stored last axis first, so operands of different ranks line up for broadcasting as they
// are. Entries past the rank are left uninitialised, because one of these is built for every
// operand of every evaluation.
struct Operand {
  std::byte* data;
  index_t item_size;
  int rank;
  index_t extents[max_rank];
  index_t strides[max_rank];  // In elements, and 0 where the extent is 1.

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

inline bool same_shape(const Operand& a, const Operand& b) {
  const Operand& shorter = a.rank < b.rank ? a : b;
  const Operand& longer = a.rank < b.rank ? b : a;
  int back = 0;
  while (back < shorter.rank && a.extents[back] == b.extents[back]) {
    ++back;
  }
  while (back >= shorter.rank && back < longer.rank && longer.extents[back] == 1) {
    ++back;
  }
  return back == longer.rank;
}

// Whether the two operands refer to the same bytes at every index.
NDFUSE_COMPACT inline bool same_elements(const Operand& a, const Operand& b) {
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

// The range from the lowest byte of the operand to its highest. The operand must not be empty.
inline AddressRange address_range(const Operand& operand) {
  AddressRange range = address_range(operand.data, operand.item_size);
  for (int back = 0; back < operand.rank; ++back) {
    const index_t reach = (operand.extents[back] - 1) * operand.strides[back] * operand.item_size;
    (reach < 0 ? range.begin : range.end) += static_cast<std::uintptr_t>(reach);
  }
  return range;
}

// A summary of a shape and its strides, which every statement needs. Distances are in elements.
struct LayoutFacts {
  index_t count = 1;
  // The distance from each element to the next in row-major order, or 0 if that distance varies. It
  // is 1 for a contiguous array.
  index_t step = 1;
  index_t lowest_offset = 0;
  index_t highest_offset = 0;

  // Call this for each axis, from the last to the first.
  void add_outer_axis(index_t extent, index_t stride) {
    if (extent != 1) {
      lowest_offset += smaller<index_t>((extent - 1) * stride, 0);
      highest_offset += larger<index_t>((extent - 1) * stride, 0);
      step = count == 1 ? stride : step * index_t{stride == step * count};
      count *= extent;
    }
  }
};

inline LayoutFacts facts_of(std::span<const index_t> shape, const index_t* strides) {
  LayoutFacts facts;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    facts.add_outer_axis(shape[axis], strides[axis]);
  }
  return facts;
}

// An Operand together with its address range, and the `count` and `step` of its LayoutFacts.
struct Region : Operand {
  AddressRange range;  // It means nothing if there are no elements.
  index_t count;
  index_t step;

  void describe(const void* elements, index_t element_size, std::span<const index_t> shape,
                const index_t* steps, const LayoutFacts& facts) {
    // One type serves for reading and for writing; only destinations are ever written through.
    data = static_cast<std::byte*>(const_cast<void*>(elements));
    item_size = element_size;
    const auto first = reinterpret_cast<std::uintptr_t>(elements);
    range = {first + static_cast<std::uintptr_t>(facts.lowest_offset * element_size),
             first + static_cast<std::uintptr_t>((facts.highest_offset + 1) * element_size)};
    count = facts.count;
    step = facts.step;
    rank = static_cast<int>(shape.size());
    for (std::size_t back = 0, axis = shape.size(); axis-- > 0; ++back) {
      extents[back] = shape[axis];
      strides[back] = shape[axis] == 1 ? 0 : steps[axis];
    }
  }

  NDFUSE_COMPACT void describe(const void* elements, index_t element_size,
                               std::span<const index_t> shape, const index_t* steps) {
    describe(elements, element_size, shape, steps, facts_of(shape, steps));
  }

  // Describes a contiguous row-major array.
  NDFUSE_COMPACT void describe_dense(const void* elements, index_t element_size,
                                     std::span<const index_t> shape) {
    data = static_cast<std::byte*>(const_cast<void*>(elements));
    item_size = element_size;
    rank = static_cast<int>(shape.size());
    index_t total = 1;
    for (std::size_t back = 0, axis = shape.size(); axis-- > 0; ++back) {
      extents[back] = shape[axis];
      strides[back] = shape[axis] == 1 ? 0 : total;
      total *= shape[axis];
    }
    range = address_range(elements, total * element_size);
    count = total;
    step = 1;
  }

  [[nodiscard]] bool is_dense() const { return step == 1; }
};

inline namespace NDFUSE_BUILD {

template <class T, class D>
Region operand_of(const T* elements, const D& shape, const D& strides) {
  Region region{};
  region.describe(elements, size_of<T>, shape, strides.data());
  return region;
}

}  // namespace NDFUSE_BUILD

// Whether two indices might refer to one element, as in a broadcast or a sliding window. They
// cannot if each axis's stride is larger than the span of all the axes with smaller strides. The
// test is conservative: it may also return true for a layout that does not overlap.
NDFUSE_COMPACT inline bool may_overlap_itself(const Operand& operand) {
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

}  // namespace ndfuse::detail
