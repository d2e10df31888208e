// Rewrites a tree that holds Grouped or UserLoop nodes into one that does not.
//
// The grouped axis is split in two in every array of the tree and in the destination. The groups
// are then ordinary rows, which fuse with their producer and consumer. That cannot cross a
// reduction, whose axes may not line up with the rest, or serve two groupings: those parts are
// stored first. So is a UserLoop node.
#pragma once

#include <bit>

#include <ndfuse/expr/rewrite.hpp>
#include <ndfuse/plan/backend.hpp>
#include <ndfuse/shape/components.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

struct GroupCount {
  int anywhere = 0;
  int reachable = 0;  // Under no reduction and no other Grouped node.

  friend constexpr GroupCount operator+(GroupCount a, GroupCount b) {
    return {a.anywhere + b.anywhere, a.reachable + b.reachable};
  }
};

template <class Node>
inline constexpr GroupCount groups_in{};

template <class Op, class... Nodes>
inline constexpr GroupCount groups_in<Map<Op, Nodes...>> = (groups_in<Nodes> + ...);

template <class Function, class... Nodes>
inline constexpr GroupCount groups_in<Call<Function, Nodes...>> = (groups_in<Nodes> + ...);

template <class Reducer, class Node, class D>
inline constexpr GroupCount groups_in<RowMap<Reducer, Node, D>> = groups_in<Node>;

template <class Reducer, class Node, class D>
inline constexpr GroupCount groups_in<Reduce<Reducer, Node, D>>{groups_in<Node>.anywhere, 0};

template <class Node>
inline constexpr GroupCount groups_in<Grouped<Node>>{groups_in<Node>.anywhere + 1, 1};

template <class T, class Writer>
inline constexpr GroupCount groups_in<UserLoop<T, Writer>>{1, 0};

template <class Node, class T, class D, class P>
bool evaluate_into(const Node& node, const Destination<T, D, P>& destination,
                   Report* report = nullptr);

// Puts arrays in place of Grouped and UserLoop nodes.
template <class P>
struct StoreGroups {
  P place;
  Report* report;

  template <class Node>
  auto operator()(const Node& node) const {
    return with_children(node, *this);
  }

  template <class Node>
  auto operator()(const Grouped<Node>& node) const {
    return stored(node, node.row_map.reduction.shape);
  }

  template <class T, class Writer>
  auto operator()(const UserLoop<T, Writer>& node) const {
    Buffer buffer = temporary(product(node.shape) * size_of<T>);
    node.write(Destination<T, DDim, P>{reinterpret_cast<T*>(buffer.data), node.shape,
                                       contiguous_strides(node.shape), place},
               report);
    const DDim shape = with_unit_axes(shape_of_components<T>(node.shape), node.added_axes);
    return Leaf<component_t<T>, DDim, P>{reinterpret_cast<component_t<T>*>(buffer.data),
                                         std::move(buffer.owner), shape, contiguous_strides(shape),
                                         place};
  }

  [[nodiscard]] Buffer temporary(index_t bytes) const {
    if (report != nullptr) {
      report->add_temporary(bytes);
      return {};
    }
    return Backend<P>::allocate(bytes, place);
  }

  template <class Node>
  [[nodiscard]] auto stored(const Node& node, const DDim& shape) const {
    using T = typename Node::value_type;
    Buffer buffer = temporary(product(shape) * size_of<T>);
    auto* const data = reinterpret_cast<T*>(buffer.data);
    const DDim strides = contiguous_strides(shape);
    evaluate_into(node, Destination<T, DDim, P>{data, shape, strides, place}, report);
    return Leaf<T, DDim, P>{data, std::move(buffer.owner), shape, strides, place};
  }
};

template <class P>
struct SplitGroups {
  StoreGroups<P> store;
  int back = 0;  // The grouped axis, from the end.
  index_t groups = 1;

  template <class Node>
  void find(const Node& node) {
    if constexpr (requires { node.groups; }) {
      back = static_cast<int>(std::bit_width(node.row_map.reduction.axes)) - 1;
      groups = node.groups;
    } else if constexpr (groups_in<Node>.reachable == 0) {
      return;
    } else if constexpr (requires { node.children; }) {
      node.children.apply_on_host([this](const auto&... children) { (this->find(children), ...); });
    } else {
      find(node.reduction.child);
    }
  }

  [[nodiscard]] Layout split(const DDim& shape, const DDim& strides) const {
    checked_rank("group_norm", shape.rank() + 1);
    Layout layout;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      index_t extent = shape[axis];
      if (axis == shape.rank() - 1 - back) {
        const index_t outer = extent == 1 ? 1 : groups;
        extent /= outer;
        layout.push_back(outer, extent * strides[axis]);
      }
      layout.push_back(extent, strides[axis]);
    }
    return layout;
  }

  template <class Node>
  auto operator()(const Node& node) const {
    return with_children(node, *this);
  }

  template <class T, class D>
  Leaf<T, DDim, P> operator()(const Leaf<T, D, P>& leaf) const {
    const Layout layout = split(leaf.shape, leaf.strides);
    return {leaf.data, leaf.owner, layout.shape, layout.strides, leaf.place};
  }

  template <class D>
  Position<DDim> operator()(const Position<D>& position) const {
    const Layout layout = split(position.shape, position.strides);
    return {layout.shape, layout.strides};
  }

  template <class T, class Writer>
  auto operator()(const UserLoop<T, Writer>& node) const {
    return (*this)(store(node));
  }

  template <class Reducer, class Node, class D>
  auto operator()(const Reduce<Reducer, Node, D>& node) const {
    return (*this)(store.stored(node, reduced_shape(node.shape, node.axes, node.keepdims)));
  }

  template <class Reducer, class Node, class D>
  auto operator()(const RowMap<Reducer, Node, D>& node) const {
    auto rows = with_children(node, *this);
    auto& reduction = rows.reduction;
    reduction.shape = split(reduction.shape, reduction.shape).shape;
    reduction.axes =
        (reduction.axes & last_axes(back + 1)) | (reduction.axes >> back << (back + 1));
    return rows;
  }

  template <class Node>
  auto operator()(const Grouped<Node>& node) const {
    auto rows = (*this)(store(node.row_map));
    rows.reduction.axes = node.row_map.reduction.axes;
    return rows;
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
