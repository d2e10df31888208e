// Turns the groups of a Grouped node into ordinary rows, which fuse with their producer and their
// consumer. The grouped axis is split in two in every array of the tree, and in the destination:
//
//   (batch, 32 channels, height, width)   becomes   (batch, 4 groups, 8 channels, height, width)
#pragma once

#include <bit>

#include <ndfuse/expr/rewrite.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class GroupSplit {
 public:
  // The tree must have a Grouped node.
  explicit GroupSplit(const Node& tree) {
    const Node& grouped = *find_grouped(tree);
    back_ = static_cast<int>(std::bit_width(grouped.input(0).axes)) - 1;
    groups_ = grouped.groups;
  }

  [[nodiscard]] NDFUSE_COMPACT Region split(const Operand& whole) const {
    checked_rank("group_norm", whole.rank + int{back_ < whole.rank});
    Layout layout;
    for (int back = whole.rank - 1; back >= 0; --back) {
      index_t extent = whole.extents[back];
      if (back == back_) {
        const index_t outer = extent == 1 ? 1 : groups_;
        extent /= outer;
        layout.push_back(outer, extent * whole.strides[back]);
      }
      layout.push_back(extent, whole.strides[back]);
    }
    Region parts;
    parts.describe(whole.data, whole.item_size, layout.shape, layout.strides.data());
    return parts;
  }

  [[nodiscard]] NDFUSE_NOINLINE NodeRef split(const Node& node) const {
    if (node.is_strided()) {
      return with_layout(node, to_layout(split(node.operand)));
    }
    if (node.kind == Node::Kind::reduction) {
      return split_reduction(node);
    }
    return with_inputs(node, [&](const NodeRef& input, int /*index*/) {
      NodeRef parts = split(*input);
      if (is_grouped(node)) {
        parts->axes = input->axes;  // The new axis of the groups is not reduced.
      }
      return parts;
    });
  }

 private:
  static bool is_grouped(const Node& node) {
    return node.kind == Node::Kind::row_map && node.groups > 0;
  }

  static const Node* find_grouped(const Node& node) {
    const Node* found = is_grouped(node) ? &node : nullptr;
    for (const NodeRef& input : node.inputs()) {
      found = found == nullptr && !node.is_strided() ? find_grouped(*input) : found;
    }
    return found;
  }

  // Where the axis is a reduced one, both of its parts are, and its extent may be any.
  [[nodiscard]] NodeRef split_reduction(const Node& node) const {
    GroupSplit below = *this;
    below.back_ = input_axis(node, back_);
    below.groups_ = node.operand.extent(below.back_) % groups_ == 0 ? groups_ : 1;
    NodeRef copy =
        with_inputs(node, [&](const NodeRef& input, int /*index*/) { return below.split(*input); });
    copy->operand = below.split(node.operand);
    if (below.back_ < node.operand.rank) {
      copy->axes = (node.axes & last_axes(below.back_ + 1)) |
                   (node.axes >> below.back_ << (below.back_ + 1));
    }
    return copy;
  }

  int back_;  // The grouped axis, from the end.
  index_t groups_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
