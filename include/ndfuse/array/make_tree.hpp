// Makes each type of tree from its inputs.
#pragma once

#include <utility>

#include <ndfuse/backend/cpu/backend.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/plan/evaluate.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The tree with no Grouped node in it. One that has any is computed first, into a temporary.
template <class Tree>
auto ungrouped(Tree tree) {
  if constexpr (Tree::traits.groupings == 0) {
    return tree;
  } else {
    const DDim shape = shape_of(*tree.node);
    return defer<std::conditional_t<Tree::traits.groups_on_cuda, Cuda, Cpu>>(std::move(tree),
                                                                             shape);
  }
}

template <class T>
Constant<T> make_constant(const T& value) {
  return {make_node(Node::Kind::constant, value)};
}

template <class Op, class... Inputs>
auto make_map(Inputs... inputs) {
  if constexpr ((Inputs::traits.groupings + ...) > 1) {
    return make_map<Op>(ungrouped(std::move(inputs))...);
  } else {
    return Map<Op, Inputs...>{make_sized_node<0>(Node::Kind::map, nullptr, inputs.node...)};
  }
}

template <class Function, class... Inputs>
auto make_call(Function function, Inputs... inputs) {
  if constexpr ((Inputs::traits.groupings + ...) > 1) {
    return make_call(function, ungrouped(std::move(inputs))...);
  } else {
    NodeRef node = make_node(Node::Kind::map, function, inputs.node...);
    if (math::may_read_any_array<Function>) {
      node->flags |= Node::reads_any_array;
    }
    return Call<Function, Inputs...>{std::move(node)};
  }
}

template <class Reducer, class Input>
auto make_reduction(Reducer reducer, Input input, std::span<const index_t> input_shape,
                    AxisSet axes, bool keepdims) {
  auto plain = ungrouped(std::move(input));
  return Reduce<Reducer, decltype(plain)>{
      make_reduction_node(plain.node, reducer, input_shape, axes, keepdims)};
}

template <class Reducer, class Input>
RowMap<Reducer, Input> make_row_map(Reducer reducer, Input input, std::span<const index_t> shape,
                                    AxisSet axes) {
  NodeRef reduction = make_reduction_node(input.node, reducer, shape, axes, true);
  return {make_row_map_node(reduction)};
}

// The first of the axes is cut into groups.
template <class P, class Reducer, class Input>
auto make_grouped(Reducer reducer, Input input, std::span<const index_t> shape, AxisSet axes,
                  index_t groups) {
  auto rows = make_row_map(reducer, ungrouped(std::move(input)), shape, axes);
  rows.node->groups = groups;
  return Grouped<decltype(rows), P>{std::move(rows.node)};
}

template <class T, class Components>
Packed<T, Components> pack(Components components) {
  return {std::move(components.node)};
}

template <class Function, class Input>
Input only_input(const Call<Function, Input>& call) {
  return {call.node->inputs().front()};
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
