// Turns an expression tree into a graph of kernels.
//
// The tree is cut at reductions and calls. Each piece between cuts is a segment:
// straight-line arithmetic on one element type, which becomes one evaluator and one loop.
#pragma once

#include <utility>

#include <ndfuse/backend/cpu/kernels/call_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/map_kernel.hpp>
#include <ndfuse/backend/cpu/kernels/reduce_kernel.hpp>
#include <ndfuse/expr/nodes.hpp>
#include <ndfuse/functors/convert.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/plan/graph.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Lower<Node> has:
//
//   Evaluator                 the node as part of a segment; no rank appears in it
//   collect(node, segment)    adds that part's inputs and constants to the segment
//   add(node, graph)          adds the node as a value of its own, and returns its number
//   is_flat                   whether it is one segment, of arrays and constants only
template <class Node>
struct Lower;

struct Segment {
  explicit Segment(Graph& owner) : graph(owner) {}

  template <class Node>
  void add_input(const Node& node) {
    arguments.inputs.push_back(Lower<Node>::add(node, graph));
  }

  template <class T>
  void add_constant(const T& value) {
    arguments.add_parameter(value);
  }

  Graph& graph;
  Arguments arguments;
};

template <class Node, class Stored = lane_t<typename Node::value_type>>
int add_segment(const Node& node, Graph& graph) {
  Segment segment(graph);
  Lower<Node>::collect(node, segment);
  return graph.add_map(&map_kernels<typename Lower<Node>::Evaluator, Stored>, size_of<Stored>,
                       segment.arguments);
}

// A node that a segment reads from a slot.
template <class Node>
struct LowerAsInput {
  using Evaluator = Load<lane_t<typename Node::value_type>, Node::is_statistic>;
  static constexpr bool is_flat = false;

  template <class AnySegment>
  static void collect(const Node& node, AnySegment& segment) {
    segment.add_input(node);
  }
};

template <class T, class D>
struct Lower<Leaf<T, D, Cpu>> : LowerAsInput<Leaf<T, D, Cpu>> {
  static constexpr bool is_flat = true;

  NDFUSE_COMPACT static int add(const Leaf<T, D, Cpu>& leaf, Graph& graph) {
    return graph.add_array(&array_kernels<size_of<T>>, leaf.data, leaf.shape, leaf.strides);
  }
};

template <class D>
struct Lower<Position<D>> : LowerAsInput<Position<D>> {
  static int add(const Position<D>& position, Graph& graph) {
    return graph.add_position(&array_kernels<size_of<index_t>>, position.shape, position.strides);
  }
};

template <class T>
struct Lower<Constant<T>> {
  using Evaluator = Splat<lane_t<T>>;
  static constexpr bool is_flat = true;

  template <class AnySegment>
  static void collect(const Constant<T>& constant, AnySegment& segment) {
    segment.add_constant(constant.value);
  }

  static int add(const Constant<T>& constant, Graph& graph) { return add_segment(constant, graph); }
};

template <class Node>
inline constexpr bool is_map = false;

template <class Op, class... Nodes>
inline constexpr bool is_map<Map<Op, Nodes...>> = true;

template <class Op, class... Nodes>
struct Lower<Map<Op, Nodes...>> {
  using Node = Map<Op, Nodes...>;

  // Arithmetic on statistics alone, such as sqrt(variance + eps), is cut from the arithmetic on
  // elements, so that it runs once a row.
  template <class Child>
  using Part = std::conditional_t<is_map<Child> && Child::is_statistic && !Node::is_statistic,
                                  LowerAsInput<Child>, Lower<Child>>;

  using Evaluator =
      Apply<lane_t<typename Node::value_type>, Op, typename Part<Nodes>::Evaluator...>;
  static constexpr bool is_flat = (Part<Nodes>::is_flat && ...);

  template <class AnySegment>
  static void collect(const Node& node, AnySegment& segment) {
    node.children.apply(
        [&](const Nodes&... children) { (Part<Nodes>::collect(children, segment), ...); });
  }

  static int add(const Node& node, Graph& graph) { return add_segment(node, graph); }
};

template <class Node>
inline constexpr bool is_call = false;

template <class Function, class... Nodes>
inline constexpr bool is_call<Call<Function, Nodes...>> = true;

