// How a back end's compiled kernels meet a formula's nodes.
#pragma once

#include <ndfuse/expr/node.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A back end makes a constant tree of these from a formula's type, in the same form as its nodes.
// Untyped code then walks the two trees side by side.
struct Lowering {
  const void* kernels;  // Their meaning is the back end's.
  const Lowering* const* inputs;
  int item_size;
  int results = 1;  // Of a reduction.

  [[nodiscard]] const Lowering& input(int index) const { return *inputs[index]; }
};

// Whether the node is a reduction that can write straight to this destination.
inline bool reduces_into(const Node& node, const Operand& destination) {
  return node.kind == Node::Kind::reduction && node.operand.size(~node.axes) == destination.size();
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
