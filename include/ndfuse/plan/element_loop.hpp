// Plans a user's loop over the elements of some arrays.
#pragma once

#include <initializer_list>
#include <span>

#include <ndfuse/plan/loop_plan.hpp>
#include <ndfuse/shape/overlap.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct LoopOperand {
  Operand operand;
  bool written;
};

struct TouchedBytes {
  AddressRange range;
  bool written;
};

inline bool written_lie_apart(std::initializer_list<TouchedBytes> operands) {
  bool apart = true;
  for (const TouchedBytes& one : operands) {
    for (const TouchedBytes& other : operands) {
      apart = apart && !(one.written && &one != &other && one.range.intersects(other.range));
    }
  }
  return apart;
}

// For a shape that is not empty, and that the operands broadcast to. Throws unless each element
// that is written belongs to one index and one operand alone.
NDFUSE_COMPACT inline void check_written(const char* operation, const DDim& shape,
                                         std::span<const LoopOperand> operands) {
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const auto& [operand, written] = operands[index];
    if (written && (operand.size() != product(shape) || may_overlap_itself(operand))) {
      fail<ShapeError>(operation, ": array ", index, ", of shape ", operand.shape(),
                       ", is written, and may repeat its elements over shape ", shape,
                       "; to only read them, take them by value or by const reference");
    }
    for (std::size_t earlier = 0; written && earlier < index; ++earlier) {
      if (operands[earlier].written && may_share_memory(operand, operands[earlier].operand)) {
        fail<ValueError>(operation, ": arrays ", earlier, " and ", index,
                         " are both written, and share elements");
      }
    }
  }
}

// Whether the loop could write to an element of this operand before reading it.
NDFUSE_COMPACT inline bool is_clobbered(const LoopOperand& read,
                                        std::span<const LoopOperand> operands) {
  bool clobbered = false;
  for (const auto& [operand, written] : operands) {
    clobbered = clobbered || (written && !read.written && !same_elements(operand, read.operand) &&
                              may_share_memory(operand, read.operand));
  }
  return clobbered;
}

// The axes of a loop, outermost first, and merged where every operand allows. There is at least
// one. If they may be reordered, they follow the order of memory.
class ElementLoop {
 public:
  NDFUSE_COMPACT ElementLoop(const DDim& shape, std::span<const LoopOperand> operands,
                             bool may_reorder)
      : plan_(operand_of<std::byte>(nullptr, shape, shape), 0) {
    for (const LoopOperand& entry : operands) {
      plan_.add(entry.operand);
    }
    if (may_reorder) {
      plan_.sort();
    }
    plan_.merge();
  }

  [[nodiscard]] NDFUSE_COMPACT DDim shape() const {
    return outermost_first([&](int loop) { return plan_.extent(loop); });
  }

  [[nodiscard]] NDFUSE_COMPACT DDim strides(int operand) const {
    return outermost_first([&](int loop) { return plan_.stride(operand, loop); });
  }

 private:
  template <class ValueOf>
  [[nodiscard]] DDim outermost_first(ValueOf value_of_loop) const {
    DDim values;
    for (int loop = plan_.rank() - 1; loop >= 0; --loop) {
      values.push_back(value_of_loop(loop));
    }
    return plan_.rank() == 0 ? DDim(1) : values;
  }

  LoopPlan plan_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
