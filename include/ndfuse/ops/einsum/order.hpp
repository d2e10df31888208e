// Chooses the order in which einsum multiplies its operands, two at a time. For matrices A and B
// and a vector v of 1,000 elements, (A B) v takes a billion multiplications, and A (B v) two
// million.
//
// A greedy choice comes first. All orders are then searched if that is cheap beside the work that
// the greedy order would take.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <vector>

#include <ndfuse/ops/einsum/labels.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::einstein {

// The operands are numbered from 0, and the result of each step takes the next number.
struct Step {
  std::size_t left;
  std::size_t right;
  LabelSet kept;
};

class OrderSearch {
 public:
  // There are two operands or more. Each of their labels is in another operand or in the result.
  NDFUSE_NOINLINE static std::vector<Step> find(const std::vector<Tensor>& operands,
                                                LabelSet result, const LabelExtents& extents) {
    OrderSearch search(operands, result, extents);
    const double cost = search.choose_greedily();
    if (operands.size() <= most_searched &&
        cost > cost_of_a_trial * std::pow(3.0, static_cast<double>(operands.size()))) {
      search.try_all_orders();
    }
    return std::move(search.steps_);
  }

 private:
  // Costs count multiplications. An element of a partial result is written and read again.
  static constexpr double cost_of_an_element = 8;
  static constexpr double cost_of_a_trial = 200;
  static constexpr double cost_of_too_many_axes = 1e100;
  static constexpr std::size_t most_searched = 14;

  struct Factor {
    std::size_t number;
    LabelSet labels;
    double size;
  };

  // The product of some of the operands.
  struct Subset {
    LabelSet all = 0;   // The labels of those operands.
    LabelSet kept = 0;  // The ones that another operand or the result needs.
    double cost = 0;
    std::size_t left = 0;  // The operands of the first factor in its last step.
  };

  OrderSearch(const std::vector<Tensor>& operands, LabelSet result, const LabelExtents& extents)
      : operands_(operands), result_(result), extents_(extents) {}

  [[nodiscard]] double cost_of_result(LabelSet kept) const {
    return std::popcount(kept) > max_rank ? cost_of_too_many_axes
                                          : cost_of_an_element * extents_.size(kept);
  }

  std::size_t add_step(std::size_t left, std::size_t right, LabelSet kept) {
    steps_.push_back({left, right, kept});
    return operands_.size() + steps_.size() - 1;
  }

  double choose_greedily() {
    std::vector<Factor> factors(operands_.size());
    for (std::size_t number = 0; number < factors.size(); ++number) {
      const LabelSet labels = operands_[number].labels;
      factors[number] = {number, labels, extents_.size(labels)};
    }
    steps_.reserve(factors.size() - 1);
    double cost = 0;
    while (factors.size() > 1) {
      const Step best = best_pair(factors);
      Factor& left = factors[best.left];
      Factor& right = factors[best.right];
      cost += extents_.size(left.labels | right.labels) + cost_of_result(best.kept);
      left = {add_step(left.number, right.number, best.kept), best.kept, extents_.size(best.kept)};
      right = factors.back();
      factors.pop_back();
    }
    return cost;
  }

  // Chooses the two factors to multiply next, and returns their positions in the list. Of the pairs
  // that share a label, it takes the one that frees the most memory, and then the one with the
  // fewest multiplications.
  [[nodiscard]] Step best_pair(const std::vector<Factor>& factors) const {
    LabelCounts counts;
    counts.add(result_);
    for (const Factor& factor : factors) {
      counts.add(factor.labels);
    }
    Step best{};
    std::tuple<bool, bool, double, double> least;
    for (std::size_t right = 1; right < factors.size(); ++right) {
      for (std::size_t left = 0; left < right; ++left) {
        const Factor& a = factors[left];
        const Factor& b = factors[right];
        const LabelSet kept = (a.labels ^ b.labels) | (a.labels & b.labels & counts.thrice);
        if (a.labels == b.labels) {
          return {left, right, kept};  // It costs no more than reading them.
        }
        const std::tuple score(std::popcount(kept) > max_rank, (a.labels & b.labels) == 0,
                               extents_.size(kept) - a.size - b.size,
                               extents_.size(a.labels | b.labels));
        if (right == 1 || score < least) {
          least = score;
          best = {left, right, kept};
        }
      }
    }
    return best;
  }

  // Finds the cheapest way to each subset from the ways to its two parts. A subset is a bit mask of
  // operands, so its parts are smaller numbers and come before it.
  void try_all_orders() {
    const std::size_t everything = (std::size_t{1} << operands_.size()) - 1;
    std::vector<Subset> subsets(everything + 1);
    for (std::size_t set = 1; set <= everything; ++set) {
      subsets[set].all =
          subsets[set & (set - 1)].all | operands_[to_size(std::countr_zero(set))].labels;
    }
    for (std::size_t set = 1; set <= everything; ++set) {
      Subset& whole = subsets[set];
      whole.kept = whole.all & (subsets[everything ^ set].all | result_);
      // The right part always has the lowest operand, so that each split is tried once.
      const std::size_t others = set & (set - 1);
      for (std::size_t left = others; left != 0; left = (left - 1) & others) {
        const Subset& a = subsets[left];
        const Subset& b = subsets[set ^ left];
        const double cost = a.cost + b.cost + extents_.size(a.kept | b.kept);
        if (left == others || cost < whole.cost) {
          whole.cost = cost;
          whole.left = left;
        }
      }
      whole.cost += others == 0 ? 0 : cost_of_result(whole.kept);
    }
    steps_.clear();
    add_steps(subsets, everything);
  }

  std::size_t add_steps(const std::vector<Subset>& subsets, std::size_t set) {
    if (std::has_single_bit(set)) {
      return to_size(std::countr_zero(set));
    }
    const std::size_t left = add_steps(subsets, subsets[set].left);
    const std::size_t right = add_steps(subsets, set ^ subsets[set].left);
    return add_step(left, right, subsets[set].kept);
  }

  const std::vector<Tensor>& operands_;
  LabelSet result_;
  const LabelExtents& extents_;
  std::vector<Step> steps_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::einstein