template <class Function, class... Nodes>
struct Lower<Call<Function, Nodes...>> : LowerAsInput<Call<Function, Nodes...>> {
  static int add(const Call<Function, Nodes...>& call, Graph& graph) {
    Segment segment(graph);
    call.children.apply([&](const Nodes&... children) { (segment.add_input(children), ...); });
    segment.add_constant(call.function);
    return graph.add_map(&call_kernels<Function, lane_t<typename Nodes::value_type>...>,
                         size_of<typename Function::Output>, segment.arguments);
  }
};

// A conversion from narrower elements is part of the segment that reads them.
template <class T, class Node>
  requires LoadsAs<typename Node::value_type, T>
struct Lower<Call<math::Convert<T>, Node>> {
  using Evaluator = Load<T, Node::is_statistic, typename Node::value_type>;
  static constexpr bool is_flat = false;

  static void collect(const Call<math::Convert<T>, Node>& call, Segment& segment) {
    call.children.apply([&](const Node& child) { segment.add_input(child); });
  }

  static int add(const Call<math::Convert<T>, Node>& call, Graph& graph) {
    return add_segment(call, graph);
  }
};

// One to narrower elements is part of the segment that writes them.
template <class Function, class Node>
  requires std::derived_from<Function, math::Convert<typename Function::Output>> &&
           StoresAs<typename Node::value_type, typename Function::Output>
struct Lower<Call<Function, Node>> : LowerAsInput<Call<Function, Node>> {
  static int add(const Call<Function, Node>& call, Graph& graph) {
    return call.children.apply([&](const Node& child) {
      return add_segment<Node, typename Function::Output>(child, graph);
    });
  }
};

// A function of batches is part of a segment, as an op is.
template <math::TakesBatches Function, class... Nodes>
struct Lower<Call<Function, Nodes...>> {
  using Evaluator =
      Apply<lane_t<typename Function::Output>, Function, typename Lower<Nodes>::Evaluator...>;
  static constexpr bool is_flat = false;

  static void collect(const Call<Function, Nodes...>& call, Segment& segment) {
    segment.add_constant(call.function);
    call.children.apply(
        [&](const Nodes&... children) { (Lower<Nodes>::collect(children, segment), ...); });
  }

  static int add(const Call<Function, Nodes...>& call, Graph& graph) {
    return add_segment(call, graph);
  }
};

template <class Reducer, class Node, class D>
struct Lower<Reduce<Reducer, Node, D>> : LowerAsInput<Reduce<Reducer, Node, D>> {
  static int add(const Reduce<Reducer, Node, D>& node, Graph& graph) {
    Segment segment(graph);
    segment.add_input(node.child);
    segment.add_constant(node.reducer);
    return graph.add_reduction<typename Reducer::Input>(
        kernels(), Reducer::results, node.shape, node.axes, node.keepdims, segment.arguments);
  }

  static const KernelTable* kernels() {
    if constexpr (std::derived_from<Lower<Node>, LowerAsInput<Node>>) {
      return &reduce_kernels<Reducer>;
    } else {
      return &map_reduce_kernels<Reducer, typename Lower<Node>::Evaluator>;
    }
  }
};

template <class Reducer, class Node, class D>
struct Lower<RowMap<Reducer, Node, D>> {
  using T = lane_t<typename Reducer::Input>;

  template <int... Result>
  static auto evaluator_for(std::integer_sequence<int, Result...>)
      -> Apply<T, typename Reducer::Apply, Load<T, false>, Load<T, (Result >= 0)>...>;

  using Evaluator = decltype(evaluator_for(std::make_integer_sequence<int, Reducer::results>{}));
  static constexpr bool is_flat = false;

  static void collect(const RowMap<Reducer, Node, D>& node, Segment& segment) {
    const int reduction = Lower<Reduce<Reducer, Node, D>>::add(node.reduction, segment.graph);
    segment.arguments.inputs.push_back(segment.graph.inputs(segment.graph[reduction]).front());
    for (int result = 0; result < Reducer::results; ++result) {
      segment.arguments.inputs.push_back(reduction + result);
    }
  }

  static int add(const RowMap<Reducer, Node, D>& node, Graph& graph) {
    return add_segment(node, graph);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
