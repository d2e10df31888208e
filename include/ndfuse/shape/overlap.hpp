// Whether two arrays whose address ranges meet really share memory. Two columns of a matrix do not.
#pragma once

#include <algorithm>
#include <numeric>

#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Tests overlap by solving low <= sum of stride[i] * k[i] <= high, with 0 <= k[i] < extent[i]. That
// is hard in general, but the strides of real views leave only a few choices for each k.
class StepSearch {
 public:
  NDFUSE_COMPACT void add_axes(const Operand& operand) {
    for (int back = 0; back < operand.rank; ++back) {
      if (operand.strides[back] != 0) {
        add(magnitude(operand.strides[back]) * operand.item_size, operand.extents[back] - 1);
      }
    }
  }

  // True also if the search runs too long.
  NDFUSE_COMPACT bool may_reach(index_t low, index_t high, int first = 0) {
    index_t reach = 0;
    index_t divisor = 0;
    for (int next = first; next < count_; ++next) {
      reach += steps_[next].size * steps_[next].limit;
      divisor = std::gcd(divisor, steps_[next].size);
    }
    if (high < 0 || low > reach || (divisor != 0 && high / divisor * divisor < low)) {
      return false;
    }
    if (first == count_ || --budget_ < 0) {
      return true;
    }
    const auto [size, limit] = steps_[first];
    const index_t least = divide_up(larger<index_t>(low - (reach - size * limit), 0), size);
    for (index_t times = least; times <= smaller(limit, high / size); ++times) {
      if (--budget_ < 0 || may_reach(low - times * size, high - times * size, first + 1)) {
        return true;
      }
    }
    return false;
  }

 private:
  struct Step {
    index_t size;
    index_t limit;
  };

  // Keeps the largest first, and equal ones as one.
  void add(index_t size, index_t limit) {
    Step* const end = steps_ + count_;
    Step* const place = std::find_if(steps_, end, [=](Step step) { return step.size <= size; });
    if (place == end || place->size != size) {
      std::copy_backward(place, end, end + 1);
      *place = {size, 0};
      ++count_;
    }
    place->limit += limit;
  }

  Step steps_[2 * max_rank] = {};
  int count_ = 0;
  int budget_ = 20'000;
};

// For operands that are not empty. False only if they have no byte in common.
NDFUSE_COMPACT inline bool may_share_memory(const Operand& a, const Operand& b) {
  const AddressRange first = address_range(a);
  const AddressRange second = address_range(b);
  if (!first.intersects(second)) {
    return false;
  }
  // Going up from the lowest element of one and down from the highest of the other, they must meet.
  StepSearch search;
  search.add_axes(a);
  search.add_axes(b);
  const auto gap = static_cast<index_t>(second.end - first.begin) - b.item_size;
  return search.may_reach(gap - a.item_size + 1, gap + b.item_size - 1);
}

// Whether writing `destination` in any order could change an element of `source` that has yet to be
// read. Reading each element just before writing it is the one overlap that is safe, and it takes
// the two to be `lined_up`: each index of the source is read for that index of the destination.
inline bool write_may_clobber(const Operand& destination, const Operand& source, bool lined_up) {
  if (lined_up && same_elements(destination, source)) {
    return may_overlap_itself(destination);
  }
  return may_share_memory(destination, source);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
