// Makes one tree from another.
#pragma once

#include <utility>

#include <ndfuse/expr/nodes.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The node, with rewrite(child) in place of each child.
template <class Node, class Rewrite>
Node with_children(const Node& node, const Rewrite& /*rewrite*/) {
  return node;
}

template <class Op, class... Nodes, class Rewrite>
auto with_children(const Map<Op, Nodes...>& map, const Rewrite& rewrite) {
  return map.children.apply_on_host(
      [&](const Nodes&... nodes) { return make_map<Op>(rewrite(nodes)...); });
}

template <class Function, class... Nodes, class Rewrite>
auto with_children(const Call<Function, Nodes...>& call, const Rewrite& rewrite) {
  return call.children.apply_on_host(
      [&](const Nodes&... nodes) { return make_call(call.function, rewrite(nodes)...); });
}

template <class Reducer, class Node, class D, class Rewrite>
auto with_children(const Reduce<Reducer, Node, D>& node, const Rewrite& rewrite) {
  return Reduce<Reducer, decltype(rewrite(node.child)), DDim>{rewrite(node.child), node.reducer,
                                                              node.shape, node.axes, node.keepdims};
}

template <class Reducer, class Node, class D, class Rewrite>
auto with_children(const RowMap<Reducer, Node, D>& node, const Rewrite& rewrite) {
  auto reduction = with_children(node.reduction, rewrite);
  return RowMap<Reducer, decltype(reduction.child), DDim>{std::move(reduction)};
}

inline DDim with_unit_axes(DDim shape, int count) {
  checked_rank("broadcast", shape.rank() + count);
  for (int axis = 0; axis < count; ++axis) {
    shape.push_back(1);
  }
  return shape;
}

// Gives a tree more last axes, of extent 1, so that each of its numbers broadcasts over the
// components of a Vec or a Mat. Nothing is evaluated.
struct AppendAxes {
  int count;

  template <class Node>
  auto operator()(const Node& node) const {
    return with_children(node, *this);
  }

  template <class T, class D, class P>
  Leaf<T, DDim, P> operator()(const Leaf<T, D, P>& leaf) const {
    return {leaf.data, leaf.owner, with_unit_axes(leaf.shape, count),
            with_unit_axes(leaf.strides, count), leaf.place};
  }

  template <class D>
  Position<DDim> operator()(const Position<D>& position) const {
    return {with_unit_axes(position.shape, count), with_unit_axes(position.strides, count)};
  }

  template <class Reducer, class Node, class D>
  auto operator()(const Reduce<Reducer, Node, D>& node) const {
    // Axes that a reduction drops from the end can simply stay, and then `v / length(v)` fuses.
    const bool restores = count > 0 && !node.keepdims && node.axes == last_axes(count);
    const AppendAxes below{restores ? 0 : count};
    auto result = with_children(node, below);
    result.shape = with_unit_axes(result.shape, below.count);
    result.axes <<= below.count;
    result.keepdims = result.keepdims || restores;
    return result;
  }

  template <class Reducer, class Node, class D>
  auto operator()(const RowMap<Reducer, Node, D>& node) const {
    auto reduction = (*this)(node.reduction);
    return RowMap<Reducer, decltype(reduction.child), DDim>{std::move(reduction)};
  }

  template <class Node>
  auto operator()(const Grouped<Node>& node) const {
    return Grouped<decltype((*this)(node.row_map))>{(*this)(node.row_map), node.groups};
  }

  template <class T, class Writer>
  UserLoop<T, Writer> operator()(const UserLoop<T, Writer>& node) const {
    return {node.write, node.shape, node.added_axes + count};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
