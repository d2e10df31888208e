// Makes one tree of nodes from another of the same form, and so of the same type.
#pragma once

#include <cstring>
#include <memory>
#include <utility>

#include <ndfuse/expr/make_node.hpp>
#include <ndfuse/shape/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A node like this one, which is not an array, with null inputs.
NDFUSE_COMPACT inline NodeRef copy_without_inputs(const Node& node) {
  NodeRef copy(
      &allocate_node(node.kind, node.input_count, {node.parameters(), node.parameter_size}));
  std::uninitialized_default_construct_n(inputs_to_fill(*copy), node.input_count);
  copy->flags = node.kind == Node::Kind::deferred ? node.flags : node.flags & Node::reads_any_array;
  copy->owner = node.owner;
  // As bytes, because the members that a kind does not use are uninitialised.
  std::memcpy(&copy->keepdims, &node.keepdims, sizeof node.keepdims);
  std::memcpy(&copy->axes, &node.axes, sizeof node.axes);
  std::memcpy(&copy->offset, &node.offset, sizeof node.offset);
  std::memcpy(static_cast<void*>(&copy->operand), &node.operand, sizeof node.operand);
  return copy;
}

// The one way to walk a tree: a copy of the node, with rewrite(input, index) in place of each
// input. It is null if one of those is.
template <class Rewrite>
NodeRef with_inputs(const Node& node, Rewrite rewrite) {
  NodeRef copy = copy_without_inputs(node);
  for (int index = 0; index < node.input_count; ++index) {
    NodeRef input = rewrite(node.inputs()[to_size(index)], index);
    if (!input) {
      return {};
    }
    copy->flags |= input->flags;
    inputs_to_fill(*copy)[index] = std::move(input);
  }
  return copy;
}

inline Layout to_layout(const Operand& operand) {
  Layout layout;
  for (int back = operand.rank - 1; back >= 0; --back) {
    layout.push_back(operand.extents[back], operand.strides[back]);
  }
  return layout;
}

// A strided node in another layout, whose offset counts from the node's first element.
NDFUSE_COMPACT inline NodeRef with_layout(const Node& node, const Layout& layout) {
  const index_t item_size = node.operand.item_size;
  if (node.kind == Node::Kind::array) {
    // An empty array has no memory for an offset to point into.
    const index_t offset = node.operand.count == 0 ? 0 : layout.offset;
    NodeRef array = make_array_node(node.operand.data + offset * item_size, item_size, layout.shape,
                                    layout.strides.data());
    if (node.lender != nullptr) {
      node.lender->lend_again();
      array->lender = node.lender;
    }
    array->owner = node.owner;
    array->place = node.place;
    array->is_stale = node.is_stale.load();
    return array;
  }
  NodeRef copy = with_inputs(node, [](const NodeRef& input, int /*index*/) { return input; });
  copy->operand.describe(nullptr, item_size, layout.shape, layout.strides.data());
  copy->offset += layout.offset;
  return copy;
}

// The least shape that the tree's result can have. A formula may broadcast it further.
NDFUSE_COMPACT inline DDim shape_of(const Node& node) {
  if (node.is_strided()) {
    return node.operand.shape();
  }
  if (node.kind == Node::Kind::reduction) {
    return reduced_shape(node.operand.shape(), node.axes, node.keepdims);
  }
  if (node.kind == Node::Kind::row_map) {
    return node.input(0).operand.shape();
  }
  DDim shape;
  for (const NodeRef& input : node.inputs()) {
    shape = broadcast_shapes("broadcast", shape, shape_of(*input));
  }
  return shape;
}

// The axis of a reduction's input that becomes an axis of its result. Both count from the end.
inline int input_axis(const Node& reduction, int back) {
  for (int axis = 0; !reduction.keepdims && axis <= back; ++axis) {
    back += int{has_axis_from_end(reduction.axes, axis)};
  }
  return back;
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
NDFUSE_NOINLINE inline NodeRef append_axes(const NodeRef& tree, int count) {
  const Node& node = *tree;
  if (node.is_strided()) {
    const Layout layout = to_layout(node.operand);
    return with_layout(
        node, {with_unit_axes(layout.shape, count), with_unit_axes(layout.strides, count)});
  }
  // Axes that a reduction drops from the end can simply stay, and then `v / length(v)` fuses.
  const bool reduces = node.kind == Node::Kind::reduction;
  const bool restores = reduces && !node.keepdims && node.axes == last_axes(count);
  NodeRef copy = with_inputs(node, [&](const NodeRef& input, int /*index*/) {
    return restores ? input : append_axes(input, count);
  });
  if (restores) {
    copy->keepdims = true;
  } else if (reduces) {
    copy->operand.describe_dense(nullptr, 0, with_unit_axes(node.operand.shape(), count));
    copy->axes <<= count;
  }
  return copy;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
