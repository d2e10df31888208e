// Tests whether two arrays whose address ranges intersect really share memory. For example, the
// ranges of two columns of a matrix intersect, but the columns have no element in common.
#pragma once

#include <initializer_list>
#include <utility>

#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Tests overlap by solving low <= sum of stride[i] * k[i] <= high, with 0 <= k[i] < extent[i]. That
// is hard in general, but the strides of real views leave only a few choices for each k.
class StepSearch {
 public:
  StepSearch(const Operand& a, const Operand& b) {
    for (const Operand* operand : {&a, &b}) {
      for (int back = 0; back < operand->rank; ++back) {
        if (operand->strides[back] != 0) {
          add(magnitude(operand->strides[back]) * operand->item_size, operand->extents[back] - 1);
        }
      }
    }
  }

  // Whether the sum can fall within [low, high]. It also returns true if the search runs too long,
  // which is the safe answer.
  bool may_reach(index_t low, index_t high) { return may_reach(low, high, count_, reach_); }

 private:
  struct Step {
    index_t size;
    index_t limit;
  };

  // Keeps the steps sorted from smallest to largest, and merges steps of equal size.
  void add(index_t size, index_t limit) {
    reach_ += size * limit;
    Step added{size, limit};
    for (int place = 0; place < count_; ++place) {
      if (steps_[place].size == added.size) {
        steps_[place].limit += added.limit;
        return;
      }
      if (steps_[place].size > added.size) {
        std::swap(steps_[place], added);
      }
    }
    steps_[count_++] = added;
  }

  // Only the `count` smallest steps are taken, which add up to `reach` at most.
  NDFUSE_COMPACT bool may_reach(index_t low, index_t high, int count, index_t reach) {
    if (high < 0 || low > reach) {
      return false;
    }
    if (count == 0 || --budget_ < 0) {
      return true;
    }
    const auto [size, limit] = steps_[count - 1];
    const index_t rest = reach - size * limit;
    const index_t least = divide_up(larger<index_t>(low - rest, 0), size);
    const index_t most = smaller(limit, high / size);
    if (least < most && high - high % common_divisor(count) < low) {
      return false;
    }
    for (index_t times = least; times <= most; ++times) {
      if (--budget_ < 0 || may_reach(low - times * size, high - times * size, count - 1, rest)) {
        return true;
      }
    }
    return false;
  }

  // Each step is mostly a multiple of the first, so Euclid's algorithm is quicker than std::gcd.
  [[nodiscard]] index_t common_divisor(int count) const {
    index_t divisor = steps_[0].size;
    for (int next = 1; next < count; ++next) {
      for (index_t rest = steps_[next].size % divisor; rest != 0;) {
        rest = std::exchange(divisor, rest) % rest;
      }
    }
    return divisor;
  }

  Step steps_[2 * max_rank];
  int count_ = 0;
  int budget_ = 20'000;
  index_t reach_ = 0;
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
  const auto gap = static_cast<index_t>(second.end - first.begin) - b.item_size;
  return StepSearch(a, b).may_reach(gap - a.item_size + 1, gap + b.item_size - 1);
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
