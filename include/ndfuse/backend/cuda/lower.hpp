// Turns an expression tree into an evaluator type, its entries, and the graph that schedules it.
#pragma once

#include <vector>

#include <ndfuse/backend/cuda/kernels/launch.hpp>
#include <ndfuse/backend/cuda/kernels/softmax_row.hpp>
#include <ndfuse/expr/nodes.hpp>
#include <ndfuse/plan/graph.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

// What the host knows of an entry's node.
struct EntrySource {
  int id;         // In the graph.
  int span;       // How many entries this node and those below it have.
  bool maps_row;  // A row node, which uses its child even when its reduction is stored.
};

struct Lowered {
  Graph graph;
  InlineVector<Entry, 16> entries;
  InlineVector<EntrySource, 16> sources;  // One for each entry.
  int converted = -1;              // The reduction whose kernels also apply the root's function.
  std::vector<Cuda> other_places;  // Of the operands that are not on the stream of the result.
  Cuda place;

  // Returns the number of the first entry that the parameter takes.
  template <class Parameter>
  int add_entry(const Parameter& parameter) {
    const int first = entries.size();
    for (std::size_t done = 0; done < sizeof parameter; done += sizeof(Entry::parameters)) {
      Entry& entry = *entries.extend();
      entry = {};
      sources.push_back({0, 1, false});
      if constexpr (!std::is_empty_v<Parameter>) {
        std::memcpy(entry.parameters, reinterpret_cast<const std::byte*>(&parameter) + done,
                    smaller(sizeof parameter - done, sizeof entry.parameters));
      }
    }
    return first;
  }

  int add_leaf(int id) {
    const int entry = add_entry(Build{});
    sources[entry].id = id;
    return id;
  }
};

// The graph tells ops apart by the address of this.
template <class Op>
inline char op_identity = 0;

// Lower<Node> has the node's `Tree`, and add(node, lowered), which returns its number in the graph.
template <class Node>
struct Lower;

template <class Node>
using tree_of = typename Lower<Node>::Tree;

template <class T, class D>
struct Lower<Leaf<T, D, Cuda>> {
  using Tree = ReadArray<lane_t<T>>;

  static int add(const Leaf<T, D, Cuda>& leaf, Lowered& lowered) {
    keep_if_recording<Cuda>(leaf.owner);
    auto& others = lowered.other_places;
    if (leaf.place != lowered.place &&
        std::find(others.begin(), others.end(), leaf.place) == others.end()) {
      others.push_back(leaf.place);
    }
    return lowered.add_leaf(lowered.graph.add_array(nullptr, leaf.data, leaf.shape, leaf.strides));
  }
};

template <class D>
struct Lower<Position<D>> {
  using Tree = ReadPosition;

  static int add(const Position<D>& position, Lowered& lowered) {
    return lowered.add_leaf(lowered.graph.add_position(nullptr, position.shape, position.strides));
  }
};

template <class T>
struct Lower<Constant<T>> {
  using Tree = ReadConstant<lane_t<T>>;

  static int add(const Constant<T>& constant, Lowered& lowered) {
    Arguments arguments;
    arguments.add_parameter(constant.value);
    const int id = lowered.graph.add_map(&op_identity<Tree>, size_of<T>, arguments);
    const int entry = lowered.add_entry(constant.value);
    lowered.sources[entry].id = id;
    return id;
  }
};

template <class Op, class... Nodes>
struct Lower<Map<Op, Nodes...>> {
  using T = typename Op::Input;
  using Tree = ApplyOp<lane_t<T>, Op, tree_of<Nodes>...>;

  static int add(const Map<Op, Nodes...>& node, Lowered& lowered) {
    Arguments arguments;
    node.children.apply([&](const Nodes&... children) {
      (arguments.inputs.push_back(Lower<Nodes>::add(children, lowered)), ...);
    });
    return lowered.graph.add_map(&op_identity<Op>, size_of<T>, arguments);
  }
};

template <class Function, class... Nodes>
struct Lower<Call<Function, Nodes...>> {
  using T = typename Function::Output;
  using Tree = ApplyOp<lane_t<T>, Function, tree_of<Nodes>...>;

