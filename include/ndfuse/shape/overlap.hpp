// Tests whether two arrays whose address ranges intersect really share memory. For example, the
// ranges of two columns of a matrix intersect, but the columns have no element in common.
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

  // Whether the sum over the axes from `first` on can fall within [low, high]. It also returns true
  // if the search runs too long, which is the safe answer.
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

  // Keeps the steps sorted from largest to smallest, and merges steps of equal size.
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

// Returns false only if the operands have no byte in common. Neither may be empty.
NDFUSE_COMPACT inline bool may_share_memory(const Operand& a, const Operand& b) {
  const AddressRange first = address_range(a);
  const AddressRange second = address_range(b);
  if (!first.intersects(second)) {
    return false;
  }
  // They overlap if steps up from the lowest element of `a` and steps down from the highest element
  // of `b` can meet, that is, if the steps of both can add up to the gap between those two.
  StepSearch search;
  search.add_axes(a);
  search.add_axes(b);
  const auto gap = static_cast<index_t>(second.end - first.begin) - b.item_size;
  return search.may_reach(gap - a.item_size + 1, gap + b.item_size - 1);
}

// Whether writing `destination` in any order could change an element of `source` that has yet to be
// read. The only safe overlap is that of `x.assign(x + 1)`, where each element is read just before
// it is written. That needs `lined_up`, which says that each index of the source is read only to
// compute the same index of the destination.
inline bool write_may_clobber(const Operand& destination, const Operand& source, bool lined_up) {
  if (lined_up && same_elements(destination, source)) {
    return may_overlap_itself(destination);
  }
  return may_share_memory(destination, source);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
