// The types of formulas. A formula is two trees of the same form. Its type, made of the templates
// here, says what is computed, and is all that a kernel is compiled from. Its data is a tree of
// untyped nodes (node.hpp), which holds the arrays, constants and axes.
//
//   a * 2 + b     Map<Add, Map<Multiply, Leaf, Constant>, Leaf>     map ─┬─ map ─┬─ array a
//                                                                        │       └─ constant 2
//                                                                        └─ array b
//
// Each type here is one counted pointer to its node, whatever lies below it. No rank or place
// appears in it, so formulas that differ only in those share their kernels.
#pragma once

#include <ndfuse/expr/node.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// How many functions as long as exp or sin an op takes.
template <class Op>
inline constexpr int long_functions_in = 0;

template <class Op>
  requires(Op::long_functions > 0)
inline constexpr int long_functions_in<Op> = Op::long_functions;

struct TreeTraits {
  // It is made of reductions and constants alone, and so is likely to have one value for each row.
  bool is_statistic = false;
  bool has_reductions = false;
  int groupings = 0;  // How many Grouped nodes it has.
  bool groups_on_cuda = false;
  // How many Reduce nodes lie on a path from the root, at most. It counts the root itself.
  int reduction_depth = 0;
  int long_functions = 0;  // In its ops, apart from those below a Reduce.

  friend constexpr TreeTraits operator+(TreeTraits a, TreeTraits b) {
    return {a.is_statistic && b.is_statistic,
            a.has_reductions || b.has_reductions,
            a.groupings + b.groupings,
            a.groups_on_cuda || b.groups_on_cuda,
            larger(a.reduction_depth, b.reduction_depth),
            a.long_functions + b.long_functions};
  }
};

// Elements in memory: an array, or a deferred result that will be one when the kernel runs.
template <class T>
struct Leaf {
  using value_type = T;
  static constexpr TreeTraits traits{};

  NodeRef node;
};

template <class T>
struct Constant {
  using value_type = T;
  static constexpr TreeTraits traits{.is_statistic = true};

  NodeRef node;
};

// The offset of each element in an array with some strides.
struct Position {
  using value_type = index_t;
  static constexpr TreeTraits traits{};

  NodeRef node;
};

// An elementwise op. Its inputs already have the op's input type.
template <class Op, class... Inputs>
struct Map {
  using value_type = typename Op::Input;
  static constexpr TreeTraits traits =
      (TreeTraits{.is_statistic = true, .long_functions = long_functions_in<Op>} + ... +
       Inputs::traits);

  NodeRef node;
};

// A function of plain numbers, whose arguments and `Output` may all differ in type: a conversion, a
// comparison, a lookup. It may hold constants, and is trivially copyable.
template <class Function, class... Inputs>
struct Call {
  using value_type = typename Function::Output;
  static constexpr TreeTraits traits = (Inputs::traits + ...);

  NodeRef node;
};

// The first result of a reducer over some axes of its input.
template <class Reducer, class Input>
struct Reduce {
  using value_type = typename Reducer::Input;
  static constexpr TreeTraits traits{.is_statistic = true,
                                     .has_reductions = true,
                                     .reduction_depth = Input::traits.reduction_depth + 1};

  NodeRef node;
};

// Reducer::Apply on each element of the input and the reducer's results for its row. The input
// appears once in the tree and is evaluated once, though it is used twice.
template <class Reducer, class Input>
struct RowMap {
  using value_type = typename Reducer::Input;
  static constexpr TreeTraits traits = Input::traits + TreeTraits{.has_reductions = true};

  NodeRef node;
};

// A RowMap whose rows stop short of its first axis: that axis is cut into equal groups, and a row
// spans one of them. A tree has at most one, and none below a Reduce; see groups.hpp.
template <class Rows, class P>
struct Grouped {
  using value_type = typename Rows::value_type;
  static constexpr TreeTraits traits{.has_reductions = true,
                                     .groupings = 1,
                                     .groups_on_cuda = std::same_as<P, Cuda>,
                                     .reduction_depth = Rows::traits.reduction_depth};

  NodeRef node;
};

// Vec, Mat or struct elements, as a tree of their components, which lie along its last axes. It is
// only ever a root, and has no node of its own.
template <class T, class Components>
struct Packed {
  using value_type = T;
  static constexpr TreeTraits traits = Components::traits;

  NodeRef node;
};

// The tree of numbers that a back end sees.
template <class Tree>
Tree unpack(Tree tree) {
  return tree;
}

template <class T, class Components>
Components unpack(Packed<T, Components> tree) {
  return {std::move(tree.node)};
}

template <class Tree>
struct Unpacked {
  using type = Tree;
};

template <class T, class Components>
struct Unpacked<Packed<T, Components>> {
  using type = Components;
};

template <class Tree>
using unpacked_t = typename Unpacked<Tree>::type;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