  static int add(const Call<Function, Nodes...>& call, Lowered& lowered) {
    const int entry = Tree::has_constants ? lowered.add_entry(call.function) : -1;
    Arguments arguments;
    call.children.apply([&](const Nodes&... children) {
      (arguments.inputs.push_back(Lower<Nodes>::add(children, lowered)), ...);
    });
    arguments.add_parameter(call.function);
    const int id = lowered.graph.add_map(&op_identity<Tree>, size_of<T>, arguments);
    for (int part = 0; part < Tree::own_entries; ++part) {
      lowered.sources[entry + part].id = id;
    }
    return id;
  }
};

// A reduction with the child and the axes of `node`.
template <class After, class Reducer, class Node>
int add_reduction(const Reducer& reducer, const Node& node, Lowered& lowered) {
  using Child = decltype(node.child);
  const int entry = lowered.add_entry(reducer);
  Arguments arguments;
  arguments.inputs.push_back(Lower<Child>::add(node.child, lowered));
  arguments.add_parameter(reducer);
  const int id = lowered.graph.add_reduction<typename Reducer::Input>(
      &reduce_kernels<Reducer, tree_of<Child>, After>, Reducer::results, node.shape, node.axes,
      node.keepdims, arguments);
  lowered.sources[entry].id = id;
  lowered.sources[entry].span = lowered.entries.size() - entry;
  return id;
}

// The row node of such a reduction.
template <class Reducer, class Node>
int add_row_node(const Reducer& reducer, const Node& node, Lowered& lowered) {
  const int entry = lowered.entries.size();
  const int reduction = add_reduction<void>(reducer, node, lowered);
  lowered.sources[entry].maps_row = true;
  Arguments arguments;
  arguments.inputs.push_back(lowered.graph.inputs(lowered.graph[reduction]).front());
  for (int result = 0; result < Reducer::results; ++result) {
    arguments.inputs.push_back(reduction + result);
  }
  return lowered.graph.add_map(&op_identity<Reducer>, size_of<typename Reducer::Input>, arguments);
}

template <class Reducer, class Node, class D>
struct Lower<Reduce<Reducer, Node, D>> {
  using Tree = ReadReduction<Reducer, tree_of<Node>>;

  static int add(const Reduce<Reducer, Node, D>& node, Lowered& lowered) {
    return add_reduction<void>(node.reducer, node, lowered);
  }
};

template <class Reducer, class Node, class D>
struct Lower<RowMap<Reducer, Node, D>> {
  using Tree = MapRow<Reducer, tree_of<Node>>;

  static int add(const RowMap<Reducer, Node, D>& node, Lowered& lowered) {
    return add_row_node(node.reduction.reducer, node.reduction, lowered);
  }
};

template <class T, class Node, class D>
struct Lower<RowMap<math::Proportion<T>, RowMap<math::ShiftedExp<T>, Node, D>, D>> {
  using Tree = SoftmaxRow<T, tree_of<Node>>;

  template <class Softmax>
  static int add(const Softmax& node, Lowered& lowered) {
    return add_row_node(math::Softmax<T>{}, node.reduction.child.reduction, lowered);
  }
};

// A reduction, under a function with no constants or under none. Such a root can be written by the
// reduction's own kernels.
template <class Node>
struct RootReduction {};

template <class Reducer, class Node, class D>
struct RootReduction<Reduce<Reducer, Node, D>> {
  using After = void;

  static const auto& of(const Reduce<Reducer, Node, D>& root) { return root; }
};

template <class Function, class Reducer, class Node, class D>
  requires std::is_empty_v<Function>
struct RootReduction<Call<Function, Reduce<Reducer, Node, D>>> {
  using After = Function;

  static const auto& of(const Call<Function, Reduce<Reducer, Node, D>>& root) {
    return root.children.node;
  }
};

// The value that stores a node's elements in a destination that has `size` of them.
template <class Node>
int add_root(const Node& node, index_t size, Lowered& lowered) {
  Arguments arguments;
  if constexpr (requires { typename RootReduction<Node>::After; }) {
    using After = typename RootReduction<Node>::After;
    const auto& reduction = RootReduction<Node>::of(node);
    const int id = add_reduction<After>(reduction.reducer, reduction, lowered);
    if (reduces_into(reduction, size)) {
      lowered.converted = id;
      return id;
    }
    arguments.inputs.push_back(id);
  } else {
    arguments.inputs.push_back(Lower<Node>::add(node, lowered));
  }
  using T = typename Node::value_type;
  return lowered.graph.add_map(&map_kernels<tree_of<Node>, sizeof(T)>, size_of<T>, arguments);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
