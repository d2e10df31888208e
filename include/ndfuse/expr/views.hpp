// Views of formulas, which compute only what they show.
//
// A view of elementwise work is the same work on views of its arrays: (a + b)[0] is a[0] + b[0].
// That cannot pass a reduction or a user's loop, so such a tree is first deferred: it becomes a
// temporary that is computed when the formula is. A view of that cuts the tree down to the least
// box that holds the view, so layer_norm(x)[i, 2:5] computes row i alone.
#pragma once

#include <ndfuse/expr/box.hpp>
#include <ndfuse/expr/rewrite.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A reference to a function that changes a layout into that of the view, and returns false if no
// strides can describe the view.
class ViewRule {
 public:
  template <class Function>
  explicit ViewRule(const Function& function)
      : function_(&function), apply_([](const void* held, Layout& layout) {
          return (*static_cast<const Function*>(held))(layout);
        }) {}

  bool operator()(Layout& layout) const { return apply_(function_, layout); }

 private:
  const void* function_;
  bool (*apply_)(const void*, Layout&);
};

// How many of the last axes are the components of a Vec, a Mat or a struct, in one input of a node
// or, at index -1, in its result. Only a user's loop has such axes.
inline int component_axes(const Node& node, int index) {
  const bool is_loop = node.kind == Node::Kind::temporary && node.parameter_size != 0;
  return is_loop ? static_cast<int>(node.parameters()[index + 1]) : 0;
}

// The axes of a result that cannot be computed in part: rows, and components.
NDFUSE_NOINLINE inline AxisSet uncut_axes(const Node& node) {
  const int own_components = component_axes(node, -1);
  AxisSet axes = node.kind == Node::Kind::row_map ? node.input(0).axes : last_axes(own_components);
  for (int index = 0; !node.is_strided() && index < node.input_count; ++index) {
    const AxisSet below = uncut_axes(node.input(index));
    if (node.kind != Node::Kind::reduction) {
      axes |= below >> component_axes(node, index) << own_components;
      continue;
    }
    for (int back = 0; back < max_rank; ++back) {
      axes |= AxisSet{has_axis_from_end(below & ~node.axes, input_axis(node, back))} << back;
    }
  }
  return axes;
}

inline NodeRef view_strided(const Node& node, const Layout& layout);

// The tree that computes only a box of its result.
NDFUSE_NOINLINE inline NodeRef cropped(const Node& node, const Box& box) {
  if (node.is_strided()) {
    return view_strided(node, box.applied_to(to_layout(node.operand)));
  }
  Box below = box;
  if (node.kind == Node::Kind::reduction) {
    below = {};
    for (int back = 0; back < max_rank; ++back) {
      const int axis = input_axis(node, back);
      if (box.cuts(back) && node.operand.extent(axis) != 1 && !has_axis_from_end(node.axes, axis)) {
        below.cut(axis, box.sides[back]);
      }
    }
  }
  NodeRef copy = with_inputs(node, [&](const NodeRef& input, int index) {
    return cropped(*input, below.shifted(component_axes(node, index) - component_axes(node, -1)));
  });
  if (node.kind == Node::Kind::reduction || node.kind == Node::Kind::temporary) {
    copy->operand.describe_dense(nullptr, node.operand.item_size,
                                 below.applied_to(to_layout(node.operand)).shape);
  }
  return copy;
}

// Like `with_layout`, but a deferred node keeps only the part of its temporary that it then shows.
inline NodeRef view_strided(const Node& node, const Layout& layout) {
  if (node.kind != Node::Kind::deferred) {
    return with_layout(node, layout);
  }
  const index_t item_size = node.operand.item_size;
  if (product(layout.shape) == 0) {
    return make_array_node(nullptr, item_size, layout.shape, layout.strides.data());
  }
  const Node& temporary = node.input(0);
  const DDim shape = temporary.operand.shape();
  const BoundingBox bounds(shape, {layout.shape, layout.strides, node.offset + layout.offset},
                           uncut_axes(temporary));
  NodeRef copy = with_inputs(node, [&](const NodeRef& whole, int /*index*/) {
    return bounds.box.axes == 0 ? whole : cropped(temporary, bounds.box);
  });
  copy->operand.describe(nullptr, item_size, bounds.view.shape, bounds.view.strides.data());
  copy->offset = bounds.view.offset;
  return copy;
}

// What `view_tree` does for a leaf. It is out of line, so that the recursion's frames stay small.
NDFUSE_NOINLINE inline NodeRef view_leaf(const Node& node, const DDim& shape, int components,
                                         const ViewRule& rule) {
  const int rank = shape.rank() - components;
  Layout view;
  for (int axis = 0; axis < rank; ++axis) {
    view.push_back(shape[axis], node.operand.stride(shape.rank() - 1 - axis));
  }
  if (!rule(view)) {
    return {};
  }
  for (int back = components - 1; back >= 0; --back) {
    view.push_back(extent_from_end(shape, back), node.operand.stride(back));
  }
  // An array that was broadcast stays small, which is how the planners tell.
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    view.shape[axis] = view.strides[axis] == 0 && view.shape[axis] > 1 ? 1 : view.shape[axis];
  }
  return view_strided(node, view);
}

// A view of a tree with no reductions, or null if the rule fails for one of its arrays. The tree's
// result has this shape, of which the rule never sees the last `components` axes.
NDFUSE_NOINLINE inline NodeRef view_tree(const NodeRef& tree, const DDim& shape, int components,
                                         const ViewRule& rule) {
  if (tree->kind == Node::Kind::constant) {
    return tree;
  }
  if (tree->is_strided()) {
    return view_leaf(*tree, shape, components, rule);
  }
  return with_inputs(*tree, [&](const NodeRef& input, int /*index*/) {
    return view_tree(input, shape, components, rule);
  });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
