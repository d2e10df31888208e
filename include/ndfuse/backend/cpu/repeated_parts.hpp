// Cuts costly parts that a formula may repeat out of its main segment, so that each is computed
// once:
//
//   auto e = exp(x - m);
//   y = e / sum(e, -1, keepdims);
//
// One loop for the quotient would compute exp again. With `e` as a segment of its own, the planner
// finds that the sum has it already.
//
// A type cannot say that two parts have the same operands. If they differ, the cut has cost a
// buffer in the L1 cache, so it is made only where that is little beside the arithmetic.
#pragma once

#include <ndfuse/backend/cpu/lower.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A map that its parent reads from memory. It has no node of its own.
template <class Tree>
struct OwnSegment {
  using value_type = typename Tree::value_type;
  static constexpr TreeTraits traits = Tree::traits;
};

template <class Tree>
struct Lower<OwnSegment<Tree>> : LowerAsInput<Tree> {};

// How often the maps of a tree have this part, and whether a reduction that they read takes it.
struct PartUses {
  int count = 0;
  bool is_reduced = false;

  friend constexpr PartUses operator+(PartUses a, PartUses b) {
    return {a.count + b.count, a.is_reduced || b.is_reduced};
  }
};

template <class Part, class Tree>
inline constexpr PartUses uses_of{};

template <class Part, class Op, class... Inputs>
inline constexpr PartUses uses_of<Part, Map<Op, Inputs...>> =
    (PartUses{std::same_as<Part, Map<Op, Inputs...>> ? 1 : 0} + ... + uses_of<Part, Inputs>);

template <class Part, class Reducer>
inline constexpr PartUses uses_of<Part, Reduce<Reducer, Part>>{.is_reduced = true};

// The search takes time in the square of a formula's length, so a long one is left as it is.
template <class Tree>
concept HasCostlyMap = is_map<Tree> && !Tree::traits.is_statistic &&
                       (Tree::traits.long_functions > 0) && (Tree::traits.long_functions <= 32);

// pow counts as two long functions, but is only a product when it squares.
template <class Part, class Root>
concept IsWorthCutting = (Root::traits.has_reductions && uses_of<Part, Root>.is_reduced) ||
                         (Part::traits.long_functions > 2 && uses_of<Part, Root>.count > 1);

template <class Tree, class Root = Tree>
struct WithPartsCut {
  using type = Tree;
};

template <class Op, class... Inputs, class Root>
  requires HasCostlyMap<Map<Op, Inputs...>> && IsWorthCutting<Map<Op, Inputs...>, Root>
struct WithPartsCut<Map<Op, Inputs...>, Root> {
  using type = OwnSegment<Map<Op, Inputs...>>;
};

template <class Op, class... Inputs, class Root>
  requires HasCostlyMap<Map<Op, Inputs...>> && (!IsWorthCutting<Map<Op, Inputs...>, Root>)
struct WithPartsCut<Map<Op, Inputs...>, Root> {
  using type = Map<Op, typename WithPartsCut<Inputs, Root>::type...>;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
